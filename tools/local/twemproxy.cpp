// Writes twemproxy's configuration, and starts it.
#include <slotwise/local/failure.hpp>
#include <slotwise/local/twemproxy.hpp>
#include <slotwise/local/wait.hpp>

namespace slotwise::local {

std::optional<std::filesystem::path> twemproxy::program() {
  const auto on_path = find_program("nutcracker");
  return on_path ? on_path : find_program("/usr/sbin/nutcracker");
}

twemproxy::twemproxy(const std::vector<std::string>& servers,
                     const std::vector<std::string>& settings, std::vector<int> cpus) {
  const auto found = program();
  if (!found) throw failure("twemproxy is not installed (Debian: nutcracker)");
  std::string pool = "pool:\n  listen: " + address().to_string() + "\n  redis: true\n";
  for (const std::string& line : settings) pool += "  " + line + '\n';
  pool += "  servers:\n";
  for (const std::string& line : servers) pool += "   - " + line + '\n';
  const auto config = files_.path() / "pool.yml";
  const auto log = files_.path() / "log";
  write_file(config, pool);
  process_ = process({.arguments = {*found, "-c", config, "-o", log, "-p", files_.path() / "pid",
                                    "-a", "127.0.0.1", "-s", std::to_string(stats_port_.number())},
                      .output = log,
                      .cpus = std::move(cpus)});
  if (!eventually([&] { return admin_.try_call({"PING"}).text == "PONG"; })) {
    throw failure("twemproxy did not start: " + read_file(log));
  }
}

}  // namespace slotwise::local
