// Applies what the source sends, and answers a barrier once this shard has it durably.
#include "server/replication/slot_import.hpp"

#include "server/replication/slot_export.hpp"

namespace slotwise::replication {

slot_import::slot_import(context& shared, followers& copies, const import_order& order)
    : shared_(shared), copies_(copies), slots_(mask_of(order.slots)), status_{.id = order.id} {}

void slot_import::admit(std::unique_ptr<peer_link> link, const move_request& asked) {
  if (status_.state == move_state::failed) return link->refuse(status_.problem);
  if (intake_) return link->refuse("this attempt has begun before");
  link_ = std::move(link);
  if (asked.slots_digest != digest_of(slots_)) return fail("its two ends name different slots");
  link_->send(welcome());
  flushes_ = shared_.workers.flushes();
  intake_.emplace(shared_, milestone(), slots_);
  shared_.options.inform("taking in " + std::to_string(slots_.count()) + " slot(s)");
}

void slot_import::fail(const std::string& why) {
  if (status_.state == move_state::failed) return;
  status_.state = move_state::failed;
  status_.problem = why;
  shared_.options.warn("taking in slots failed: " + why);
  if (link_) link_->refuse(status_.problem);
  link_.reset();
  intake_.reset();
}

std::optional<storage::unix_ms> slot_import::floor() const noexcept {
  return intake_ ? std::optional(intake_->applied().floor) : std::nullopt;
}

void slot_import::step() {
  if (!link_) return;
  receive();
  intake_->step();
  if (intake_->failure() != storage::outcome::done) {
    return fail("the target cannot apply a change: " + std::string(trouble_of(intake_->failure())));
  }
  if (sealed() && !sealing_ && shared_.allowed.handing_over) sealing_ = shared_.workers.fence();
  const bool flushes_wait = sealing_ && sealing_.done();
  if (shared_.workers.flushes() != flushes_) return fail("FLUSHALL ran on the target");
  if (!sealed() || flushes_wait) pass_barrier();

  next_ack_.granted_bytes = intake_->granted_bytes();
  next_ack_.whole = intake_->applied().whole;
  if (std::exchange(last_ack_, next_ack_) != next_ack_) link_->send(next_ack_);
  link_->flush();
  if (link_->problem().empty()) return;
  if (status_.state == move_state::handed_over) return link_.reset();
  fail(std::string(link_->problem()));
}

void slot_import::receive() {
  const bool was_sealed = sealed();
  while (const auto got = link_->next()) {
    if (got->kind != frame_kind::heartbeat) {
      if (!intake_->take(*got)) link_->reject(*got);
    } else if (const auto beat = link_->read<heartbeat>(*got)) {
      next_ack_.answers = beat->sent_at;
      status_.copied_bytes = beat->copied_bytes;
      status_.total_bytes = beat->total_bytes;
    }
  }
  if (sealed() != was_sealed) shared_.events.wake_by(shared_.now());  // For the gate.
}

void slot_import::pass_barrier() {
  if (std::exchange(barrier_, intake_->applied().barrier) != intake_->applied().barrier) {
    barrier_offset_ = shared_.stream.end();
  }
  if (barrier_ == next_ack_.durable) return;
  if (!copies_.secure(barrier_offset_) || intake_->durable().barrier != barrier_) return;
  next_ack_.durable = barrier_;
  const bool last = sealed() && barrier_ == intake_->received().barrier;
  status_.state = last ? move_state::handed_over : move_state::caught_up;
}

}  // namespace slotwise::replication
