// The arithmetic that INCRBY, HINCRBY and their kin share.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/stored_values.hpp"

namespace slotwise::commands {

/// What `parse` makes of `text`. One that is too long for a number is not read.
auto number_in(const stored_text auto& text, auto parse) {
  std::string joined;
  return parse(text.size() <= max_number_bytes ? text.view(joined) : "");
}

/// Replies with the sum, and gives the text to store; or else writes the error.
inline std::optional<std::string> reply_with_sum(reply_writer& reply, std::int64_t number,
                                                 std::int64_t step) {
  if (__builtin_add_overflow(number, step, &number)) {
    return refuse(reply, "ERR increment or decrement would overflow");
  }
  reply.integer(number);
  return std::to_string(number);
}

inline std::optional<std::string> reply_with_sum(reply_writer& reply, long double number,
                                                 long double step) {
  if (!std::isfinite(number + step)) {
    return refuse(reply, "ERR increment would produce NaN or Infinity");
  }
  std::string sum = format_float(number + step);
  reply.string(sum);
  return sum;
}

}  // namespace slotwise::commands
