// Runs each lane's jobs in order, and lets the worker's clients in between them.
#include "server/replication/station.hpp"

namespace slotwise::replication {

station::station(std::size_t worker, storage::partition& data, host& server, backlog& stream,
                 event_loop& events)
    : worker_(worker), data_(data), server_(server), stream_(stream), events_(events) {}

void station::run(lane_id in, job work, std::shared_ptr<ticket::stub> outcome) {
  const auto [place, fresh] = lanes_.try_emplace(in, *this, in);
  place->second.jobs.emplace_back(std::move(work), std::move(outcome));
  if (fresh) attempt(in);
}

void station::attempt(lane_id in) {
  constexpr std::chrono::milliseconds slice{1};
  const auto place = lanes_.find(in);
  if (place == lanes_.end()) return;
  lane& queue = place->second;
  const time_point enough = time_point::clock::now() + slice;
  while (!queue.jobs.empty()) {
    auto& [work, outcome] = queue.jobs.front();
    const storage::outcome result =
        outcome->cancelled() ? storage::outcome::done : work(*this, queue.loaded);
    if (result == storage::outcome::again) return;
    queue.loaded.clear();
    if (outcome->finish(result)) events_.wake();
    queue.jobs.pop_front();
    if (!queue.jobs.empty() && time_point::clock::now() > enough) {
      return server_.post(worker_, [this, in] { attempt(in); });
    }
  }
  lanes_.erase(place);
}

storage::outcome station::void_slots(storage::working_set& loaded, slot_range slots) {
  voiding_ = true;
  const storage::outcome result = data_.flush(loaded, slots);
  voiding_ = false;
  return result;
}

void station::append(std::optional<hash_slot> slot, std::string_view change) {
  if (!slot && !voiding_) ++flushes_;
  stream_.append(slot, change);
}

}  // namespace slotwise::replication
