// The real twemproxy, in front of some servers.
#pragma once

#include <slotwise/local/admin.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/port.hpp>
#include <slotwise/local/process.hpp>
#include <slotwise/local/wait.hpp>

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace slotwise::test {

class twemproxy {
public:
  static std::optional<std::filesystem::path> program() {
    const auto on_path = local::find_program("nutcracker");
    return on_path ? on_path : local::find_program("/usr/sbin/nutcracker");
  }

  /// `servers` and `settings` are lines of its pool's configuration. Returns once it serves.
  twemproxy(const std::vector<std::string>& servers, const std::vector<std::string>& settings) {
    std::string pool = "pool:\n  listen: " + port_.address().to_string() + "\n  redis: true\n";
    for (const std::string& line : settings) pool += "  " + line + '\n';
    pool += "  servers:\n";
    for (const std::string& line : servers) pool += "   - " + line + '\n';
    const auto config = files_.path() / "pool.yml";
    const auto log = files_.path() / "log";
    local::write_file(config, pool);
    process_ = local::process(
        {.arguments = {program().value(), "-c", config, "-o", log, "-p", files_.path() / "pid",
                       "-a", "127.0.0.1", "-s", std::to_string(stats_port_.number())},
         .output = log});
    if (!local::eventually([&] { return admin_.try_call({"PING"}).text == "PONG"; })) {
      throw std::runtime_error("twemproxy did not start: " + local::read_file(log));
    }
  }

  local::admin_reply call(const std::vector<std::string>& command) { return admin_.call(command); }

private:
  local::temporary_directory files_;
  local::reserved_port port_;
  local::reserved_port stats_port_;
  local::admin admin_{port_.address()};
  local::process process_;
};

}  // namespace slotwise::test
