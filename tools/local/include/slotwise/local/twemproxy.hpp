// The real twemproxy, in front of some servers.
#pragma once

#include <slotwise/local/admin.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/port.hpp>
#include <slotwise/local/process.hpp>

#include <optional>
#include <string>
#include <vector>

namespace slotwise::local {

/// Runs from construction, which returns once it serves, to destruction.
class twemproxy {
public:
  /// Debian calls it nutcracker.
  static std::optional<std::filesystem::path> program();

  /// `servers` and `settings` are lines of its pool's configuration. `cpus` is as for a process.
  twemproxy(const std::vector<std::string>& servers, const std::vector<std::string>& settings,
            std::vector<int> cpus = {});

  slotwise::address address() const { return port_.address(); }
  pid_t pid() const noexcept { return process_.pid(); }
  admin_reply call(const std::vector<std::string>& command) { return admin_.call(command); }

private:
  temporary_directory files_;
  reserved_port port_;
  reserved_port stats_port_;
  admin admin_{port_.address()};
  process process_;
};

}  // namespace slotwise::local
