// Choosing the valid copy of the note, and replacing it.
#include "server/storage/note.hpp"

#include <algorithm>

#include "server/disk/buffer.hpp"
#include "server/storage/bytes.hpp"
#include "server/storage/devices.hpp"

namespace slotwise::storage {
namespace {

device_address note_address(const store_layout& layout) noexcept {
  return {layout.first_device, superblock::area_bytes};
}

}  // namespace

std::optional<stored_note> read_note(device_io& io, const store_layout& layout) {
  const device_address at = note_address(layout);
  const disk::buffer area(superblock::area_bytes);
  if (io.devices()[at.device].size_bytes < at.offset + area.size()) return std::nullopt;
  require_success(io.finish(io.read(at, area.data(), area.size())),
                  "read " + layout.devices[at.device].name);
  std::optional<stored_note> newest;
  for (std::size_t copy = 0; copy < area.size(); copy += disk::block_bytes) {
    std::uint64_t revision = 0;
    std::uint16_t size = 0;
    const char* const text = unpack(area.data() + copy, revision, size);
    if (!label_is_intact(area.data() + copy, layout.format.note_seed()) ||
        size > store::max_note_bytes)
      continue;
    if (!newest || revision > newest->revision) newest = {revision, std::string(text, size)};
  }
  return newest;
}

void write_note(device_io& io, const store_layout& layout, const stored_note& note) {
  const device_address at = note_address(layout);
  const disk::buffer area(superblock::area_bytes);
  std::fill_n(area.data(), area.size(), '\0');
  for (std::size_t copy = 0; copy < area.size(); copy += disk::block_bytes) {
    copy_bytes(note.text, pack(area.data() + copy, note.revision,
                               static_cast<std::uint16_t>(note.text.size())));
    sign_label(area.data() + copy, layout.format.note_seed());
  }
  const std::string& name = layout.devices[at.device].name;
  require_success(io.finish(io.write(at, area.data(), area.size())), "write to " + name);
  require_success(io.finish(io.sync(at.device)), "sync " + name);
}

}  // namespace slotwise::storage
