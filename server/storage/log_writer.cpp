// Appending frames, and deciding when to write, sync and seal.
#include "server/storage/log_writer.hpp"

#include <algorithm>
#include <cassert>

namespace slotwise::storage {
namespace {

// A device may keep reads waiting behind a write, and behind a sync for as long as it has data to
// flush. So while clients read from it, the log goes out in small writes and is synced often. The
// slower the device, the more gathers for each round.
constexpr std::uint32_t small_write_bytes = 128U << 10U;
constexpr std::uint32_t large_write_bytes = 1U << 20U;
constexpr std::uint32_t bytes_worth_a_sync = 256U << 10U;
constexpr std::chrono::seconds readers_remembered{1};

constexpr frame_number next_after(frame_number frame) noexcept {
  return frame_number{static_cast<std::uint64_t>(frame) + 1};
}

}  // namespace

open_segment* log_writer::head() const noexcept {
  if (segments_.empty() || segments_.back().segment->sealed()) return nullptr;
  return segments_.back().segment.get();
}

std::optional<std::uint32_t> log_writer::segments_for(std::span<const new_record> records,
                                                      generation origin) const noexcept {
  const segment_format& format = store_.layout.format;
  const std::uint32_t header_bytes = frame_header{.origin = origin}.encoded_bytes();
  const open_segment* const present = head();
  fill_level level = present != nullptr ? present->level() : fill_level{format.segment_bytes()};
  std::uint32_t count = 0;
  for (const new_record& record : records) {
    if (level.add(format, record.what, header_bytes)) continue;
    level = {};
    ++count;
    if (!level.add(format, record.what, frame_header::max_bytes)) return std::nullopt;
    level.end -=
        frame_header::max_bytes - header_bytes;  // The cleaner can move all that is let in.
  }
  return count;
}

bool log_writer::reserve(claimant who, std::uint32_t segments) {
  return segments == 0 ? store_.pool.can_take(who, 0)
                       : store_.pool.take(who, segments, worker_, reserved_);
}

void log_writer::append(std::span<new_record> records, generation origin) {
  open_segment* into = head();
  for (new_record& record : records) {
    record.what.more = origin == generation::none && &record != &records.back();
    while (into == nullptr || !into->add(record.what, record.body, origin)) {
      open_next();
      into = head();
    }
    record.segment = into->id();
  }
  assert(into != nullptr && reserved_.empty());
  into->end_frame();
  last_ = next_after(last_);
}

void log_writer::seal_head() {
  if (head() == nullptr) return;
  head()->seal();
  segments_.back().last_whole = last_;
  turns_.hurry();
}

void log_writer::open_next() {
  assert(!reserved_.empty());
  seal_head();
  if (unused_.empty()) unused_.push_back(std::make_unique<open_segment>(store_.layout.format));
  segments_.push_back({std::move(unused_.back())});
  unused_.pop_back();
  segments_.back().segment->open(reserved_.front().id,
                                 {reserved_.front().opened, static_cast<std::uint16_t>(worker_),
                                  static_cast<std::uint16_t>(store_.options.workers)});
  reserved_.pop_front();
}

log_position log_writer::position() const noexcept {
  if (head() == nullptr) return {start_of_run(store_.run), 0};
  return {head()->opened(), head()->level().end};
}

const char* log_writer::find(location where) const noexcept {
  for (const in_memory& held : segments_) {
    if (held.segment->id() == where.segment) return held.segment->data() + where.offset;
  }
  return nullptr;
}

void log_writer::sync(frame_number frame) noexcept {
  if (frame <= wanted_) return;
  wanted_ = frame;
  turns_.hurry();
}

void log_writer::tick(std::chrono::steady_clock::time_point now, std::uint64_t client_reads) {
  if (std::exchange(client_reads_, client_reads) != client_reads)
    readers_until_ = now + readers_remembered;
  sparing_reads_ = now < readers_until_;
  const auto previous_tick = std::exchange(last_tick_, now).value_or(now);
  if (last_ > (unsynced_.empty() ? durable_ : unsynced_.back().last)) {
    unsynced_.push_back({last_, previous_tick});
  }
  const auto window = store_.options.loss_window;
  if (unsynced_.empty()) {
    // Under load, each frame vouches for the earlier ones. The last ones need a frame of their own.
    confirm_ = confirmed_ < durable_ && now - last_busy_ >= window;
    return;
  }
  last_busy_ = now;
  const auto uncovered = std::ranges::upper_bound(unsynced_, wanted_, {}, &unsynced::last);
  if (uncovered != unsynced_.end() && now - uncovered->since >= window * 2 / 5) sync(last_);
  overdue_ = now - unsynced_.front().since > window;
}

std::uint32_t log_writer::write_bytes() const noexcept {
  return sparing_reads_ ? small_write_bytes : large_write_bytes;
}

bool log_writer::caught_up() const noexcept {
  if (segments_.size() != 1) return segments_.empty();
  const open_segment& only = *segments_.front().segment;
  return only.level().end - only.written < write_bytes();
}

bool log_writer::has_work() const noexcept {
  if (segments_.empty()) return false;
  const open_segment& oldest = *segments_.front().segment;
  return oldest.sealed() || wanted_ > durable_ || confirm_ ||
         oldest.level().end - oldest.written >= write_bytes();
}

task<bool> log_writer::run() {
  while (!store_.failed()) {
    if (closing_) seal_head();
    if (closing_ && segments_.empty()) co_return true;
    if (!has_work()) {
      co_await turns_.next();
      continue;
    }
    const segment_id segment = segments_.front().segment->id();
    if (const int error = co_await write_oldest()) {
      store_.fail("cannot write the segment at " + store_.layout.describe({segment, 0}) + ": " +
                  error_text(error) + device_advice);
    }
    turns_.hurry();
  }
  co_return false;
}

task<int> log_writer::write_oldest() {
  open_segment& segment = *segments_.front().segment;
  // Commands go on while the device works, so what this round covers is fixed here.
  const bool sealed = segment.sealed();
  const bool confirming = std::exchange(confirm_, false) && !sealed && last_ == durable_;
  const bool syncing =
      sealed || confirming || wanted_ > durable_ ||
      (sparing_reads_ && segment.level().end - segment.durable >= bytes_worth_a_sync);
  const frame_number covered = sealed ? segments_.front().last_whole : last_;
  if (syncing && !sealed) segment.pad(confirming);
  if (confirming) confirmed_ = covered;
  const auto end = static_cast<std::uint32_t>(disk::round_down(segment.level().end));
  const device_address start = store_.layout.address({segment.id(), 0});

  while (segment.written < end) {
    const std::uint32_t left = end - segment.written;
    const std::uint32_t step = left >= large_write_bytes ? large_write_bytes : write_bytes();
    const std::uint32_t size = left < step + step / 2 ? left : step;
    const device_address at{start.device, start.offset + segment.written};
    if (const int error = co_await io_.write(at, segment.data() + segment.written, size)) {
      co_return error;
    }
    segment.written += size;
  }
  if (sealed) {
    const std::uint32_t size = segment_format::trailer_bytes(segment.level().summary_bytes);
    const std::uint32_t offset = store_.layout.format.segment_bytes() - size;
    const device_address at{start.device, start.offset + offset};
    if (const int error = co_await io_.write(at, segment.data() + offset, size)) co_return error;
  }
  if (!syncing) co_return 0;

  if (const int error = co_await io_.sync(start.device)) co_return error;
  // The kernel reports a failure to one of those who sync a file, and that may be another worker.
  if (store_.failed()) co_return 0;
  segment.durable = end;
  if (sealed) {
    // The next frame began the next segment. Until it is durable, recovery must find this one.
    retiring_.push_back({segment.id(), segment.deleting(), next_after(covered)});
    if (unused_.size() < 2) unused_.push_back(std::move(segments_.front().segment));
    segments_.pop_front();
  }
  advance(covered);
  co_return 0;
}

void log_writer::advance(frame_number durable) {
  durable_ = durable;
  while (!unsynced_.empty() && unsynced_.front().last <= durable) unsynced_.pop_front();
  overdue_ = overdue_ && !unsynced_.empty() &&
             *last_tick_ - unsynced_.front().since > store_.options.loss_window;
  for (; !retiring_.empty() && retiring_.front().after <= durable; retiring_.pop_front()) {
    store_.pool.retire(retiring_.front().id, retiring_.front().deleting);
  }
}

}  // namespace slotwise::storage
