// The lexical rules that the parts of a connection string share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slotwise/result.hpp>

namespace slotwise::detail {

inline constexpr std::uint16_t default_port = 6379;

/// `text` without white space at its ends.
std::string_view trim(std::string_view text);

/// What lies before and after the first `separator`. Without one, all lies before.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);

/// The pieces between separators, trimmed, leaving out empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Turns each `%XX` into its byte. A `+` stays, since Base64 passwords are full of them.
result<std::string> percent_decode(std::string_view text);

}  // namespace slotwise::detail
