// The files that a started program has in its directory.
#pragma once

#include <slotwise/local/files.hpp>

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>

namespace slotwise::local {

inline constexpr const char* log_file = "server.log";
inline constexpr const char* pid_file = "server.pid";

/// By this `running_servers` finds the process.
inline void write_pid_file(const std::filesystem::path& directory, pid_t process) {
  write_file(directory / pid_file, std::to_string(process) + '\n');
}

inline std::string end_of_log(const std::string& log) {
  constexpr std::size_t shown_bytes = 600;
  return log.size() <= shown_bytes ? log : log.substr(log.find('\n', log.size() - shown_bytes) + 1);
}

}  // namespace slotwise::local
