// Posts work to the workers' stations.
#include "server/replication/crew.hpp"

namespace slotwise::replication {

crew::crew(std::size_t workers, host& server, backlog& stream, event_loop& events)
    : server_(server), stream_(stream), events_(events), stations_(workers) {}

station& crew::attach(std::size_t worker, storage::partition& data) {
  stations_[worker] = std::make_unique<station>(worker, data, server_, stream_, events_);
  return *stations_[worker];
}

ticket crew::run(std::size_t worker, lane_id in, station::job work) {
  ticket given(1);
  server_.post(worker, [&there = *stations_[worker], in, work = std::move(work),
                        stub = given.other_end()]() mutable {
    there.run(in, std::move(work), std::move(stub));
  });
  return given;
}

ticket crew::run_everywhere(lane_id in, const station::job& work) {
  ticket given(size());
  tell([in, work, stub = given.other_end()](station& there) { there.run(in, work, stub); });
  return given;
}

ticket crew::visit(const std::function<void(station&)>& look) {
  ticket given(size());
  tell([this, look, stub = given.other_end()](station& there) {
    look(there);
    if (stub->finish()) events_.wake();
  });
  return given;
}

void crew::tell(const std::function<void(station&)>& what) {
  for (const auto& each : stations_) {
    server_.post(each->worker(), [what, &there = *each] { what(there); });
  }
}

ticket crew::fence() {
  return visit([this](station& there) { server_.heed_gate(there.worker()); });
}

ticket crew::make_durable() {
  return run_everywhere(new_lane(), [frame = std::optional<storage::frame_number>()](
                                        station& there, storage::working_set& loaded) mutable {
    if (!frame) frame = there.data().last_frame();
    return there.data().make_durable(*frame, loaded);
  });
}

ticket crew::void_slots(lane_id in, const slot_mask& slots) {
  return run_everywhere(
      in, [left = ranges_of(slots)](station& there, storage::working_set& loaded) mutable {
        for (; !left.empty(); left.pop_back()) {
          const storage::outcome result = there.void_slots(loaded, left.back());
          if (result != storage::outcome::done) return result;
        }
        return storage::outcome::done;
      });
}

void crew::nudge() {
  tell([](station&) {});
}

void crew::set_feed(bool feeding) {
  tell([feeding](station& there) { there.data().set_feed(feeding ? &there : nullptr); });
}

void crew::limit_expiry(std::optional<storage::unix_ms> floor) {
  tell([floor](station& there) { there.data().limit_expiry(floor); });
}

void crew::adopt_floor(storage::unix_ms floor) {
  tell([floor](station& there) {
    there.data().limit_expiry(floor);
    there.data().raise_expiry_floor(floor);
  });
}

void crew::keep_from_eviction(const slot_mask& slots) {
  tell([kept = ranges_of(slots)](station& there) {
    there.data().set_evictable(every_slot, true);
    for (const slot_range range : kept) there.data().set_evictable(range, false);
  });
}

std::uint64_t crew::flushes() const noexcept {
  std::uint64_t total = 0;
  for (const auto& each : stations_) total += each->flushes();
  return total;
}

std::string_view trouble_of(storage::outcome failure) noexcept {
  switch (failure) {
    case storage::outcome::full: return "its store is full: raise its --capacity";
    case storage::outcome::too_large: return "a change is too large for its store";
    case storage::outcome::unreadable: return "its store cannot read a change or a record";
    default: return "its store takes no more writes";
  }
}

}  // namespace slotwise::replication
