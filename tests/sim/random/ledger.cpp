// The promises that the client makes about each call, as checks.
#include "sim/random/ledger.hpp"

#include <algorithm>
#include <map>

namespace slotwise::sim {
namespace {

std::string name_of(std::uint64_t call) { return '#' + std::to_string(call); }

std::optional<std::uint64_t> number_in(const reply& value) {
  if (value.kind() == reply::type::integer) return value.integer();
  return call_number(value.text());
}

}  // namespace

void ledger::begin(promise terms, duration stalled) {
  const time_point due = world_.now() - stalled + terms.timeout;
  entries_.push_back({.number = next_number(), .terms = std::move(terms), .due = due});
  ++unfinished_;
}

void ledger::arrive(const arrival& seen) {
  entry& call = entries_.at(seen.call);
  world_.note(name_of(seen.call) + " at server " + std::to_string(seen.server) + ", connection " +
              std::to_string(seen.connection) + ": " +
              (seen.refusal.empty() ? "runs" : seen.refusal));
  if (!seen.refusal.empty()) return call.refusals.push_back(seen);
  if (call.terms.needs_primary && seen.on_replica) blame(call, "ran on a replica");
  if (call.terms.at_most_once && call.first_run) blame(call, "ran twice");
  if (call.first_run) return;
  call.first_run = seen;
  call.first_run_order = ++runs_;
}

void ledger::end(std::uint64_t number, const result<reply>& outcome, duration stalled) {
  entry& call = entries_.at(number);
  world_.note(name_of(number) + " ends: " +
              (outcome ? "ok"
                       : std::string(to_string(outcome.error().delivery())) + ", " +
                             outcome.error().message()));
  --unfinished_;
  call.outcome = outcome;
  if (world_.now() - stalled > call.due) blame(call, "ended after its deadline");
  if (outcome) check_reply(call, *outcome);
}

void ledger::check_reply(const entry& call, const reply& value) {
  const auto is_own = [&](const reply& part) { return number_in(part) == call.number; };
  const auto& parts = value.elements();
  if (!call.first_run) blame(call, "succeeded without having run");
  if (parts.empty() ? !is_own(value) : !std::ranges::all_of(parts, is_own)) {
    blame(call, "got another's reply");
  }
}

void ledger::audit() {
  std::map<std::string_view, std::vector<const entry*>> by_key;
  for (const entry& call : entries_) {
    if (!call.outcome) return blame(call, "never ended");
    if (!*call.outcome) audit_delivery(call);
    if (call.terms.ordered && call.first_run) by_key[call.terms.key].push_back(&call);
  }
  for (const auto& [key, calls] : by_key) audit_order(calls);
}

void ledger::audit_delivery(const entry& call) {
  const delivery claim = call.outcome->error().delivery();
  if (claim == delivery::unknown) return;
  if (call.first_run) blame(call, "ran, but was reported as " + std::string(to_string(claim)));
  if (claim == delivery::rejected && call.refusals.empty() && !call.terms.has_unnumbered_steps) {
    blame(call, "was reported as rejected, but no server refused it");
  }
}

// `calls` have run, have one key, and are in the order in which they were submitted.
void ledger::audit_order(const std::vector<const entry*>& calls) {
  std::multimap<std::uint64_t, const entry*> succeeded;  // One of unknown outcome may land late.
  for (const entry* later : calls) {
    for (auto at = succeeded.upper_bound(later->first_run_order); at != succeeded.end(); ++at) {
      if (may_overtake(*later, *at->second)) continue;
      return blame(*later, "overtook " + name_of(at->second->number) + " on " + later->terms.key);
    }
    if (*later->outcome) succeeded.emplace(later->first_run_order, later);
  }
}

bool ledger::may_overtake(const entry& later, const entry& earlier) {
  return std::ranges::any_of(earlier.refusals, [&](const arrival& refused) {
    return refused.refusal.starts_with("TRYAGAIN") ||
           refused.connection == later.first_run->connection;
  });
}

void ledger::blame(const entry& call, const std::string& what) {
  world_.violate("call " + name_of(call.number) + ' ' + what);
}

}  // namespace slotwise::sim
