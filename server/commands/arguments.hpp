// Reads a command's arguments. A function here that gives nothing has written the error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <slotwise/proto/text.hpp>

#include "server/commands/data_command.hpp"
#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

namespace errors {
inline constexpr std::string_view syntax = "ERR syntax error";
inline constexpr std::string_view not_an_integer = "ERR value is not an integer or out of range";
inline constexpr std::string_view not_a_float = "ERR value is not a valid float";
inline constexpr std::string_view no_such_key = "ERR no such key";
inline constexpr std::string_view no_such_database = "ERR DB index is out of range";
inline constexpr std::string_view no_keys_counted = "ERR numkeys should be greater than 0";
inline constexpr std::string_view too_many_keys_counted =
    "ERR Number of keys can't be greater than number of args";
inline constexpr std::string_view negative_limit = "ERR LIMIT can't be negative";
inline constexpr std::string_view count_below_one = "ERR COUNT must be > 0";
}  // namespace errors

/// For a function that gives an optional: `return refuse(reply, errors::syntax);`
inline std::nullopt_t refuse(reply_writer& reply, std::string_view error) {
  reply.error(error);
  return std::nullopt;
}

inline bool is_keyword(std::string_view word, std::string_view keyword) noexcept {
  return proto::equal_ignoring_case(word, keyword);
}

/// Whether `options` are none, SYNC or ASYNC, as the commands that flush take them.
bool is_flush_mode(std::span<const std::string_view> options) noexcept;

/// As much of a client's word as an error quotes. Valkey stops at a NUL.
std::string_view quotable(std::string_view word, std::size_t max_bytes = 128) noexcept;

std::optional<std::int64_t> integer_argument(
    reply_writer& reply, std::string_view word,
    std::int64_t min = std::numeric_limits<std::int64_t>::min(),
    std::int64_t max = std::numeric_limits<std::int64_t>::max());

/// For a command whose arity allows this number of words, but none of whose forms does.
std::string word_count_error(std::span<const std::string_view> words);

/// Whether the words from `first` on come in pairs. If not, it writes the error.
bool check_pairs(data_call& call, std::size_t first);

/// How a command counts a time.
struct time_form {
  std::int64_t unit_ms;
  bool from_now;  ///< Otherwise from 1970.

  bool operator==(const time_form&) const = default;
};

inline constexpr time_form in_seconds{1000, true};
inline constexpr time_form in_milliseconds{1, true};
inline constexpr time_form at_second{1000, false};
inline constexpr time_form at_millisecond{1, false};

/// The time that `word` names. The number in it is at least `min`.
std::optional<storage::unix_ms> time_argument(data_call& call, std::string_view word,
                                              time_form form, std::int64_t min);

}  // namespace slotwise::commands
