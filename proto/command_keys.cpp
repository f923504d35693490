// Finding a command's keys and its blocking time among its arguments.
#include <algorithm>
#include <cmath>

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::proto {
namespace {

using word_list = std::span<const std::string_view>;
using key_list = std::vector<std::string_view>;

void add_range(key_list& keys, word_list words, std::size_t first, std::size_t end,
               std::size_t step = 1) {
  for (std::size_t at = first; at < std::min(end, words.size()); at += step) {
    keys.push_back(words[at]);
  }
}

void add_counted(key_list& keys, word_list words, std::size_t count_at, std::size_t step) {
  if (count_at >= words.size()) return;
  const std::size_t count = parse_number<std::uint32_t>(words[count_at]).value_or(0);
  const std::size_t end = count_at + 1 + count * step;
  // A count that is too large names no keys, so that its own error comes before CROSSSLOT.
  if (end <= words.size()) add_range(keys, words, count_at + 1, end, step);
}

struct option {
  std::string_view name;
  std::size_t values;
};

// Where the option `wanted` stands, or words.size(). Steps over the values of `others`, which
// users choose and which may spell any keyword.
std::size_t find_option(word_list words, std::size_t from, std::string_view wanted,
                        std::initializer_list<option> others) {
  for (std::size_t at = from; at < words.size(); ++at) {
    const std::string_view word = words[at];
    if (equal_ignoring_case(word, wanted)) return at;
    for (const option& other : others) {
      if (equal_ignoring_case(word, other.name)) at += other.values;
    }
  }
  return words.size();
}

std::size_t find_streams(word_list words) {
  return find_option(words, 1, "streams", {{"group", 2}});
}

void add_after(key_list& keys, word_list words, std::size_t option_at) {
  add_range(keys, words, option_at + 1, option_at + 2);
}

void add_movable(key_list& keys, const command_info& info, word_list words) {
  switch (info.movable) {
    case movable_keys::none: break;
    case movable_keys::counted_at_1: add_counted(keys, words, 1, 1); break;
    case movable_keys::counted_at_2: add_counted(keys, words, 2, 1); break;
    case movable_keys::counted_pairs: add_counted(keys, words, 1, 2); break;
    case movable_keys::streams:
      if (const std::size_t first = find_streams(words) + 1; first < words.size()) {
        add_range(keys, words, first, first + (words.size() - first) / 2);
      }
      break;
    case movable_keys::sort_store:
      add_after(keys, words, find_option(words, 2, "store", {{"by", 1}, {"get", 1}}));
      break;
    case movable_keys::geo_store: {
      const auto options = static_cast<std::size_t>(-info.arity);
      add_after(keys, words, find_option(words, options, "store", {{"storedist", 1}}));
      add_after(keys, words, find_option(words, options, "storedist", {{"store", 1}}));
      break;
    }
    case movable_keys::migrate:
      if (const auto at = find_option(words, 6, "keys", {{"auth", 1}, {"auth2", 2}});
          at < words.size()) {
        keys.clear();
        add_range(keys, words, at + 1, words.size());
      }
      break;
  }
}

std::optional<std::chrono::milliseconds> read_wait(std::string_view word, double unit_ms) {
  constexpr double one_year_ms = 365.0 * 24 * 3600 * 1000;
  const auto amount = parse_number<double>(word);
  // The server refuses such a command at once, but it may read numbers more freely than we do.
  if (!amount || !(*amount >= 0)) return std::chrono::milliseconds(1);
  return std::chrono::milliseconds(
      std::llround(std::ceil(std::min(*amount * unit_ms, one_year_ms))));
}

}  // namespace

key_list keys_of(const command_info& info, word_list words) {
  key_list keys;
  if (info.first_key > 0) {
    const auto count = static_cast<std::ptrdiff_t>(words.size());
    const std::ptrdiff_t last = info.last_key < 0 ? count + info.last_key : info.last_key;
    add_range(keys, words, static_cast<std::size_t>(info.first_key),
              static_cast<std::size_t>(std::max<std::ptrdiff_t>(last + 1, 0)),
              static_cast<std::size_t>(info.key_step));
  }
  add_movable(keys, info, words);
  return keys;
}

std::optional<std::chrono::milliseconds> blocking_time(const command_info& info, word_list words) {
  if (!info.has(flag::blocking) || words.size() < 2) return std::nullopt;
  if (info.movable == movable_keys::streams) {
    const auto options = words.first(find_streams(words));
    const std::size_t at = find_option(options, 1, "block", {{"group", 2}});
    return at + 1 < options.size() ? read_wait(options[at + 1], 1) : std::nullopt;
  }
  if (info.movable == movable_keys::counted_at_2) return read_wait(words[1], 1000);
  return read_wait(words.back(), info.first_key > 0 ? 1000 : 1);
}

}  // namespace slotwise::proto
