// The files that a started program has in its directory.
#pragma once

#include <cstddef>
#include <string>

namespace slotwise::local {

inline constexpr const char* log_file = "server.log";
inline constexpr const char* pid_file = "server.pid";

inline std::string end_of_log(const std::string& log) {
  constexpr std::size_t shown_bytes = 600;
  return log.size() <= shown_bytes ? log : log.substr(log.find('\n', log.size() - shown_bytes) + 1);
}

}  // namespace slotwise::local
