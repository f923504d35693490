// The lexical rules that the parts of a connection string share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <slotwise/result.hpp>

namespace slotwise::detail {

inline constexpr std::uint16_t default_port = 6379;

/// The error for any part of a connection string that is wrong.
inline error invalid(std::string_view cause) { return {errc::invalid_options, cause}; }

/// Turns each `%XX` into its byte. A `+` stays, since Base64 passwords are full of them.
result<std::string> percent_decode(std::string_view text);

}  // namespace slotwise::detail
