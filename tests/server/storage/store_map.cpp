// Where the parts of a store lie on its one device, for tests that damage them.
#include "server/storage/store_map.hpp"

#include <algorithm>

#include "server/storage/layout.hpp"

namespace slotwise::test {
namespace {

storage::segment_format format_of(std::string_view device) {
  const storage::superblock label = storage::superblock::decode(device.data()).value();
  return {label.segment_bytes, label.salt};
}

}  // namespace

store_map::store_map(std::string_view device) : format(format_of(device)) {
  const std::uint32_t size = format.segment_bytes();
  for (auto start = storage::store_layout::first_offset(size); start + size <= device.size();
       start += size) {
    const std::string_view bytes = device.substr(start, size);
    const auto header = format.decode_header(bytes.data());
    if (!header || header->opened == storage::generation::none) continue;
    mapped_segment& segment = used.emplace_back(mapped_segment{.start = start, .header = *header});
    std::uint32_t offset = storage::segment_format::first_frame;
    while (auto frame = format.decode_frame(bytes, {header->opened, offset})) {
      segment.frames.push_back({offset, std::move(*frame)});
      offset = segment.frames.back().parsed.next_offset;
    }
    segment.footer = format.decode_footer(bytes.data() + format.last_block());
    if (segment.footer && segment.footer->header != *header) segment.footer.reset();
  }
  std::ranges::sort(used, {}, [](const mapped_segment& each) { return each.header.opened; });
}

}  // namespace slotwise::test
