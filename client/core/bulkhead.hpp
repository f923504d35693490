// The accounts of everything that one node may use up.
#pragma once

#include <cstddef>
#include <vector>

#include <slotwise/detail/call.hpp>

#include "core/counters.hpp"

namespace slotwise::core {

class bulkhead {
public:
  /// What a waiting call is taken to occupy besides its bytes.
  static constexpr std::size_t call_overhead_bytes = 384;

  bulkhead(const options& limits, node_counters& gauges) noexcept
      : limits_(limits), gauges_(gauges) {}

  /// Counts seats in `ledger`, if there is one, under `name`, which must outlive this.
  void share_seats(seat_ledger* ledger, const std::string& name) noexcept {
    ledger_ = ledger;
    name_ = &name;
  }

  // The queue: calls that are accepted but not on the wire, wherever they wait.

  /// An empty queue takes a call of any size, or the largest values could never be sent.
  bool can_queue(const detail::call& call) const noexcept {
    const std::size_t used = gauges_.queued_bytes.get();
    return call.progress.queued || used == 0 || used + cost(call) <= limits_.max_queue_bytes;
  }
  void enqueue(detail::call& call) noexcept {
    if (call.progress.queued) return;
    call.progress.queued = true;
    gauges_.queued.add();
    gauges_.queued_bytes.add(cost(call));
  }
  void dequeue(detail::call& call) noexcept {
    if (!call.progress.queued) return;
    call.progress.queued = false;
    gauges_.queued.subtract();
    gauges_.queued_bytes.subtract(cost(call));
  }

  /// Whether the queue holds under `bytes`, and under half as many calls as are in flight.
  bool has_little_queued(std::size_t bytes) const noexcept {
    const std::size_t calls = gauges_.queued.get();
    return 2 * calls < gauges_.in_flight.get() &&
           gauges_.queued_bytes.get() < bytes + (calls * call_overhead_bytes);
  }

  // In flight: from sending until the reply or the connection's end, even if the call gave up.

  bool can_send() const noexcept {
    return gauges_.in_flight.get() < limits_.max_in_flight &&
           in_flight_bytes_ < limits_.max_in_flight_bytes;
  }
  void on_sent(std::size_t bytes) noexcept {
    gauges_.in_flight.add();
    in_flight_bytes_ += bytes;
  }
  void on_settled(std::size_t bytes) noexcept {
    gauges_.in_flight.subtract();
    in_flight_bytes_ -= bytes;
  }

  // Seats: the application's threads that are parked here while the node is sick.

  /// Gives the call's thread a seat if it has one already, or fewer than `limit` are taken.
  bool take_seat(detail::call& call, std::size_t limit);
  void leave_seat(detail::call& call) noexcept {
    if (call.progress.seated) vacate(call);
  }

private:
  struct seat {
    const void* thread;
    std::size_t calls;  // A batch parks one thread on many.
  };

  static std::size_t cost(const detail::call& call) noexcept {
    return call.command->wire().size() + call_overhead_bytes;
  }
  void vacate(detail::call& call) noexcept;

  const options& limits_;
  node_counters& gauges_;
  std::size_t in_flight_bytes_ = 0;
  std::vector<seat> seats_;
  seat_ledger* ledger_ = nullptr;
  const std::string* name_ = nullptr;
};

}  // namespace slotwise::core
