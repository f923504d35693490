// A call's way out. Each ending first withdraws the call from everywhere, and then completes it.
#include <algorithm>

#include "core/dispatcher.hpp"

namespace slotwise::core {
namespace {

outcome outcome_of(const error& failure) {
  if (failure.delivery() == delivery::rejected) return outcome::server_error;
  switch (failure.kind()) {
    case errc::timeout: return outcome::timeout;
    case errc::overloaded:
    case errc::unavailable:
    case errc::auth_failed:
    case errc::tls_failed: return outcome::refused;
    case errc::cancelled:
    case errc::closed: return outcome::cancelled;
    default: return outcome::failed;
  }
}

std::string_view whereabouts(const detail::call_progress& progress) {
  if (progress.in_flight()) return "waiting for the reply";
  if (progress.node == nullptr) {
    return progress.backing_off ? "between two of its steps" : "waiting for a slot map";
  }
  if (progress.lease != nullptr && !progress.held &&
      progress.node->has_calls_awaiting_connection()) {
    return "waiting for a connection within max_dedicated_connections";
  }
  if (progress.held) return "waiting for earlier commands on its slot";
  return progress.node->connected() ? "waiting in the queue" : "waiting for a connection";
}

}  // namespace

void dispatcher::withdraw(detail::call& call) {
  detail::call_progress& progress = call.progress;
  timers_.cancel(call);
  call.unlist();
  gates_.leave(call);
  for (auto& attempt : progress.attempts) {
    if (attempt.on != nullptr) std::exchange(attempt.on, nullptr)->forget(attempt.position);
  }
  limits_of(call).dequeue(call);
  place(call, nullptr);
  aim(call, nullptr);
  if (!progress.internal) --live_calls_;
  if (gates_.has_work()) context_.want_turn();
}

void dispatcher::record(const detail::call& call, outcome ending) {
  const detail::call_progress& progress = call.progress;
  if (progress.internal) return;
  if (progress.node == nullptr) return context_.counters.unrouted.add();
  node_counters& counters = progress.node->counters();
  counters.requests[static_cast<std::size_t>(ending)].add();
  if (ending <= outcome::timeout) counters.add_latency(context_.now() - progress.started);
}

void dispatcher::succeed(detail::call& call, node& from, resp::view reply) {
  place(call, &from);
  record(call, outcome::ok);
  if (context_.settings.hedge && call.progress.policy != read_policy::primary) {
    hedge_delay_.add_sample(context_.now() - call.progress.started);
  }
  withdraw(call);
  call.on_reply(reply, from.name());
}

void dispatcher::fail(detail::call& call, const error& failure) {
  const bool in_doubt = call.progress.may_have_run || call.progress.in_flight();
  // A copy first: `failure` may belong to the call.
  error final = in_doubt ? error(failure.kind(), failure.cause(), failure.node(), delivery::unknown)
                         : failure;
  record(call, outcome_of(failure));
  withdraw(call);
  call.on_error(std::move(final));
}

void dispatcher::fail(detail::call& call, errc code, std::string_view cause) {
  const node* const where = call.progress.node;
  fail(call, error(code, cause, where != nullptr ? std::string_view(where->name()) : ""));
}

void dispatcher::time_out(detail::call& call) {
  const detail::call_progress& progress = call.progress;
  std::string cause = "timed out after " + format_duration(progress.deadline - progress.started) +
                      ", " + std::string(whereabouts(progress));
  const auto& earlier =
      progress.node != nullptr || progress.backing_off ? progress.last_failure : refresh_.failure();
  if (earlier && earlier->kind() == errc::redirect_loop && progress.redirects <= 2) {
    cause += ", after a redirect from " + earlier->node();
  } else if (earlier) {
    cause += "; before that, " + earlier->message();
  }
  fail(call, errc::timeout, cause);
}

void dispatcher::expire() {
  while (detail::timer* due = timers_.pop_due(context_.now())) {
    auto& call = static_cast<detail::call&>(*due);
    if (!call.progress.backing_off || call.progress.deadline <= context_.now()) {
      time_out(call);
      continue;
    }
    call.progress.backing_off = false;
    timers_.set(call, call.progress.deadline);
    if (call.progress.held) {
      gates_.stir(call.slot);
    } else {
      send_on(call);
    }
  }
}

// In the order in which they began, which is the order in which callers expect to hear of them.
std::vector<detail::call*> dispatcher::live() {
  std::vector<detail::call*> calls;
  for (detail::timer* each : timers_.all()) calls.push_back(static_cast<detail::call*>(each));
  std::ranges::sort(calls, {}, [](const detail::call* call) { return call->progress.sequence; });
  return calls;
}

// Both of these look again, since a procedure becomes live when its last step has ended.
void dispatcher::cancel(std::span<const std::uint64_t> sorted_tickets) {
  for (bool found = true; std::exchange(found, false);) {
    for (detail::timer* each : timers_.all()) {
      auto& call = static_cast<detail::call&>(*each);
      if (!std::ranges::binary_search(sorted_tickets, call.ticket)) continue;
      found = true;
      fail(call, errc::cancelled, "the call was cancelled");
    }
  }
}

void dispatcher::close_all() {
  const error closed = detail::client_closed();
  for (auto calls = live(); !calls.empty(); calls = live()) {
    for (detail::call* call : calls) fail(*call, closed.kind(), closed.cause());
  }
}

void dispatcher::abandon_all() {
  for (detail::call* call : live()) {
    withdraw(*call);
    call->on_abandon();
  }
}

}  // namespace slotwise::core
