// Valkey's settings for how values lie in memory and when they are freed. Tools and test suites set
// them, so CONFIG keeps their values; nothing else looks at them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace slotwise::commands {

struct inert_setting {
  enum class kind : std::uint8_t { count, signed_count, bytes, yes_or_no, sanitizing };

  std::string_view name;
  std::string_view initial;
  kind takes;
  std::string_view older_name;  ///< Or empty.

  /// `value` as CONFIG GET is to give it. Throws `server::setting_error`.
  std::string read(std::string_view value) const;
};

std::span<const inert_setting> inert_settings() noexcept;

/// Null if `name`, which is in lower case, is none's.
const inert_setting* inert_setting_named(std::string_view name) noexcept;

}  // namespace slotwise::commands
