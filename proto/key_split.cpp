// The commands that mean the same in parts, but for being atomic.
#include <slotwise/proto/key_split.hpp>

#include <algorithm>
#include <array>

#include <slotwise/proto/text.hpp>

namespace slotwise::proto {
namespace {

constexpr std::array key_splits = {
    key_split{"MGET", 1, key_split::merge::values}, key_split{"MSET", 2, key_split::merge::all_ok},
    key_split{"DEL", 1, key_split::merge::sum},     key_split{"UNLINK", 1, key_split::merge::sum},
    key_split{"EXISTS", 1, key_split::merge::sum},  key_split{"TOUCH", 1, key_split::merge::sum}};

}  // namespace

const key_split* split_of(std::span<const std::string_view> words, const topology& map) {
  if (words.size() < 3) return nullptr;
  const auto* const split = std::ranges::find_if(key_splits, [&](const key_split& candidate) {
    return equal_ignoring_case(candidate.name, words.front());
  });
  if (split == key_splits.end() || (words.size() - 1) % split->words_per_key != 0) return nullptr;
  const hash_slot first = map.slot_of(words[1]);
  for (std::size_t i = 1; i < words.size(); i += split->words_per_key) {
    if (!map.together(first, map.slot_of(words[i]))) return split;
  }
  return nullptr;
}

}  // namespace slotwise::proto
