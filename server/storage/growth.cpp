// Takes more of the devices into use, when the pool asks for it.
#include <cerrno>
#include <numeric>

#include "server/storage/partition_parts.hpp"
#include "server/storage/segment_io.hpp"

namespace slotwise::storage {
namespace {

bool out_of_space(int error) noexcept {
  return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

// Fills `added`, with fewer segments than ordered if the file system has no room for all.
task<int> extend(partition_parts& parts, growth_order order, std::vector<segment_id>& added) {
  store_layout& layout = parts.store.layout;
  device_layout& device = layout.devices[order.device];
  const segment_id first = device.first + device.label.segments;
  const device_address start = layout.address({first, 0});
  while (device.grows) {
    const std::uint64_t bytes = std::uint64_t{order.segments} * layout.format.segment_bytes();
    const int error = co_await parts.io.allocate(start, bytes);
    if (error == 0) break;
    order.segments /= 2;
    if (order.segments == 0 || !out_of_space(error)) co_return error;
  }

  // Once the superblock counts a segment, a header that is not valid is damage.
  std::vector<segment_id> ids(order.segments);
  std::iota(ids.begin(), ids.end(), first);
  if (const int error = co_await write_free_headers(parts.io, layout, ids)) co_return error;
  superblock label = device.label;
  label.segments += order.segments;
  if (const int error = co_await write_superblock(parts.io, order.device, label)) co_return error;
  device.label = label;
  added = std::move(ids);
  co_return 0;
}

}  // namespace

task<bool> grow_store(partition_parts& parts) {
  store_parts& store = parts.store;
  bool short_of_space = false;
  while (parts.running()) {
    if (!store.pool.should_grow()) {
      co_await parts.turns.next();
      continue;
    }
    const growth_order order = store.pool.next_growth();
    std::vector<segment_id> added;
    const int error = co_await extend(parts, order, added);
    if (error != 0) {
      const std::string problem =
          "cannot grow " + store.layout.devices[order.device].name + ": " + error_text(error);
      if (!out_of_space(error)) {
        store.fail(problem + device_advice);
      } else if (!short_of_space) {
        store.options.warn(problem + ". The store is held to its present size until there is room");
      }
    }
    short_of_space = error != 0;
    store.pool.grew(added);
  }
  co_return true;
}

}  // namespace slotwise::storage
