// Scores in arguments and in replies, read and written as Valkey does.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/commands/arguments.hpp"
#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

/// A decimal number or an infinity. One that no double comes near is rounded to either, or to 0.
std::optional<double> parse_score_loosely(std::string_view text);

/// Takes no number that has to be rounded so. Gives nothing if it has written `error`.
std::optional<double> score_argument(reply_writer& reply, std::string_view word,
                                     std::string_view error = errors::not_a_float);

/// The fewest digits that give `score` back, with an exponent where Valkey has one.
std::string format_score(double score);

inline void reply_with_score(reply_writer& reply, std::optional<double> score) {
  score ? reply.real(format_score(*score)) : reply.null();
}

}  // namespace slotwise::commands
