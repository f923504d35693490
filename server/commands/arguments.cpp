// The checks that several families make, with Valkey's errors.
#include "server/commands/arguments.hpp"

#include <string>

#include "server/commands/numbers.hpp"
#include "server/commands/registry.hpp"

namespace slotwise::commands {

bool is_flush_mode(std::span<const std::string_view> options) noexcept {
  if (options.size() != 1) return options.empty();
  return is_keyword(options[0], "sync") || is_keyword(options[0], "async");
}

std::string_view quotable(std::string_view word, std::size_t max_bytes) noexcept {
  word = word.substr(0, max_bytes);
  return word.substr(0, word.find('\0'));
}

std::optional<std::int64_t> integer_argument(reply_writer& reply, std::string_view word,
                                             std::int64_t min, std::int64_t max) {
  const auto number = parse_integer(word);
  if (!number) return refuse(reply, errors::not_an_integer);
  if (*number >= min && *number <= max) return number;
  return refuse(reply, "ERR value is out of range, value must between " + std::to_string(min) +
                           " and " + std::to_string(max));
}

std::string word_count_error(std::span<const std::string_view> words) {
  return arity_error(*command_for(words));
}

bool check_pairs(data_call& call, std::size_t first) {
  if ((call.words.size() - first) % 2 == 0) return true;
  call.reply.error(word_count_error(call.words));
  return false;
}

std::optional<storage::unix_ms> time_argument(data_call& call, std::string_view word,
                                              time_form form, std::int64_t min) {
  const auto number = integer_argument(call.reply, word);
  if (!number) return std::nullopt;
  storage::unix_ms time = 0;
  if (*number < min || __builtin_mul_overflow(*number, form.unit_ms, &time) ||
      __builtin_add_overflow(time, form.from_now ? call.data.now() : 0, &time)) {
    return refuse(call.reply,
                  "ERR invalid expire time in '" + proto::to_lower(call.words[0]) + "' command");
  }
  return time;
}

}  // namespace slotwise::commands
