// What the commands on lists, sets, hashes and sorted sets share. A function here that gives
// nothing has written the error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "server/commands/data_command.hpp"
#include "server/commands/stored_values.hpp"
#include "server/values/blob.hpp"

namespace slotwise::commands {

/// Runs `use` on the `Value` under `key`, and stores what it changes.
template <class Value>
void with_value(data_call& call, std::string_view key, const auto& use) {
  const auto stored = call.data.read(key);
  if (!check_type(call, stored, Value::type)) return;
  Value value(call.data, stored);
  if (call.data.incomplete()) return;
  use(value);
  value.save(key);
}

/// Calls `start(count)` to write what precedes the texts, and then writes those. `visit` is called
/// twice, and gives the same blobs to its visitor each time. False if the attempt is incomplete, or
/// if it has written an error instead.
bool reply_with_texts(data_call& call, const auto& start, const auto& visit) {
  reply_plan plan(call);
  std::size_t count = 0;
  visit([&](const values::blob& text) {
    plan.add(text);
    ++count;
  });
  if (!plan.check(call)) return false;
  start(count);
  visit([&](const values::blob& text) { reply_with(call.reply, text); });
  return true;
}

/// A number of at least `min`. Whatever else `word` is, the reply is `error`.
std::optional<std::uint64_t> count_argument(
    reply_writer& reply, std::string_view word, std::int64_t min = 0,
    std::string_view error = "ERR value is out of range, must be positive");

struct rank_range {
  std::uint64_t first = 0;
  std::uint64_t count = 0;
};

/// Both ends are included, and a negative one counts from the back.
rank_range ranks_between(std::int64_t start, std::int64_t stop, std::uint64_t size) noexcept;

struct multi_pop {
  std::span<const std::string_view> keys;
  bool from_front = true;
  std::uint64_t count = 1;
};

/// Reads `numkeys key... front|back [COUNT count]`, given the words for the two ends.
std::optional<multi_pop> parse_multi_pop(reply_writer& reply,
                                         std::span<const std::string_view> words,
                                         std::string_view front, std::string_view back);

/// The first of `keys` that a pop is to go on with, be it only to find it of another type than
/// `type`. Nothing, and no error, if there is none.
std::optional<std::string_view> key_to_pop(data_call& call, std::span<const std::string_view> keys,
                                           storage::value_type type);

}  // namespace slotwise::commands
