// The device operations on one segment.
#include "server/storage/segment_io.hpp"

#include <algorithm>
#include <set>

#include "server/disk/buffer.hpp"
#include "server/storage/bytes.hpp"

namespace slotwise::storage {

task<bool> read_with_retry(device_io& io, device_address at, char* into, std::size_t size,
                           const flaw_handler& on_flaw) {
  if (const int error = co_await io.read(at, into, size); error == 0) co_return true;
  for (std::uint32_t done = 0; done < size; done += disk::block_bytes) {
    const device_address block{at.device, at.offset + done};
    const int error = co_await io.read(block, into + done, disk::block_bytes);
    if (error != 0 && !on_flaw(done, error)) co_return false;
  }
  co_return true;
}

task<summary> read_summary(device_io& io, const store_layout& layout, segment_id segment,
                           generation expected) {
  const segment_format& format = layout.format;
  const location last_block{segment, format.last_block()};
  const auto failed = [&](int error) {
    summary none;
    none.problem = "the summary of the segment at " + layout.describe({segment, 0}) +
                   (error == 0 ? " is damaged" : " cannot be read (" + error_text(error) + ")");
    return none;
  };

  const disk::buffer last(disk::block_bytes);
  const device_address last_at = layout.address(last_block);
  if (const int error = co_await io.read(last_at, last.data(), last.size()))
    co_return failed(error);
  const auto footer = format.decode_footer(last.data());
  if (!footer || (expected != generation::none && footer->header.opened != expected)) {
    co_return failed(0);
  }

  const disk::buffer trailer(format.segment_bytes() - footer->summary_offset);
  const std::size_t before_last = trailer.size() - last.size();
  copy_bytes(last.view(), trailer.data() + before_last);
  if (before_last > 0) {
    const device_address at = layout.address({segment, footer->summary_offset});
    if (const int error = co_await io.read(at, trailer.data(), before_last))
      co_return failed(error);
  }
  auto entries = format.decode_summary(trailer.view(), *footer);
  if (!entries) co_return failed(0);
  summary found;
  found.footer = *footer;
  found.entries = std::move(*entries);
  co_return found;
}

task<int> write_free_headers(device_io& io, const store_layout& layout,
                             std::vector<segment_id> segments) {
  const disk::buffer block(disk::block_bytes);
  layout.format.encode_header(block.data(), {});
  std::set<std::uint32_t> devices;
  std::vector<task<int>> writes;
  for (const segment_id segment : segments) {
    const device_address at = layout.address({segment, 0});
    devices.insert(at.device);
    writes.push_back(device_io::begin(io.write(at, block.data(), block.size())));
  }
  int error = 0;
  for (task<int>& write : writes) {
    const int failure = co_await write;
    error = std::max(error, failure);
  }
  for (const std::uint32_t device : devices) {
    if (error == 0) error = co_await io.sync(device);
  }
  co_return error;
}

task<int> write_superblock(device_io& io, std::uint32_t device, superblock& label) {
  const disk::buffer area(superblock::area_bytes);
  ++label.revision;
  label.encode(area.data());
  const device_address start{device, 0};
  if (const int error = co_await io.write(start, area.data(), area.size())) co_return error;
  co_return co_await io.sync(device);
}

}  // namespace slotwise::storage
