// Reads the arguments that the collections' commands have in common.
#include "server/commands/collections.hpp"

#include <algorithm>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"

namespace slotwise::commands {

std::optional<std::uint64_t> count_argument(reply_writer& reply, std::string_view word,
                                            std::int64_t min, std::string_view error) {
  const auto number = parse_integer(word);
  if (!number || *number < min) return refuse(reply, error);
  return static_cast<std::uint64_t>(*number);
}

rank_range ranks_between(std::int64_t start, std::int64_t stop, std::uint64_t size) noexcept {
  const auto length = static_cast<std::int64_t>(size);
  start = std::max<std::int64_t>(start < 0 ? start + length : start, 0);
  stop = std::min(stop < 0 ? stop + length : stop, length - 1);
  if (start > stop) return {};
  return {static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(stop - start + 1)};
}

std::optional<multi_pop> parse_multi_pop(reply_writer& reply,
                                         std::span<const std::string_view> words,
                                         std::string_view front, std::string_view back) {
  const auto keys = count_argument(reply, words[0], 1, errors::no_keys_counted);
  if (!keys) return std::nullopt;
  if (*keys + 1 >= words.size()) return refuse(reply, errors::syntax);
  const std::string_view end = words[*keys + 1];
  multi_pop pop{.keys = words.subspan(1, *keys), .from_front = is_keyword(end, front)};
  if (!pop.from_front && !is_keyword(end, back)) return refuse(reply, errors::syntax);

  const auto options = words.subspan(*keys + 2);
  if (options.empty()) return pop;
  if (options.size() < 2 || !is_keyword(options[0], "count")) return refuse(reply, errors::syntax);
  const auto count = count_argument(reply, options[1], 1, "ERR count should be greater than 0");
  if (!count) return std::nullopt;
  if (options.size() > 2) return refuse(reply, errors::syntax);
  pop.count = *count;
  return pop;
}

std::optional<std::string_view> key_to_pop(data_call& call, std::span<const std::string_view> keys,
                                           storage::value_type type) {
  for (const std::string_view key : keys) {
    const auto info = call.data.find(key);
    if (info && (info->type == type || !call.woken())) return key;
  }
  return std::nullopt;
}

}  // namespace slotwise::commands
