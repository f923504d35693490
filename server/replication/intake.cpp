// Sorts records into batches by worker, and grants the sender room as they are applied.
#include "server/replication/intake.hpp"

namespace slotwise::replication {
namespace {

constexpr std::size_t batch_bytes = std::size_t{64} << 10U;

std::vector<ticket> alone(ticket work) {
  std::vector<ticket> all;
  all.push_back(std::move(work));
  return all;
}

}  // namespace

intake::intake(context& shared, milestone start, std::optional<slot_mask> only)
    : shared_(shared),
      only_(only),
      lane_(shared.workers.new_lane()),
      batches_(shared.workers.size()),
      received_(start),
      handed_out_(start),
      prefix_(start) {
  if (start.whole) return;
  prefix_.add(start, 0, alone(shared.workers.void_slots(lane_, only.value_or(~slot_mask()))));
}

bool intake::take(const frame& got) {
  if (got.kind == frame_kind::changes) return take_records(got);
  if (!assembler_.between_records()) return false;
  if (got.kind == frame_kind::mark) return take_mark(got.payload);
  return got.kind == frame_kind::pieces && !received_.whole && take_records(got) &&
         assembler_.between_records();
}

bool intake::take_records(const frame& got) {
  if (link_bytes_ >= granted_bytes_ || saw_last_mark_) return false;
  link_bytes_ += got.payload.size();
  std::string_view input = got.payload;
  while (auto found = assembler_.next(input)) {
    if (only_ && !(found->slot && only_->test(to_index(*found->slot)))) return false;
    const bool large = found->slot && found->owner && found->bytes.size() > batch_bytes;
    if (large) hand_out();
    if (got.kind == frame_kind::changes && !only_) {
      shared_.stream.append_record(found->bytes, found->owner);
      received_.offset += found->bytes.size();
    }
    if (large) {
      const std::size_t worker = storage::worker_of(*found->slot, batches_.size());
      handed_out_ = received_;
      prefix_.add(received_, found->bytes.size(), alone(apply_on(worker, found->owner)));
    } else {
      route(*found);
    }
  }
  return !assembler_.malformed();
}

void intake::route(record_assembler::record& found) {
  if (found.slot) {
    batches_[storage::worker_of(*found.slot, batches_.size())] += found.bytes;
  } else {
    for (std::string& batch : batches_) batch += found.bytes;
  }
  batched_bytes_ += found.bytes.size();
  if (batched_bytes_ >= batch_bytes) hand_out();
}

bool intake::take_mark(std::string_view payload) {
  const auto got = decoded<mark>(payload);
  if (!got) return false;
  switch (got->means) {
    case mark::meaning::floor: received_.floor = got->value; return true;
    case mark::meaning::copied:
      if (got->value > 0) {
        shared_.options.warn("this copy lacks " + std::to_string(got->value) +
                             " record(s) that its source could not read");
      }
      received_.whole = true;
      return true;
    case mark::meaning::last: saw_last_mark_ = true; [[fallthrough]];
    case mark::meaning::barrier:
      received_.barrier = static_cast<std::uint64_t>(got->value);
      return only_ ? received_.whole : !saw_last_mark_;
  }
  return false;
}

void intake::hand_out() {
  if (batched_bytes_ == 0 && handed_out_ == received_) return;
  std::vector<ticket> work;
  for (std::size_t worker = 0; worker < batches_.size(); ++worker) {
    if (batches_[worker].empty()) continue;
    work.push_back(
        apply_on(worker, std::make_shared<const std::string>(std::exchange(batches_[worker], {}))));
  }
  handed_out_ = received_;
  prefix_.add(received_, std::exchange(batched_bytes_, 0), std::move(work));
}

ticket intake::apply_on(std::size_t worker, std::shared_ptr<const std::string> records) {
  const std::string_view all = *records;
  return shared_.workers.run(worker, lane_,
                             [owner = std::move(records), left = all](
                                 station& there, storage::working_set& loaded) mutable {
                               while (!left.empty()) {
                                 const record_header header = record_header::of(left);
                                 const storage::outcome result = there.data().apply(
                                     loaded, header.slot,
                                     left.substr(record_header::bytes, header.change_bytes));
                                 if (result != storage::outcome::done) return result;
                                 loaded.clear();
                                 left.remove_prefix(header.record_bytes());
                               }
                               return storage::outcome::done;
                             });
}

void intake::change_link() {
  assembler_ = {};
  link_bytes_ = granted_bytes_ = 0;
  saw_last_mark_ = false;
}

void intake::step() {
  if (failure_ != storage::outcome::done) return;
  hand_out();
  failure_ = prefix_.advance();
  keep_durable();
  // In steps, so that small changes are acknowledged once rather than on arrival too.
  const std::uint64_t room = link_bytes_ + window_bytes;
  if (room >= granted_bytes_ + prefix_.queued_bytes() + batch_bytes) {
    granted_bytes_ = room - prefix_.queued_bytes();
  }
}

void intake::keep_durable() {
  if (!syncing_.done()) return;
  if (syncing_.failed()) {
    failure_ = syncing_.result();
    return;
  }
  if (std::exchange(syncing_, {})) durable_ = syncing_to_;
  const milestone& now = applied();
  const bool moved = now.offset != durable_.offset || now.whole != durable_.whole;
  if (now.barrier == durable_.barrier && !(moved && now.whole && shared_.server.syncs_always())) {
    return;
  }
  syncing_to_ = now;
  syncing_ = shared_.workers.make_durable();
}

}  // namespace slotwise::replication
