// Commands over many keys that can be sent once for each key, when the keys lie apart.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include <slotwise/topology.hpp>

namespace slotwise::proto {

struct key_split {
  /// How the parts' replies make the whole command's.
  enum class merge : std::uint8_t { values, all_ok, sum };

  std::string_view name;
  std::size_t words_per_key;
  merge how;
};

/// How to split `words`, a command with its name. Null if a server of `map` can take them whole,
/// and so atomically, or will have its own complaint about them.
const key_split* split_of(std::span<const std::string_view> words, const topology& map);

}  // namespace slotwise::proto
