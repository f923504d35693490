// Dials the target, copies, and passes barriers until the last one hands the slots over.
#include "server/replication/slot_export.hpp"

namespace slotwise::replication {
namespace {

constexpr std::chrono::seconds time_to_accept{10};

}  // namespace

std::uint64_t digest_of(const slot_mask& slots) { return storage::checksum(slots.to_string(), 0); }

slot_export::slot_export(context& shared, const export_order& order)
    : shared_(shared),
      slots_(mask_of(order.slots)),
      rate_(order.bytes_per_second),
      status_{.id = order.id},
      caller_(shared, order.target),
      accept_by_(shared.now() + time_to_accept) {
  // The target may be about to own the slots, and must not void them for a second copy.
  if (order.paused) fail("the source was restarted or replaced during the move");
}

void slot_export::obey(const export_order& order) {
  rate_ = order.bytes_per_second;
  if (flow_) flow_->set_rate(rate_);
  if (order.paused && !pausing_) pausing_ = shared_.workers.fence();
  if (order.paused) return;
  pausing_ = {};
  if (asked_last_) fail("its pause was lifted");
}

void slot_export::fail(const std::string& why) {
  if (status_.state == move_state::failed) return;
  status_.state = move_state::failed;
  status_.problem = why;
  shared_.options.warn("moving slots to " + caller_.peer_name() + " failed: " + why);
  if (flow_) flow_->link().refuse(status_.problem);
  greeting_.reset();
  flow_.reset();
}

void slot_export::step(storage::unix_ms floor) {
  if (status_.state == move_state::failed || status_.state == move_state::handed_over) return;
  if (!flow_) connect();
  if (!flow_) return;
  flow_->receive();
  if (shared_.workers.flushes() != flushes_) return fail("FLUSHALL ran on the source");
  if (flow_->last_heard().whole) pass_barriers();
  if (status_.state == move_state::handed_over) return flow_.reset();
  flow_->send(floor);
  status_.copied_bytes = flow_->copied_bytes();
  status_.total_bytes = flow_->total_bytes();
  if (const std::string problem = flow_->link().problem(); !problem.empty()) fail(problem);
}

void slot_export::connect() {
  if (shared_.events.reached(accept_by_)) {
    const std::string& last = caller_.problem();
    return fail("the target did not accept it: " + (last.empty() ? "no answer" : last));
  }
  if (!greeting_) {
    greeting_ = caller_.step();
    if (!greeting_) return;
    greeting_->send(move_request{status_.id, digest_of(slots_)});
  }
  greeting_->flush();
  if (const auto got = greeting_->next(); got && greeting_->read<welcome>(*got)) {
    flushes_ = shared_.workers.flushes();
    flow_.emplace(shared_, std::move(greeting_), shared_.stream.open(), slots_);
    flow_->copy_first(slots_, rate_);
    shared_.options.inform("moving " + std::to_string(slots_.count()) + " slot(s) to " +
                           caller_.peer_name());
  } else if (const std::string problem = greeting_->problem(); greeting_->refused_for_good()) {
    fail(problem);
  } else if (!problem.empty()) {
    caller_.back_off(problem);
    greeting_.reset();
  }
}

// A barrier rehearses the hand-over, so its round trip tells how long a pause would be. The bar is
// lowered each time, or else a move on slow disks would never end.
void slot_export::pass_barriers() {
  constexpr std::chrono::milliseconds short_pause{40};
  const bool passed = flow_->last_heard().durable == barrier_;
  if (asked_last_) {
    if (passed) status_.state = move_state::handed_over;
  } else if (pausing_ && pausing_.done()) {
    asked_last_ = true;
    ask(mark::meaning::last);
  } else if (passed && status_.state == move_state::copying) {
    const bool quick = shared_.now() - barrier_at_ < short_pause * static_cast<int>(barrier_);
    if (!quick) return ask(mark::meaning::barrier);
    status_.state = move_state::caught_up;
  }
}

void slot_export::ask(mark::meaning means) {
  barrier_at_ = shared_.now();
  flow_->insert(means, static_cast<std::int64_t>(++barrier_));
}

}  // namespace slotwise::replication
