// Commands on HyperLogLogs, which estimate how many different elements they were given. Where one
// takes several keys, they must share a slot.
#pragma once

#include <cstdint>
#include <string_view>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>

namespace slotwise::cmd {

/// Whether the estimate may have changed.
command<bool> pfadd(std::string_view key, const word_list& elements);
/// The estimate for one key, or for the union of several.
command<std::int64_t> pfcount(const word_list& keys);
/// Adds the elements of `keys` to `destination`.
command<void> pfmerge(std::string_view destination, const word_list& keys);

}  // namespace slotwise::cmd
