// What the client has to tell that is no answer to a call.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace slotwise {

enum class log_level : std::uint8_t { debug, info, warning };

std::string_view to_string(log_level level) noexcept;

/// Holds no secret, no key and no control character. The wording is for people, and may change.
struct log_event {
  log_level level = log_level::info;
  std::string node;  ///< `host:port`, or empty if it concerns no one node.
  std::string message;
};

}  // namespace slotwise
