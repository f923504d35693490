// Verifying a whole store offline.
#include <algorithm>

#include "server/storage/devices.hpp"
#include "server/storage/frame_scan.hpp"
#include "server/storage/inventory.hpp"
#include "server/storage/segment_io.hpp"

namespace slotwise::storage {
namespace {

constexpr std::size_t max_listed_problems = 100;

// Gives the number of its records.
std::size_t check_segment(device_io& io, const store_layout& layout, const listed_segment& segment,
                          bool may_be_torn, const problem_sink& damaged) {
  const auto at = [&](const char* what, std::uint32_t offset) {
    damaged(std::string("the ") + what + " at " + layout.describe({segment.id, offset}) +
            " is damaged");
  };
  const disk::buffer bytes = read_segment(io, layout, segment.id);
  if (may_be_torn) {
    const scanned_frames frames =
        scan_frames(layout.format, bytes.view(), segment.header.opened, written::until_a_crash);
    for (const std::uint32_t offset : frames.damaged_frames) at("frame", offset);
    for (const std::uint32_t offset : frames.damaged_bodies) at("record", offset);
    return frames.entries.size();
  }
  const summary stored = io.finish(read_summary(io, layout, segment.id, segment.header.opened));
  if (!stored.problem.empty()) damaged(stored.problem);
  for (const entry& what : stored.entries) {
    if (what.deletes()) continue;
    if (!body::is_intact(bytes.view().substr(what.body_offset, what.body_bytes), what.id)) {
      at("record", what.body_offset);
    }
  }
  return stored.entries.size();
}

}  // namespace

check_report check_store(disk::queue& queue) {
  check_report report;
  const problem_sink damaged = [&](const std::string& problem) {
    if (++report.damaged <= max_listed_problems) report.problems.push_back(problem);
  };
  partition_stats unused;
  device_io io(queue, unused);
  const store_layout layout = examine_devices(io, {}, damaged, damaged);
  if (std::ranges::all_of(layout.devices, [](const auto& d) { return d.label.run == 0; })) {
    throw store_error(layout.devices.front().name + " holds no store");
  }

  const inventory found = take_inventory(io, layout);
  for (const segment_id segment : found.damaged) {
    damaged("the header of the segment at " + layout.describe({segment, 0}) + " is damaged");
  }
  const auto logs = found.unfinished_logs(layout.devices.front().label.run);
  for (const listed_segment& segment : found.used) {
    const auto ends_with_it = [&](const auto& log) { return log.back().id == segment.id; };
    ++report.segments;
    try {
      report.records +=
          check_segment(io, layout, segment, std::ranges::any_of(logs, ends_with_it), damaged);
    } catch (const store_error& unreadable) {
      damaged(unreadable.what());
    }
  }
  return report;
}

}  // namespace slotwise::storage
