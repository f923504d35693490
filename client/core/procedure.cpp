// Running a procedure's rounds.
#include <slotwise/detail/procedure.hpp>

#include <algorithm>

#include <slotwise/each_node.hpp>

#include "core/dispatcher.hpp"
#include "core/lease.hpp"

namespace slotwise::detail {

procedure::procedure(job& owner, const proto::command_info* known_as, const call_options& chosen)
    : owner_(owner), stand_in_(request::of_procedure(known_as)) {
  prepare(stand_in_, chosen);
  owner.add(*this);
}

procedure::~procedure() = default;

void procedure::resume(core::dispatcher& path) noexcept {
  const bool first = std::exchange(path_, &path) == nullptr;
  if (first || round_.calls.empty()) {
    const verdict next = advance();
    if (!next) return finish(false);
    if (next != at_once || round_.calls.empty()) return path.pause(*this, *next);
  }
  start_round();
}

// The last step may end the procedure, and so destroy it, before this returns.
void procedure::start_round() noexcept {
  core::dispatcher& way = path();
  const auto left = progress.deadline - way.shared().now();
  call_list steps;
  steps.splice(round_.calls);
  for (call& each : steps) {
    auto& timeout = each.overrides.timeout;
    timeout = timeout == call_options::unset ? left : std::min(timeout, left);
    each.overrides.read = read_policy::primary;
    each.overrides.cache_ms = 0;
    each.ticket = ticket;
    each.parked_thread = parked_thread;
    if (watch != nullptr) watch->on_step(each);
  }
  way.shared().want_turn();
  while (call* next = steps.pop_front()) {
    core::node* const target = next->progress.redirect;
    target != nullptr ? way.start_on(*next, *target) : way.start(*next);
  }
}

// The next round begins in a later turn: this one ends deep inside the core.
void procedure::end_round(bool abandoned) noexcept {
  if (abandoned) return on_abandon();
  const verdict next = advance();
  next ? path().pause(*this, *next) : finish(false);
}

void procedure::on_error(error failure) noexcept {
  give_up(failure);
  finish(false);
}

void procedure::on_abandon() noexcept {
  fail_all(client_closed(delivery::unknown));
  finish(true);
}

void procedure::finish(bool abandoned) noexcept {
  while (call* unsent = round_.calls.pop_front()) {
    if (unsent->progress.redirect != nullptr) unsent->progress.redirect->release();
  }
  release();
  owner_.finish_one(abandoned);
}

void procedure::bind(call& step, core::node& target) noexcept {
  target.retain();
  step.progress.redirect = &target;
}

bool procedure::has_time_for(std::chrono::nanoseconds delay) const noexcept {
  return path().shared().now() + delay < progress.deadline;
}

core::lease& procedure::lease_round(bool watches) {
  if (!lease_) lease_ = std::make_unique<core::lease>(watches);
  for (call& each : round_.calls) lease_->enrol(each);
  return *lease_;
}

void procedure::release() noexcept { lease_.reset(); }

std::vector<chosen_node> choose_nodes(core::dispatcher& path, bool replicas_too) {
  std::vector<chosen_node> chosen;
  for (core::node* each : replicas_too ? path.table().members() : path.table().primaries()) {
    chosen.push_back({each, each->info().endpoint, each->role()});
  }
  return chosen;
}

}  // namespace slotwise::detail
