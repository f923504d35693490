// Commands on HyperLogLogs, which estimate how many different elements they were given. Where one
// takes several keys, they must share a slot.
#pragma once

#include <cstdint>

#include <slotwise/arguments.hpp>
#include <slotwise/command.hpp>
#include <slotwise/text_view.hpp>

namespace slotwise::cmd {

/// Whether the estimate may have changed.
command<bool> pfadd(text_view key, const word_list& elements);
/// The estimate for one key, or for the union of several.
command<std::int64_t> pfcount(const key_list& keys);
/// Adds the elements of `keys` to `destination`.
command<void> pfmerge(text_view destination, const key_list& keys);

}  // namespace slotwise::cmd
