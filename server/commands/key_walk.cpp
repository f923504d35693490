// A cursor is a slot and a place among its digests. The slot also tells the worker.
#include "server/commands/key_walk.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {

using storage::scan_position;

// The index holds no names, so each key of a slice is a record to read and to hold.
constexpr std::uint64_t max_slice_keys = 256;

}  // namespace

key_walk::key_walk(node_call& call, std::uint64_t cursor, std::optional<hash_slot> only_slot,
                   reach within) noexcept
    : call_(call), only_slot_(only_slot), within_(within) {
  const std::uint64_t slot = cursor >> scan_position::digest_bits;
  if (slot >= slot_count) return;
  next_ = {static_cast<hash_slot>(slot), cursor - (slot << scan_position::digest_bits)};
  if (!only_slot || next_->slot == *only_slot) return;
  const auto order = [this](hash_slot of) { return std::pair(worker_at(of), of); };
  if (order(next_->slot) < order(*only_slot)) {
    next_ = {*only_slot, 0};
  } else {
    next_.reset();
  }
}

std::uint64_t key_walk::cursor_of(scan_position place) noexcept {
  return std::uint64_t{to_index(place.slot)} << scan_position::digest_bits | place.digest;
}

std::size_t key_walk::worker_at(hash_slot slot) const noexcept {
  return storage::worker_of(slot, call_.workers);
}

std::optional<scan_position> key_walk::start_of_next_worker() const noexcept {
  const std::size_t worker = worker_at(next_->slot) + 1;
  if (only_slot_ || worker == call_.workers) return std::nullopt;
  return scan_position{static_cast<hash_slot>(worker), 0};  // Worker N has slot N.
}

// Of one worker's slots. If there is none, it gives a number past the walk's last slot.
std::size_t key_walk::first_slot_from(std::size_t index, bool visible) const noexcept {
  const server::membership& cluster = call_.node.cluster;
  const std::size_t end = only_slot_ ? to_index(*only_slot_) + 1 : slot_count;
  if (within_ == reach::store || cluster.holds_all()) return visible ? index : end;
  while (index < end && cluster.holds(static_cast<hash_slot>(index)) != visible) {
    index += call_.workers;
  }
  return index;
}

task key_walk::advance(std::uint64_t count) {
  const std::size_t end = only_slot_ ? to_index(*only_slot_) + 1 : slot_count;
  std::optional<scan_position> reached;
  outcome_ = co_await call_.attempt_on(worker_at(next_->slot), [&](storage_attempt& attempt) {
    slice_.clear();
    reached.reset();
    const std::size_t first = first_slot_from(to_index(next_->slot), true);
    if (first >= end) return storage::outcome::done;
    const std::size_t hidden = std::min(first_slot_from(first + call_.workers, false), end);
    const auto slot = static_cast<hash_slot>(first);
    const scan_position from{slot, slot == next_->slot ? next_->digest : 0};
    storage::transaction data(attempt.data, slot, attempt.loaded, attempt.now);
    reached = data.scan(from, static_cast<hash_slot>(hidden - 1), std::min(count, max_slice_keys),
                        [this](std::string_view name, storage::value_type type) {
                          slice_.push_back({std::string(name), type});
                        });
    if (!reached && hidden < end) reached = scan_position{static_cast<hash_slot>(hidden), 0};
    return data.commit();
  });
  if (failed()) {
    slice_.clear();
    co_return;
  }
  assert(!reached || worker_at(reached->slot) == worker_at(next_->slot));
  next_ = reached ? reached : start_of_next_worker();
}

}  // namespace slotwise::commands
