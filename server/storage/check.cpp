// Verifying a whole store offline.
#include <algorithm>
#include <map>

#include <slotwise/proto/text.hpp>

#include "server/storage/devices.hpp"
#include "server/storage/frame_scan.hpp"
#include "server/storage/inventory.hpp"
#include "server/storage/note.hpp"
#include "server/storage/segment_io.hpp"

namespace slotwise::storage {
namespace {

constexpr std::size_t max_listed_problems = 100;

class record_check {
public:
  record_check(device_io& io, const store_layout& layout, const problem_sink& damaged)
      : io_(io), layout_(layout), damaged_(damaged) {}

  // Segments come oldest first. Gives the number of its records.
  std::size_t look_at(const listed_segment& segment, bool may_be_torn) {
    const disk::buffer bytes = read_segment(io_, layout_, segment.id, damaged_);
    const std::vector<entry> entries = entries_of(segment, bytes.view(), may_be_torn);
    for (const entry& what : entries) {
      suspects_.erase(what.id);
      if (what.kind == record_kind::voiding) forget(voiding::from(what));
      const std::string_view stored = bytes.view().substr(what.body_offset, what.body_bytes);
      if (what.deletes() || body::is_intact(stored, what.id)) continue;
      const std::string_view key = body::split(stored).key;
      const std::string whose = id_of_key(key, layout_.secret) == what.id
                                    ? "the key \"" + proto::printable(key) + '"'
                                    : "a key in slot " + std::to_string(to_index(what.slot));
      suspects_[what.id] = {to_index(what.slot),
                            {segment.header.opened, what.body_offset},
                            "the record of " + whose + " at " +
                                layout_.describe({segment.id, what.body_offset}) + " is damaged"};
    }
    return entries.size();
  }

  // A damaged record that a later one has superseded does no harm.
  void finish() const {
    for (const auto& [id, record] : suspects_) damaged_(record.problem);
  }

private:
  struct suspect {
    std::size_t slot = 0;
    log_position at;
    std::string problem;
  };

  std::vector<entry> entries_of(const listed_segment& segment, std::string_view bytes,
                                bool may_be_torn) {
    if (!may_be_torn) {
      summary stored = io_.finish(read_summary(io_, layout_, segment.id, segment.header.opened));
      if (!stored.problem.empty()) damaged_(stored.problem);
      return std::move(stored.entries);
    }
    scanned_frames frames =
        scan_frames(layout_.format, bytes, segment.header.opened, written::until_a_crash);
    for (const std::uint32_t offset : frames.damaged_frames) {
      damaged_("the frame at " + layout_.describe({segment.id, offset}) + " is damaged");
    }
    return std::move(frames.entries);
  }

  void forget(const voiding& slots) {
    std::erase_if(suspects_, [&](const auto& each) {
      const suspect& record = each.second;
      return record.at < slots.before && record.slot >= slots.first && record.slot <= slots.last &&
             (record.slot - slots.first) % slots.stride == 0;
    });
  }

  device_io& io_;
  const store_layout& layout_;
  const problem_sink& damaged_;
  std::map<record_id, suspect> suspects_;
};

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

  if (!read_note(io, layout))
    damaged("the note on " + layout.devices[layout.first_device].name + " is damaged");
  const inventory found = take_inventory(io, layout);
  for (const segment_id segment : found.damaged) {
    damaged("the header of the segment at " + layout.describe({segment, 0}) + " is damaged");
  }
  record_check records(io, layout, damaged);
  const auto logs = found.unfinished_logs(layout.devices.front().label.run);
  for (const listed_segment& segment : found.used) {
    const auto ends_with_it = [&](const auto& log) { return log.back().id == segment.id; };
    ++report.segments;
    report.records += records.look_at(segment, std::ranges::any_of(logs, ends_with_it));
  }
  records.finish();
  return report;
}

}  // namespace slotwise::storage
