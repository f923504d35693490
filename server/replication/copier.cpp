// Each worker's slots are dealt to strands, whose disk reads overlap.
#include "server/replication/copier.hpp"

#include <algorithm>

#include "server/replication/records.hpp"

namespace slotwise::replication {

struct copier::plan {
  backlog& stream;
  std::shared_ptr<backlog::reader> into;
  slot_mask slots;
  std::size_t stride = 0;
  std::atomic<std::uint64_t> used_slots{0};
  std::atomic<std::uint64_t> keys{0};
  std::atomic<std::uint64_t> stored_bytes{0};
  std::atomic<std::uint64_t> unreadable{0};
};

struct copier::strand {
  std::size_t worker = 0;
  std::size_t next_slot = 0;
  std::optional<storage::export_cursor> cursor;
  std::uint64_t made_bytes = 0;  // In this turn.

  bool finished() const noexcept { return !cursor && next_slot >= slot_count; }

  // A slot that is empty now needs no piece: the stream has whatever it gets later.
  bool find_slot(const plan& task, const storage::partition& data) {
    for (; !cursor && next_slot < slot_count; next_slot += task.stride) {
      const auto slot = static_cast<hash_slot>(next_slot);
      if (task.slots[next_slot] && data.usage(slot).stored_bytes > 0) cursor.emplace(slot);
    }
    return cursor.has_value();
  }

  storage::outcome copy(plan& task, storage::partition& data, storage::working_set& loaded,
                        std::uint64_t quota) {
    std::string piece;
    while (made_bytes < quota && find_slot(task, data)) {
      const storage::outcome result = data.export_some(loaded, *cursor, piece);
      if (result != storage::outcome::done) return result;
      loaded.clear();
      // Before this worker can commit anything else.
      if (!piece.empty()) {
        task.stream.insert(*task.into, frame_kind::pieces, make_record(cursor->slot, piece));
      }
      made_bytes += piece.size();
      task.unreadable += std::exchange(cursor->unreadable, 0);
      if (cursor->stage == storage::export_cursor::phase::done) cursor.reset();
    }
    return storage::outcome::done;
  }
};

copier::copier(context& shared, std::shared_ptr<backlog::reader> into, const slot_mask& slots,
               std::uint64_t bytes_per_second)
    : shared_(shared), rate_(bytes_per_second), refilled_at_(shared.now()) {
  const std::size_t workers = shared.workers.size();
  plan_ = std::make_shared<plan>(shared.stream, std::move(into), slots);
  counting_ = shared.workers.visit([task = plan_, workers](station& there) {
    for (std::size_t slot = there.worker(); slot < slot_count; slot += workers) {
      const storage::slot_usage held = there.data().usage(static_cast<hash_slot>(slot));
      if (!task->slots[slot] || held.stored_bytes == 0) continue;
      ++task->used_slots;
      task->keys += held.keys;
      task->stored_bytes += held.stored_bytes;
    }
  });
}

// A strand waits for the disk, and then for its worker's turn, at least once for each slot. So
// small slots need many strands, where large ones would crowd out commands' reads.
void copier::deal_slots() {
  constexpr std::uint64_t keys_at_once = 512;
  constexpr std::uint64_t bytes_at_once = std::uint64_t{1} << 20U;
  const std::uint64_t used = plan_->used_slots;
  const std::uint64_t slots_at_once = std::min(keys_at_once * used / (plan_->keys + 1),
                                               bytes_at_once * used / (plan_->stored_bytes + 1));
  const std::size_t workers = shared_.workers.size();
  plan_->stride = workers * std::clamp<std::uint64_t>(std::min(slots_at_once, used), 4, 64);
  for (std::size_t first = 0; first < plan_->stride; ++first) {
    turns_.push_back({std::make_shared<strand>(strand{first % workers, first})});
  }
}

std::uint64_t copier::total_bytes() const noexcept {
  return std::max(plan_->stored_bytes.load(), copied_bytes_);
}

std::uint64_t copier::unreadable_records() const noexcept { return plan_->unreadable; }

void copier::refill() {
  constexpr double burst_seconds = 0.05;
  const std::chrono::duration<double> passed =
      shared_.now() - std::exchange(refilled_at_, shared_.now());
  const auto rate = static_cast<double>(rate_);
  allowance_ = rate_ == 0 ? 0 : std::min(allowance_ + passed.count() * rate, burst_seconds * rate);
}

bool copier::step() {
  constexpr std::uint64_t max_quota = std::uint64_t{64} << 10U;
  if (!counting_.done()) return false;
  if (std::exchange(counting_, {})) deal_slots();
  for (turn& each : turns_) {
    if (!each.work || !each.work.done()) continue;
    if (each.work.failed()) failure_ = each.work.result();
    each.work = {};
    const std::uint64_t made = std::exchange(each.state->made_bytes, 0);
    copied_bytes_ += made;
    promised_bytes_ -= each.quota;
    allowance_ += static_cast<double>(each.quota) - static_cast<double>(made);
  }
  if (failure_ != storage::outcome::done) return false;
  std::erase_if(turns_, [](const turn& each) { return !each.work && each.state->finished(); });
  refill();

  const std::uint64_t waiting = shared_.stream.progress_of(*plan_->into).inserted_bytes;
  for (turn& each : turns_) {
    if (each.work || waiting + promised_bytes_ >= max_waiting_bytes) continue;
    if (rate_ != 0 && allowance_ < 0) {
      shared_.events.wake_by(shared_.now() + std::chrono::milliseconds(10));
      break;
    }
    each.quota = rate_ == 0 ? max_quota : std::clamp<std::uint64_t>(rate_ / 100, 1, max_quota);
    promised_bytes_ += each.quota;
    allowance_ -= static_cast<double>(each.quota);
    each.work = shared_.workers.run(each.state->worker, shared_.workers.new_lane(),
                                    [task = plan_, state = each.state, quota = each.quota](
                                        station& there, storage::working_set& loaded) {
                                      return state->copy(*task, there.data(), loaded, quota);
                                    });
  }
  return turns_.empty();
}

}  // namespace slotwise::replication
