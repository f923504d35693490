// Telling whether a server is on this machine.
#include "this_machine.hpp"

#include <filesystem>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>
#include <vector>

#include <fmt/core.h>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::program {
namespace {

namespace fs = std::filesystem;

/// The sockets that listen on `port`, named as the links in /proc/PID/fd name them.
std::set<fs::path> listeners_on(std::uint16_t port) {
  constexpr std::size_t address_column = 1;
  constexpr std::size_t state_column = 3;
  constexpr std::size_t inode_column = 9;
  constexpr std::string_view listening = "0A";
  const std::string port_suffix = fmt::format(":{:04X}", port);

  std::set<fs::path> sockets;
  for (const char* const name : {"/proc/self/net/tcp", "/proc/self/net/tcp6"}) {
    std::ifstream table(name);
    for (std::string line; std::getline(table, line);) {
      std::istringstream cells(line);
      const std::vector<std::string> row(std::istream_iterator<std::string>{cells}, {});
      if (row.size() > inode_column && row[state_column] == listening &&
          row[address_column].ends_with(port_suffix)) {
        sockets.insert(fmt::format("socket:[{}]", row[inode_column]));
      }
    }
  }
  return sockets;
}

}  // namespace

bool is_loopback(const std::string& host) {
  return proto::is_loopback_address(host) || proto::equal_ignoring_case(host, "localhost");
}

bool listens_on(pid_t process, std::uint16_t port) {
  const auto sockets = listeners_on(port);
  std::error_code unreadable;
  for (fs::directory_iterator file(fmt::format("/proc/{}/fd", process), unreadable);
       file != fs::directory_iterator(); file.increment(unreadable)) {
    if (sockets.contains(fs::read_symlink(file->path(), unreadable))) return true;
  }
  return false;
}

}  // namespace slotwise::program
