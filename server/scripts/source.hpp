// What a script's text says before it runs: its digest, and the flags on its first line.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

namespace slotwise::scripts {

struct digest {
  std::array<char, 40> digits{};

  std::string_view text() const noexcept { return {digits.data(), digits.size()}; }
};

/// SHA-1, in lower case. Throws if OpenSSL is configured without it.
digest digest_of(std::string_view bytes);

/// Nothing if `word` has not the length of one.
std::optional<digest> read_digest(std::string_view word) noexcept;

inline constexpr std::string_view no_script_error = "NOSCRIPT No matching script.";

/// Such as `#!lua flags=no-writes,allow-stale`.
struct shebang {
  bool present = false;
  bool no_writes = false;
  bool no_cluster = false;
  std::string_view body;  ///< The Lua code, whose lines keep their numbers.
  std::string error;      ///< Empty if the line is valid.
};

shebang read_shebang(std::string_view source);

}  // namespace slotwise::scripts
