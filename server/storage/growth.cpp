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

// Makes the order smaller if the file system has no room for all of it.
task<int> allocate_segments(partition_parts& parts, growth_order& order) {
  const store_layout& layout = parts.store.layout;
  const device_layout& device = layout.devices[order.device];
  const device_address start = layout.address({device.first + device.label.segments, 0});
  while (device.grows) {
    const std::uint64_t bytes = std::uint64_t{order.segments} * layout.format.segment_bytes();
    const int error = co_await parts.io.allocate(start, bytes);
    if (error == 0) break;
    order.segments /= 2;
    if (order.segments == 0 || !out_of_space(error)) co_return error;
  }
  co_return 0;
}

task<int> extend(partition_parts& parts, growth_order order, std::vector<segment_id>& added) {
  store_layout& layout = parts.store.layout;
  device_layout& device = layout.devices[order.device];
  const segment_id first = device.first + device.label.segments;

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
    growth_order order = store.pool.next_growth();
    std::vector<segment_id> added;
    int error = co_await allocate_segments(parts, order);
    // A write or a sync that finds no space has failed like any other.
    const bool only_full = out_of_space(error);
    if (error == 0) error = co_await extend(parts, order, added);
    if (error != 0) {
      const std::string problem =
          "cannot grow " + store.layout.devices[order.device].name + ": " + error_text(error);
      if (!only_full) {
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
