// The server's log, on standard error. Safe to use from any thread.
#pragma once

#include <cstdint>
#include <string_view>

namespace slotwise::server::log {

enum class level : std::uint8_t { debug, info, warning, error };

void set_level(level least) noexcept;
level current_level() noexcept;
inline bool enabled(level which) noexcept { return which >= current_level(); }

/// One line. Control characters in `text` are escaped.
void write(level which, std::string_view text);

inline void info(std::string_view text) { write(level::info, text); }
inline void warning(std::string_view text) { write(level::warning, text); }
inline void error(std::string_view text) { write(level::error, text); }

/// A warning that clients can cause at will. Each `kind`, a string literal, is written at most
/// once in ten seconds, with the number left out since the last time.
void refusal(std::string_view kind, std::string_view text);

}  // namespace slotwise::server::log
