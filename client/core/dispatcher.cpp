// A call's way in: its deadline, its gate, its node, and that node's bulkhead.
#include "core/dispatcher.hpp"

#include <algorithm>

#include <slotwise/detail/procedure.hpp>

#include "core/broadcast.hpp"
#include "core/lease.hpp"

namespace slotwise::core {
namespace {

constexpr duration longest_timeout = std::chrono::hours(24 * 365);
constexpr std::string_view zone_needed = "read=zone needs the client's zone: add zone=NAME";

constexpr std::string_view different_slots =
    "the keys lie in different slots: give them one hash tag, as in {user:1}:name, or use a batch";
constexpr std::string_view different_servers =
    "the keys lie on different servers: give them one hash tag (see the option ketama_hash_tag), "
    "or use a batch";

std::string queue_full(const options& settings) {
  return "the queue is at max_queue_bytes (" + std::to_string(settings.max_queue_bytes) + ")";
}

}  // namespace

dispatcher::dispatcher(context& shared, routing_table& table, slot_gates& gates,
                       refresh_schedule& refresh)
    : context_(shared),
      table_(table),
      gates_(gates),
      refresh_(refresh),
      budget_(shared.settings.retry_budget, shared.settings.retry_reserve),
      hedge_delay_(shared.settings.hedge_min_delay),
      unrouted_limits_(shared.settings, unrouted_gauges_) {}

// Makes the call live. Returns false if that was already its end.
bool dispatcher::begin(detail::call& call) {
  detail::call_progress& progress = call.progress;
  const auto* rare = call.command->rare();
  const duration timeout = call.overrides.timeout == detail::call_options::unset
                               ? duration(context_.settings.timeout)
                               : std::clamp(call.overrides.timeout, duration(0), longest_timeout);
  progress.sequence = next_sequence_++;
  progress.started = context_.now();
  progress.deadline = progress.started + timeout;
  if (rare != nullptr) {
    progress.involved = progress.involved || rare->queued > 0 || rare->script;
    progress.dedicated = progress.dedicated || rare->subscribes;
    if (const auto wait = rare->blocks_for) {
      progress.dedicated = true;
      progress.deadline = wait->count() == 0 ? never : progress.deadline + *wait;
    }
  }
  timers_.set(call, progress.deadline);
  if (!progress.internal) {
    ++live_calls_;
    budget_.count_call(context_.now());
  }
  if (rare == nullptr) return true;
  if (rare->problem.empty()) return !rare->unlisted || !hand_to_catalog(call);
  fail(call, errc::invalid_command, rare->problem);
  return false;
}

// Returns true if another call has taken its place. One that is tied to a connection cannot move.
bool dispatcher::hand_to_catalog(detail::call& call) {
  const detail::call_progress& progress = call.progress;
  if (progress.pinned || progress.lease != nullptr || progress.redirect != nullptr) return false;
  auto corrected = catalog_.correct(*call.command);
  if (!corrected) return false;
  withdraw(call);
  catalog_.substitute(call, std::move(*corrected));
  return true;
}

void dispatcher::start(detail::call& call) {
  if (!begin(call)) return;
  if (context_.ring && !place_on_ring(call)) [[unlikely]]
    return;
  detail::call_progress& progress = call.progress;
  const detail::request& command = *call.command;
  const auto* rare = command.rare();
  progress.pinned = rare != nullptr && rare->node;
  if (!command.has_key() || progress.pinned ||
      (rare != nullptr && (rare->blocks_for || rare->subscribes))) {
    return send_on(call);
  }

  if (command.is(proto::flag::readonly)) {
    progress.policy = call.overrides.read.value_or(context_.settings.read);
  }
  if (progress.policy == read_policy::zone && context_.settings.zone.empty()) {
    return fail(call, errc::invalid_command, zone_needed);
  }
  progress.ordered = progress.policy == read_policy::primary;
  // A leased call takes another connection than those before it, and so lets them finish first.
  if (progress.ordered && (progress.dedicated || !gates_.try_pass(call))) return hold_new(call);
  send_on(call);
}

// Returns false if that was the call's end.
bool dispatcher::place_on_ring(detail::call& call) {
  call.command->keys(keys_);
  if (keys_.empty()) return true;
  call.slot = context_.slot_of(keys_.front());
  if (context_.ring->share_a_server(keys_)) return true;
  fail(call, errc::cross_slot, different_servers);
  return false;
}

std::optional<error> dispatcher::why_apart(std::span<const std::string_view> keys) const {
  if (context_.ring && !context_.ring->share_a_server(keys)) {
    return error(errc::cross_slot, different_servers);
  }
  const auto elsewhere = [first = slot_of(keys.front())](auto key) {
    return slot_of(key) != first;
  };
  if (table_.snapshot()->clustered() && std::ranges::any_of(keys, elsewhere)) {
    return error(errc::cross_slot, different_slots);
  }
  return std::nullopt;
}

void dispatcher::pause(detail::call& procedure, duration delay) {
  procedure.progress.backing_off = true;
  timers_.set(procedure, std::min(context_.now() + delay, procedure.progress.deadline));
  ++live_calls_;
  context_.want_turn();
}

void dispatcher::start_on(detail::call& call, node& target) {
  call.progress.pinned = true;
  if (begin(call)) send_to(call, target);
}

void dispatcher::release_gates() {
  while (gates_.has_work()) {
    detail::call_list passed;
    gates_.release(passed);
    while (detail::call* call = passed.pop_front()) send_on(*call);
  }
}

void dispatcher::send_on(detail::call& call) {
  if (node* const target = call.progress.redirect) {
    place(call, target);
    aim(call, nullptr);
    return send_to(call, *target);
  }
  if (call.command->rare() != nullptr || !call.command->has_key()) return send_unusual(call);
  if (node* const target = choose_for_key(call)) return send_to(call, *target);
  wait_for_map(call);
}

node* dispatcher::choose_for_key(detail::call& call) {
  const copy_list copies = table_.copies(call.slot);
  if (copies.empty()) return nullptr;
  const read_policy policy = call.progress.policy;
  if (policy == read_policy::primary) return copies.front();
  scout(copies, policy);
  return choose_copy(copies, policy, spin_);
}

void dispatcher::send_unusual(detail::call& call) {
  if (table_.empty()) return wait_for_map(call);
  const detail::request& command = *call.command;
  const auto* rare = command.rare();
  const topology& map = *table_.snapshot();
  if (rare != nullptr && rare->cross_slot && map.clustered()) {
    return fail(call, errc::cross_slot, different_slots);
  }
  if (rare != nullptr && rare->procedure) {
    withdraw(call);
    return static_cast<detail::procedure&>(call).resume(*this);
  }
  if (rare != nullptr && rare->unlisted) {
    // Asked on the same connection, the answer is in before the call ends.
    const copy_list copies = table_.copies(call.slot);
    catalog_.learn(command,
                   command.has_key() && !copies.empty() ? *copies.front() : *table_.any_primary());
  }
  if (rare != nullptr && rare->node) {
    if (node* const named = table_.find(*rare->node)) return send_to(call, *named);
    return fail(call, error(errc::invalid_command, "no such node is in the topology",
                            rare->node->to_string()));
  }
  if (command.has_key()) {
    node* const target = choose_for_key(call);
    return target != nullptr ? send_to(call, *target) : wait_for_map(call);
  }
  if (map.shards().size() > 1 && command.is(proto::flag::node_cursor)) {
    return fail(
        call, errc::invalid_command,
        "a cursor belongs to one node: use cmd::scan, or name the node with .on(address), or "
        "--node in slotwise cli");
  }
  const bool everywhere = command.is(proto::flag::all_replicas) && table_.members().size() > 1;
  if (everywhere || (map.shards().size() > 1 && command.is(proto::flag::all_primaries))) {
    call.overrides.timeout = call.progress.deadline - context_.now();
    withdraw(call);
    return broadcast(call, everywhere ? table_.members() : table_.primaries(), *this);
  }
  send_to(call, choose_without_key(command));
}

// Independent servers pass nothing on, so all clients must publish and subscribe at the same one.
node& dispatcher::choose_without_key(const detail::request& command) const {
  const bool anywhere = command.is(proto::flag::harmless) && command.rare() == nullptr;
  return context_.ring && !anywhere ? *table_.copies(context_.slot_of({})).front()
                                    : *table_.any_primary();
}

void dispatcher::send_to(detail::call& call, node& target) {
  if (admit(call, target) && !target.enqueue(call)) do_without_connection(call, target);
}

// A lease is short, so one is worth waiting for. A blocking command may hold its own for ever.
void dispatcher::do_without_connection(detail::call& call, node& target) {
  lease* const holder = call.progress.lease;
  if (holder == nullptr || context_.settings.max_dedicated_connections == 0) {
    return fail(call, errc::overloaded,
                "all max_dedicated_connections (" +
                    std::to_string(context_.settings.max_dedicated_connections) + ") are in use");
  }
  if (holder->find(target) != nullptr) {
    return fail(call, errc::connection_lost,
                "the connection that carried the commands before it has ended");
  }
  step_aside(call);
  target.await_connection(call);
}

// Passes the call through the node's breaker and limits, or ends it.
bool dispatcher::admit(detail::call& call, node& target) {
  place(call, &target);
  if (!call.progress.internal) target.keep();
  if (!target.healthy()) {
    if (const auto refusal = target.refusal(call.progress.deadline - call.progress.started)) {
      refresh_.request();
      fail(call, *refusal);
      return false;
    }
    if (call.parked_thread != nullptr && !target.limits().take_seat(call, seat_limit())) {
      release_thread(call, target);
      return false;
    }
  }
  if (!target.limits().can_queue(call)) {
    fail(call, errc::overloaded, queue_full(context_.settings));
    return false;
  }
  target.limits().enqueue(call);
  return true;
}

// What waits behind a gate is charged to the slot's owner, like what waits in its queue.
void dispatcher::hold_new(detail::call& call) {
  const copy_list copies = table_.copies(call.slot);
  if (copies.empty()) return fail(call, no_owner(call.slot));
  if (admit(call, *copies.front())) gates_.hold(call);
}

void dispatcher::wait_for_map(detail::call& call) {
  place(call, nullptr);
  refresh_.request();
  if (!refresh_.imminent()) return fail(call, no_owner(call.slot));
  if (!unrouted_limits_.can_queue(call)) {
    return fail(call, errc::overloaded,
                "no slot map has come yet, and " + queue_full(context_.settings));
  }
  unrouted_limits_.enqueue(call);
  unrouted_.push_back(call);
}

error dispatcher::no_owner(hash_slot slot) const {
  if (!table_.empty()) {
    return {errc::no_owner, "no node serves slot " + std::to_string(to_index(slot))};
  }
  return refresh_.failure().value_or(error(errc::no_owner, "no seed has given a slot map yet"));
}

node* dispatcher::healthy_alternative(const detail::call& call, const node& avoid) const {
  if (call.progress.policy == read_policy::primary) return nullptr;
  const copy_list copies = table_.copies(call.slot);
  node* const other = choose_copy(copies, call.progress.policy, spin_, &avoid);
  return other != nullptr && other->healthy() ? other : nullptr;
}

std::size_t dispatcher::seat_limit() const {
  const auto threads = static_cast<double>(context_.outside.calling_threads());
  return std::max<std::size_t>(1,
                               static_cast<std::size_t>(threads * context_.settings.thread_share));
}

// Moves the call's accounts from where it was to `where`, which may be null.
void dispatcher::place(detail::call& call, node* where) noexcept {
  node*& present = call.progress.node;
  if (present == where) return;
  limits_of(call).dequeue(call);
  limits_of(call).leave_seat(call);
  if (where != nullptr) where->retain();
  if (present != nullptr) present->release();
  present = where;
}

void dispatcher::aim(detail::call& call, node* target) noexcept {
  if (target != nullptr) target->retain();
  if (call.progress.redirect != nullptr) call.progress.redirect->release();
  call.progress.redirect = target;
}

result<route> dispatcher::explain(std::string_view key, std::optional<read_policy> policy) {
  const read_policy rule = policy.value_or(context_.settings.read);
  if (rule == read_policy::zone && context_.settings.zone.empty()) {
    return error(errc::invalid_command, zone_needed);
  }
  const hash_slot slot = context_.slot_of(key);
  const copy_list copies = table_.copies(slot);
  if (copies.empty()) return no_owner(slot);
  const node& chosen = *choose_copy(copies, rule, spin_);
  std::string reason = explain_choice(copies, rule, chosen);
  if (!chosen.healthy()) reason += "; it is " + std::string(chosen.breaker().describe());
  return route{slot,           chosen.info().endpoint, chosen.role(), chosen.info().zone,
               chosen.state(), std::move(reason)};
}

}  // namespace slotwise::core
