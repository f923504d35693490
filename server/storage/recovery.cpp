// Sealing or freeing the segments that a crash left open.
#include "server/storage/recovery.hpp"

#include <algorithm>

#include "server/storage/frame_scan.hpp"
#include "server/storage/segment_io.hpp"

namespace slotwise::storage {
namespace {

// True if no commit ends in `entries`, so that the unfinished one may have begun earlier.
bool drop_unfinished(std::vector<entry>& entries) {
  while (!entries.empty() && entries.back().more) entries.pop_back();
  return entries.empty();
}

class recovery {
public:
  recovery(device_io& io, const store_layout& layout, const problem_sink& damaged)
      : io_(io), layout_(layout), damaged_(damaged), found_(take_inventory(io, layout)) {}

  inventory run(const store_options& options) {
    if (!found_.damaged.empty()) mend_headers();
    // After a mere crash of the process, what is read below may not be durable yet.
    sync_all();
    const auto logs = found_.unfinished_logs(layout_.devices.front().label.run);
    if (options.salvage) mend_summaries(logs);
    // A cleaner that is killed again and again must not use up the segments kept for it.
    const bool nearly_stuck = found_.free.size() <= options.workers;
    for (const auto& log : logs) finish_log(log, nearly_stuck);
    sync_all();
    return std::move(found_);
  }

private:
  void sync_all() {
    for (std::uint32_t device = 0; device < layout_.devices.size(); ++device) {
      require_success(io_.finish(io_.sync(device)), "sync " + layout_.devices[device].name);
    }
  }

  void write(location where, const disk::buffer& bytes) {
    require_success(io_.finish(io_.write(layout_.address(where), bytes.data(), bytes.size())),
                    "write at " + layout_.describe(where));
  }

  summary summary_of(segment_id segment, generation opened) {
    return io_.finish(read_summary(io_, layout_, segment, opened));
  }

  // A sealed segment's footer repeats its header.
  void mend_headers() {
    const disk::buffer block(disk::block_bytes);
    for (int pass = 0; !found_.damaged.empty() && pass < 2; ++pass) {
      for (const segment_id segment : found_.damaged) {
        const summary sealed = summary_of(segment, generation::none);
        const bool restore = pass == 0 && sealed.problem.empty();
        damaged_("the header of the segment at " + layout_.describe({segment, 0}) + " is damaged");
        layout_.format.encode_header(block.data(),
                                     restore ? sealed.footer.header : segment_header());
        write({segment, 0}, block);
      }
      found_ = take_inventory(io_, layout_);
    }
    if (!found_.damaged.empty())
      throw store_error("the devices do not keep what is written to them");
  }

  void mend_summaries(const std::vector<std::vector<listed_segment>>& logs) {
    for (const listed_segment& segment : found_.used) {
      const auto ends_with_it = [&](const auto& log) { return log.back().id == segment.id; };
      if (std::ranges::any_of(logs, ends_with_it)) continue;
      const summary stored = summary_of(segment.id, segment.header.opened);
      if (stored.problem.empty()) continue;
      damaged_(stored.problem);
      seal(segment, scan(segment, written::whole).entries);
    }
  }

  scanned_frames scan(const listed_segment& segment, written how) {
    const disk::buffer bytes = read_segment(io_, layout_, segment.id, damaged_);
    scanned_frames frames = scan_frames(layout_.format, bytes.view(), segment.header.opened, how);
    for (const std::uint32_t offset : frames.damaged_frames) {
      damaged_("the frame at " + layout_.describe({segment.id, offset}) + " is damaged");
    }
    return frames;
  }

  void seal(const listed_segment& segment, const std::vector<entry>& entries) {
    const std::string summary = encode_summary(entries);
    const disk::buffer trailer(segment_format::trailer_bytes(summary.size()));
    layout_.format.encode_trailer(trailer.data(), segment.header, summary);
    const auto offset = static_cast<std::uint32_t>(layout_.format.segment_bytes() - trailer.size());
    write({segment.id, offset}, trailer);
  }

  bool is_on_disk(generation opened) const {
    return std::ranges::binary_search(found_.used, opened, {},
                                      [](const listed_segment& s) { return s.header.opened; });
  }

  // The last segment's summary is not trusted even if it is whole: it may have landed before the
  // frames that it lists.
  void finish_log(const std::vector<listed_segment>& log, bool drop_copies) {
    scanned_frames last = scan(log.back(), written::until_a_crash);
    bool began_earlier = drop_unfinished(last.entries);
    if (drop_copies && last.origins &&
        std::ranges::all_of(*last.origins,
                            [this](generation origin) { return is_on_disk(origin); })) {
      last.entries.clear();
    }
    seal(log.back(), last.entries);
    for (std::size_t at = log.size() - 1; began_earlier && at-- > 0;) began_earlier = cut(log[at]);
  }

  // Shortens a durable summary by changing its footer alone.
  bool cut(const listed_segment& segment) {
    summary stored = summary_of(segment.id, segment.header.opened);
    if (!stored.problem.empty()) throw store_error(stored.problem + salvage_advice);
    const std::size_t before = stored.entries.size();
    const bool began_earlier = drop_unfinished(stored.entries);
    if (stored.entries.size() == before) return began_earlier;

    const location last_block{segment.id, layout_.format.last_block()};
    const disk::buffer block(disk::block_bytes);
    require_success(io_.finish(io_.read(layout_.address(last_block), block.data(), block.size())),
                    "read " + layout_.describe(last_block));
    layout_.format.encode_footer(block.data(), segment.header, stored.footer.summary_offset,
                                 encode_summary(stored.entries));
    write(last_block, block);
    return began_earlier;
  }

  device_io& io_;
  const store_layout& layout_;
  const problem_sink& damaged_;
  inventory found_;
};

}  // namespace

inventory recover(device_io& io, const store_layout& layout, const store_options& options,
                  const problem_sink& damaged) {
  return recovery(io, layout, damaged).run(options);
}

}  // namespace slotwise::storage
