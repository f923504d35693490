// Reading every segment's header.
#include "server/storage/inventory.hpp"

#include <algorithm>

namespace slotwise::storage {
namespace {

constexpr std::uint32_t headers_at_once = 128;

void list_some(device_io& io, const store_layout& layout, segment_id first, std::uint32_t count,
               inventory& found) {
  const disk::buffer blocks(count * disk::block_bytes);
  const auto block = [&](std::uint32_t i) { return blocks.data() + i * disk::block_bytes; };
  std::vector<task<int>> reads;
  for (std::uint32_t i = 0; i < count; ++i) {
    reads.push_back(
        device_io::begin(io.read(layout.address({first + i, 0}), block(i), disk::block_bytes)));
  }

  std::vector<int> errors;
  for (task<int>& read : reads) errors.push_back(io.finish(std::move(read)));

  for (std::uint32_t i = 0; i < count; ++i) {
    const segment_id id = first + i;
    const auto header = errors[i] == 0 ? layout.format.decode_header(block(i)) : std::nullopt;
    if (!header) {
      found.damaged.push_back(id);
    } else if (header->opened == generation::none) {
      found.free.push_back(id);
    } else {
      found.used.push_back({id, *header});
    }
  }
}

}  // namespace

inventory take_inventory(device_io& io, const store_layout& layout) {
  inventory found;
  for (const device_layout& device : layout.devices) {
    for (std::uint32_t done = 0; done < device.label.segments; done += headers_at_once) {
      const std::uint32_t count = std::min(headers_at_once, device.label.segments - done);
      list_some(io, layout, device.first + done, count, found);
    }
  }
  std::ranges::sort(found.used, {}, [](const listed_segment& segment) {
    return std::pair(segment.header.opened, segment.id);
  });
  // A write that went astray can leave a second segment of one generation, or one from no run.
  const generation too_late = start_of_run(layout.devices.front().label.run + 1);
  generation previous = generation::none;
  std::erase_if(found.used, [&](const listed_segment& segment) {
    const generation opened = segment.header.opened;
    const bool impossible = std::exchange(previous, opened) == opened || opened >= too_late;
    if (impossible) found.damaged.push_back(segment.id);
    return impossible;
  });
  return found;
}

std::vector<std::vector<listed_segment>> inventory::unfinished_logs(std::uint32_t run) const {
  std::vector<std::vector<listed_segment>> logs(max_workers);
  for (const listed_segment& segment : used) {
    if (segment.header.opened >= start_of_run(run)) logs[segment.header.worker].push_back(segment);
  }
  std::erase_if(logs, [](const auto& log) { return log.empty(); });
  return logs;
}

disk::buffer read_segment(device_io& io, const store_layout& layout, segment_id segment,
                          const problem_sink& damaged) {
  disk::buffer bytes(layout.format.segment_bytes());
  if (const std::size_t blocks = read_around_flaws(io, layout.address({segment, 0}), bytes)) {
    damaged(std::to_string(blocks) + " blocks of the segment at " + layout.describe({segment, 0}) +
            " cannot be read");
  }
  return bytes;
}

}  // namespace slotwise::storage
