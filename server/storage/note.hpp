// The label, in two copies behind the first device's superblocks, that holds a store's note.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "server/storage/device_io.hpp"
#include "server/storage/layout.hpp"

namespace slotwise::storage {

struct stored_note {
  std::uint64_t revision = 0;
  std::string text;
};

/// These block, and throw `store_error`. Nothing if both copies are damaged.
std::optional<stored_note> read_note(device_io& io, const store_layout& layout);
void write_note(device_io& io, const store_layout& layout, const stored_note& note);

}  // namespace slotwise::storage
