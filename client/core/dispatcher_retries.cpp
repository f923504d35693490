// Giving a call another attempt: after a redirect, a refusal or a loss, or because it is late.
#include <algorithm>

#include <slotwise/proto/topology_reply.hpp>

#include "core/dispatcher.hpp"
#include "core/lease.hpp"

namespace slotwise::core {
namespace {

bool is_repeatable(const detail::call& call) {
  return call.command->is(proto::flag::readonly | proto::flag::harmless);
}

errc code_of_refusal(setback cause, std::string_view text) {
  if (cause == setback::logged_out) return errc::auth_failed;
  return text.ends_with("Hash slot not served") ? errc::no_owner : errc::unavailable;
}

// These may go on for seconds, unlike a redirect or a migration's TRYAGAIN.
bool may_last(setback cause) {
  return cause != setback::moved && cause != setback::ask && cause != setback::try_again;
}

}  // namespace

void dispatcher::on_error_reply(detail::call& call, node& from, std::string_view text) {
  detail::call_progress& progress = call.progress;
  if (progress.lease != nullptr) progress.lease->on_refused(from);
  const auto cause = classify(text, call.command->runs_script());
  if (cause == setback::no_script && call.command->rare() != nullptr &&
      call.command->rare()->script && !progress.with_source) {
    return send_source(call, from);
  }
  if (!cause || cause == setback::no_script || progress.pinned) {
    place(call, &from);
    return fail(call, error(errc::server_error, text, from.name(), delivery::rejected));
  }
  if (cause == setback::moved || cause == setback::ask) return on_redirect(call, from, text);
  if (cause == setback::logged_out) from.redial();
  if (cause == setback::cluster_down || cause == setback::read_only) refresh_.request();
  if (cause == setback::try_again) step_aside(call);  // The migration may take long.
  try_again(call, from, *cause,
            error(code_of_refusal(*cause, text), text, from.name(), delivery::rejected));
}

// Not a retry: it costs no budget, and a call that names its node gets it too.
void dispatcher::send_source(detail::call& call, node& from) {
  if (still_under_way(call)) return;
  call.progress.with_source = true;
  place(call, &from);
  if (call.progress.pinned) aim(call, &from);
  requeue(call, {});
}

// Gives up the call's place in its slot's order, so that the others need not wait with it.
void dispatcher::step_aside(detail::call& call) {
  gates_.leave(call);
  call.progress.ordered = false;
  context_.want_turn();
}

void dispatcher::on_redirect(detail::call& call, node& from, std::string_view text) {
  const auto failure = [&](errc code, const std::string& preface) {
    return error(code, preface + std::string(text), from.name(), delivery::rejected);
  };
  const auto redirect = proto::parse_redirect(text, from.info().endpoint.host);
  if (!redirect || context_.ring) {  // A server's slots are not the ring's.
    place(call, &from);
    return fail(call, failure(errc::server_error, {}));
  }
  (redirect->ask ? context_.counters.asked : context_.counters.moved).add();
  node* const target = redirect->target ? table_.find_or_add(*redirect->target) : nullptr;
  if (!redirect->ask || target == nullptr) refresh_.request();
  if (target == nullptr) {
    return try_again(call, from, setback::cluster_down,
                     failure(errc::no_owner, "redirected to a node without an address: "));
  }
  // One name may stand for changing servers, and our connection may still lead to the old one.
  if (target == &from) from.redial();
  if (!redirect->ask) table_.patch(redirect->slot, *target, from);
  if (still_under_way(call)) return;

  // After a MOVED the table leads an ordered call there, and stays right if the slot moves again.
  const bool by_table = !redirect->ask && call.progress.ordered && redirect->slot == call.slot;
  aim(call, by_table ? nullptr : target);
  call.progress.asking = redirect->ask;
  try_again(call, from, redirect->ask ? setback::ask : setback::moved,
            failure(errc::redirect_loop, "redirected again and again; last by "));
}

void dispatcher::on_lost(detail::call& call, node& from, const error& cause) {
  call.progress.may_have_run = true;
  try_again(call, from, setback::lost, cause);
}

void dispatcher::on_returned(detail::call& call, const error& cause) {
  if (still_under_way(call)) return;
  if (call.progress.pinned) return fail(call, cause);
  call.progress.asking = false;
  call.progress.last_failure = cause;
  if (call.progress.lease != nullptr) step_aside(call);  // Only its own connection has failed.
  requeue(call, {});
}

// When one half of a hedged call fails, the other carries on alone.
bool dispatcher::still_under_way(detail::call& call) {
  if (call.listed()) return true;
  for (const auto& attempt : call.progress.attempts) {
    if (attempt.on == nullptr) continue;
    place(call, &attempt.on->owner());
    return true;
  }
  return false;
}

void dispatcher::try_again(detail::call& call, node& from, setback cause, const error& failure) {
  if (still_under_way(call)) return;
  detail::call_progress& progress = call.progress;
  place(call, &from);
  node* const other = healthy_alternative(call, from);
  const auto plan = plan_retry({.cause = cause,
                                .repeatable = is_repeatable(call),
                                .pinned = progress.pinned,
                                .other_copy = other != nullptr,
                                .redirects = progress.redirects,
                                .retries = progress.retries,
                                .remaining = progress.deadline - context_.now(),
                                .chance = context_.random()});
  if (!plan) return fail(call, failure);
  if (plan->delay > duration(0) && may_last(cause) && call.parked_thread != nullptr &&
      !from.limits().take_seat(call, seat_limit())) {
    return fail(call, failure);
  }
  if (plan->needs_budget && !budget_.spend_on_retry(context_.now())) {
    context_.counters.retries_denied.add();
    return fail(call, failure);
  }

  if (cause == setback::moved || cause == setback::ask) {
    ++progress.redirects;
  } else {
    ++progress.retries;
    context_.counters.retries.add();
    if (plan->delay == duration(0)) aim(call, other);
  }
  progress.last_failure = failure;
  requeue(call, plan->delay);
}

void dispatcher::requeue(detail::call& call, duration delay) {
  detail::call_progress& progress = call.progress;
  limits_of(call).enqueue(call);
  context_.want_turn();
  if (delay > duration(0)) {
    progress.backing_off = true;
    timers_.set(call, context_.now() + delay);
  }
  if (progress.ordered) {
    gates_.hold(call);
  } else if (!progress.backing_off) {
    send_on(call);
  }
}

void dispatcher::on_late(detail::call& call, node& at) {
  if (call.progress.hedged || call.listed()) return;
  node* const other = healthy_alternative(call, at);
  if (other == nullptr || !other->limits().can_queue(call)) return;
  if (!budget_.spend_on_hedge(context_.now())) return;
  call.progress.hedged = true;
  context_.counters.hedges.add();
  send_to(call, *other);
}

// Gives up on whatever part of the call is at `source`.
void dispatcher::take_from(detail::call& call, const node& source) {
  if (call.progress.node == &source) call.unlist();
  call.progress.asking = false;
  for (auto& attempt : call.progress.attempts) {
    if (attempt.on == nullptr || &attempt.on->owner() != &source) continue;
    std::exchange(attempt.on, nullptr)->forget(attempt.position);
    call.progress.may_have_run = true;
  }
}

void dispatcher::evacuate(node& sick) {
  std::vector<detail::call*> parked;
  for (detail::call* call : sick.calls()) {
    if (node* const other = healthy_alternative(*call, sick)) {
      take_from(*call, sick);
      if (still_under_way(*call)) continue;
      context_.counters.rerouted_reads.add();
      send_to(*call, *other);
    } else if (call->parked_thread != nullptr && call->progress.node == &sick) {
      parked.push_back(call);
    }
  }
  // A thread that waits for a write's outcome stays, since nothing else can tell it that.
  for (detail::call* call : parked) {
    if (call->progress.in_flight() && !is_repeatable(*call))
      sick.limits().take_seat(*call, SIZE_MAX);
  }
  for (detail::call* call : parked) {
    if (!sick.limits().take_seat(*call, seat_limit())) release_thread(*call, sick);
  }
}

void dispatcher::release_thread(detail::call& call, node& sick) {
  fail(call, errc::overloaded,
       "the node is " + std::string(sick.breaker().describe()) +
           ", and already holds its share of the calling threads");
}

void dispatcher::on_refreshed() {
  detail::call_list waited;
  waited.splice(unrouted_);
  while (detail::call* call = waited.pop_front()) send_on(*call);
  for (node* each : table_.all_nodes()) {
    if (!each->healthy()) leave_deposed(*each);
  }
}

// A healthy node that has lost a slot says so with MOVED. A sick one may never.
void dispatcher::leave_deposed(node& sick) {
  const bool given_up = sick.overdue();
  for (detail::call* call : sick.all_calls()) {
    detail::call_progress& progress = call->progress;
    if (!call->command->has_key() || progress.pinned) continue;
    const copy_list copies = table_.copies(call->slot);
    const copy_list allowed = progress.policy == read_policy::primary
                                  ? copies.first(std::min<std::size_t>(copies.size(), 1))
                                  : copies;
    if (allowed.empty() || std::ranges::count(allowed, &sick) > 0) continue;

    if (!progress.in_flight() || (given_up && is_repeatable(*call))) {
      take_from(*call, sick);
      if (!still_under_way(*call)) requeue(*call, {});
    } else if (given_up) {
      // The slot's later calls go ahead, so this write can no longer be vouched for.
      fail(*call, errc::connection_lost, "the node is silent, and its slot has moved elsewhere");
    }
  }
}

}  // namespace slotwise::core
