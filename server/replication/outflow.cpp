// Takes frames from the backlog as far as they are granted, with heartbeats in between.
#include "server/replication/outflow.hpp"

namespace slotwise::replication {

outflow::outflow(context& shared, std::unique_ptr<peer_link> link,
                 std::shared_ptr<backlog::reader> reader, const std::optional<slot_mask>& only)
    : shared_(shared),
      link_(std::move(link)),
      reader_(std::move(reader)),
      progress_at_(shared.now()) {
  if (only) filter_.emplace(*only);
  press();
}

outflow::~outflow() { shared_.stream.close(*reader_); }

void outflow::copy_first(const slot_mask& slots, std::uint64_t bytes_per_second) {
  copier_.emplace(shared_, reader_, slots, bytes_per_second);
}

void outflow::set_rate(std::uint64_t bytes_per_second) noexcept {
  if (copier_) copier_->set_rate(bytes_per_second);
}

void outflow::insert(mark::meaning means, std::int64_t value) {
  shared_.stream.insert(*reader_, mark::kind, encoded(mark{means, value}));
  shared_.events.wake_by(shared_.now());
}

void outflow::receive() {
  while (const auto got = link_->next()) {
    const auto heard = link_->read<acknowledgement>(*got);
    if (heard && heard->answers > beaten_.sent_at) return link_->reject(*got);
    if (heard) heard_ = *heard;
  }
}

void outflow::send(storage::unix_ms floor) {
  const backlog::reading at = shared_.stream.progress_of(*reader_);
  if (at.overrun) {
    return link_->refuse(
        "the link stalled until the backlog no longer had what it needed: if that happens often, "
        "raise --repl-backlog");
  }
  if (floor != floor_ && at.marks == 0) insert(mark::meaning::floor, floor_ = floor);
  beat();
  pump();
  if (copier_) copy();
  press();
}

void outflow::copy() {
  const bool finished = copier_->step();
  copied_bytes_ = copier_->copied_bytes();
  total_bytes_ = finished ? copied_bytes_ : copier_->total_bytes();
  const std::uint64_t unreadable = copier_->unreadable_records();
  if (copier_->failure() != storage::outcome::done) {
    link_->refuse("the sender cannot go on: " + std::string(trouble_of(copier_->failure())));
  } else if (unreadable > 0 && filter_) {
    // After a move the source's replicas delete their copies, which may be the only good ones. A
    // full sync goes on, since a replica with most of the keys is better than none.
    link_->refuse(
        "the source cannot read one of the slots' records: fail it over to a replica, or delete "
        "the keys that slotwise-server --check names");
  } else if (finished) {
    if (unreadable > 0) {
      shared_.options.warn("a full sync left out " + std::to_string(unreadable) +
                           " unreadable record(s): slotwise-server --check names their keys");
    }
    copier_.reset();
    insert(mark::meaning::copied, static_cast<std::int64_t>(unreadable));
  }
}

void outflow::beat() {
  const bool paused = shared_.allowed.writes_paused;
  if (!shared_.events.reached(next_beat_) && paused == beaten_.writes_paused) return;
  next_beat_ = shared_.now() + heartbeat_interval;
  shared_.events.wake_by(next_beat_);
  beaten_ = {.sent_at = shared_.now().time_since_epoch().count(),
             .end = shared_.stream.end(),
             .copied_bytes = copied_bytes_,
             .total_bytes = total_bytes_,
             .writes_paused = paused};
  link_->send(beaten_);
}

// Little waits in the link's own buffer, so that a heartbeat gets ahead of the rest.
void outflow::pump() {
  constexpr std::size_t frame_bytes = std::size_t{128} << 10U;
  constexpr std::size_t turn_bytes = std::size_t{1} << 20U;
  if (link_->unsent_bytes() >= frame_bytes) link_->flush();
  std::size_t taken = 0;
  while (sent_bytes_ < heard_.granted_bytes && link_->unsent_bytes() < frame_bytes) {
    if (taken >= turn_bytes) {
      shared_.events.wake_by(shared_.now());
      break;
    }
    progress_at_ = shared_.now();
    const auto kind = shared_.stream.take(*reader_, frame_bytes, payload_);
    if (!kind) break;
    taken += payload_.size();
    if (filter_ && kind == frame_kind::changes) {
      filtered_.clear();
      filter_->pass(payload_, filtered_);
      payload_.swap(filtered_);
      if (payload_.empty()) continue;
    }
    if (kind != frame_kind::mark) sent_bytes_ += payload_.size();
    link_->send(*kind, payload_);
    if (link_->unsent_bytes() >= frame_bytes) link_->flush();
  }
  link_->flush();
}

void outflow::press() {
  using namespace std::chrono_literals;
  // A first copy is dear to begin again, so it may stall for longer if its receiver still answers.
  const bool first_copy = !heard_.whole;
  const time_point until =
      std::min<time_point>(progress_at_ + (first_copy ? 2000ms : 500ms), link_->heard_at() + 500ms);
  // Pieces queue behind the stream, so during a first copy it must not get far ahead.
  const std::uint64_t lag_bytes = shared_.stream.limit_bytes() / (first_copy ? 4 : 2);
  shared_.stream.press(*reader_,
                       shared_.events.reached(until) ? std::nullopt : std::optional(lag_bytes));
}

}  // namespace slotwise::replication
