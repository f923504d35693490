// The one path that every call takes, from its start to its single completion.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/command_catalog.hpp"
#include "core/hedge_delay.hpp"
#include "core/refresh_schedule.hpp"
#include "core/retry.hpp"
#include "core/retry_budget.hpp"
#include "core/routing_table.hpp"

namespace slotwise::core {

/// A live call always has its timer set, and is in exactly one place: a connection's queue, on the
/// wire, behind its slot's gate, backing off, or waiting for a map or a connection. Only a hedge
/// adds a second.
class dispatcher {
public:
  dispatcher(context& shared, routing_table& table, slot_gates& gates, refresh_schedule& refresh);

  // The way in: dispatcher.cpp.

  void start(detail::call& call);
  /// Starts a call that may go to `target` only.
  void start_on(detail::call& call, node& target);
  /// Says where the call's next attempt goes. Null leaves that to the map.
  static void aim(detail::call& call, node* target) noexcept;
  /// Sends on the calls whose gates have opened.
  void release_gates();
  /// Draws anew which of several equal copies gets the reads. Once per turn, so that a batch needs
  /// as few writes as can be.
  void spin() { spin_ = static_cast<std::uint32_t>(context_.random_below(UINT32_MAX)); }
  result<route> explain(std::string_view key, std::optional<read_policy> policy);

  // For procedures.

  /// Makes one live again, to be resumed after `delay`.
  void pause(detail::call& procedure, duration delay);
  /// The error for keys that no one node holds.
  std::optional<error> why_apart(std::span<const std::string_view> keys) const;
  void request_refresh() { refresh_.request(); }
  context& shared() const noexcept { return context_; }
  routing_table& table() const noexcept { return table_; }

  // Setbacks: dispatcher_retries.cpp. The first four are as in node_host.

  void on_answer(detail::call& call, node& from, resp::view reply) {
    if (reply.is_error()) return on_error_reply(call, from, reply.text());
    succeed(call, from, reply);
  }
  void on_lost(detail::call& call, node& from, const error& cause);
  void on_returned(detail::call& call, const error& cause);
  void on_late(detail::call& call, node& at);
  /// Moves the reads of a sick node elsewhere, and releases the threads that it may not hold.
  void evacuate(node& sick);
  /// Looks again at the calls that waited for a map, or that a new map shows a way out for.
  void on_refreshed();

  // The way out: dispatcher_endings.cpp.

  /// Ends or resumes the calls whose time has come.
  void expire();
  void cancel(std::span<const std::uint64_t> sorted_tickets);
  void close_all();  ///< Ends every call with `errc::closed`.
  void abandon_all();
  /// Takes a live call out without completing it.
  void withdraw(detail::call& call);

  std::size_t live_calls() const noexcept { return live_calls_; }
  time_point next_deadline() const noexcept { return timers_.next_due(); }
  std::optional<duration> hedge_after() const noexcept { return hedge_delay_.get(); }

private:
  bool begin(detail::call& call);
  bool hand_to_catalog(detail::call& call);
  bool place_on_ring(detail::call& call);
  void send_on(detail::call& call);
  node* choose_for_key(detail::call& call);
  node& choose_without_key(const detail::request& command) const;
  void send_unusual(detail::call& call);
  void send_to(detail::call& call, node& target);
  void do_without_connection(detail::call& call, node& target);
  bool admit(detail::call& call, node& target);
  void hold_new(detail::call& call);
  void wait_for_map(detail::call& call);
  error no_owner(hash_slot slot) const;
  node* healthy_alternative(const detail::call& call, const node& avoid) const;
  std::size_t seat_limit() const;
  bulkhead& limits_of(const detail::call& call) noexcept {
    return call.progress.node != nullptr ? call.progress.node->limits() : unrouted_limits_;
  }
  void place(detail::call& call, node* where) noexcept;

  void on_error_reply(detail::call& call, node& from, std::string_view text);
  void on_redirect(detail::call& call, node& from, std::string_view text);
  void try_again(detail::call& call, node& from, setback cause, const error& failure);
  bool still_under_way(detail::call& call);
  void requeue(detail::call& call, duration delay);
  void send_source(detail::call& call, node& from);
  void step_aside(detail::call& call);
  void take_from(detail::call& call, const node& source);
  void release_thread(detail::call& call, node& sick);
  void leave_deposed(node& sick);

  void succeed(detail::call& call, node& from, resp::view reply);
  void fail(detail::call& call, const error& failure);
  void fail(detail::call& call, errc code, std::string_view cause);
  void time_out(detail::call& call);
  void record(const detail::call& call, outcome ending);
  std::vector<detail::call*> live();

  context& context_;
  routing_table& table_;
  slot_gates& gates_;
  refresh_schedule& refresh_;
  command_catalog catalog_{context_, *this};
  timer_queue timers_;
  retry_budget budget_;
  hedge_delay hedge_delay_;
  detail::call_list unrouted_;
  node_counters unrouted_gauges_;
  bulkhead unrouted_limits_;
  std::vector<std::string_view> keys_;  // place_on_ring's, kept for its memory.
  std::uint64_t next_sequence_ = 0;
  std::size_t live_calls_ = 0;  // The client's own are not counted.
  std::uint32_t spin_ = 0;
};

}  // namespace slotwise::core
