// The turn, and the engine's life from connecting to closing.
#include "core/engine.hpp"

#include <algorithm>

namespace slotwise::core {
namespace {

// Waiters may add further waiters.
void tell_all(std::vector<detail::milestone*>& waiters, const result<void>& outcome) {
  for (detail::milestone* waiter : std::exchange(waiters, {})) waiter->on_reached(outcome);
}

}  // namespace

engine::engine(options settings, environment& outside, engine_counters& counters,
               std::uint64_t seed, refreshes source)
    : context_(std::move(settings), outside, counters, seed),
      schedule_(context_, source == refreshes::delegated, [this] { begin_refresh(); }),
      table_(context_, *this, gates_),
      dispatcher_(context_, table_, gates_, schedule_),
      published_(table_.snapshot()),
      source_(source) {
  if (const auto checked = context_.settings.validate(); !checked) {
    invalid_ = checked.error();
  } else if (context_.settings.sharding == sharding_scheme::ketama) {
    const auto ring = ketama_ring::make(context_.settings);
    if (!ring) invalid_ = ring.error();
    context_.ring = ring.value_or(nullptr);
  }
  if (invalid_) subscriptions_.end(*invalid_);
}

engine::~engine() { abandon(); }

void engine::submit(detail::call_list& calls) {
  (close_by_ == never && !invalid_ ? submitted_ : turned_away_).splice(calls);
  context_.want_turn();
}

void engine::cancel(std::uint64_t ticket) {
  cancelled_.push_back(ticket);
  context_.want_turn();
}

void engine::connect(detail::milestone* waiter) {
  if (waiter != nullptr) connecting_.push_back(waiter);
  if (table_.empty() && !invalid_) {
    context_.read_clock();
    schedule_.request();
  }
  context_.want_turn();
}

void engine::close(duration grace, detail::milestone* waiter) {
  if (waiter != nullptr) closing_.push_back(waiter);
  close_by_ = std::min(close_by_, context_.outside.now() + grace);
  context_.want_turn();
}

void engine::turn() {
  context_.begin_turn();
  if (followed_) apply(*std::exchange(followed_, std::nullopt));
  context_.ring_due_alarms();
  for (node* sick : std::exchange(fallen_sick_, {})) {
    if (!sick->healthy()) dispatcher_.evacuate(*sick);
    sick->release();
  }
  dispatcher_.expire();
  dispatcher_.release_gates();
  start_calls();
  apply_cancellations();
  dispatcher_.release_gates();

  if (!to_flush_.empty()) context_.read_clock();
  while (node* next = to_flush_.pop_front()) next->flush();

  if (std::exchange(zones_changed_, false)) {
    table_.update_zones();
    publish();
  }
  if (!connecting_.empty()) settle_connecting();
  if (close_by_ != never) settle_closing();
  const bool work_left = !submitted_.empty() || !turned_away_.empty() || !cancelled_.empty() ||
                         !fallen_sick_.empty() || !to_flush_.empty() || gates_.has_work() ||
                         (closed_ && !(closing_.empty() && connecting_.empty()));
  context_.end_turn(work_left, dispatcher_.next_deadline());
}

// Takes only what is here now, or handlers that fail and try again would keep the turn from ending.
void engine::start_calls() {
  detail::call_list calls;
  if (!submitted_.empty()) {
    context_.read_clock();  // Handlers may have run, and their time must not shorten deadlines.
    dispatcher_.spin();
    calls.splice(submitted_);
    if (is_plain_fan_out(calls)) give_head_start(calls);
    while (detail::call* call = calls.pop_front()) dispatcher_.start(*call);
  }
  calls.splice(turned_away_);
  while (detail::call* call = calls.pop_front()) {
    call->on_error(invalid_.value_or(detail::client_closed()));
  }
}

// Whether there are many calls, and each goes by its key to a primary.
bool engine::is_plain_fan_out(detail::call_list& calls) const {
  constexpr std::size_t many = 32;
  std::size_t count = 0;
  for (const detail::call& call : calls) {
    const detail::request& command = *call.command;
    if (!command.has_key() || command.rare() != nullptr) return false;
    if (call.overrides.read.value_or(context_.settings.read) != read_policy::primary) return false;
    // Random slots miss the cache. Asked for together, the misses overlap instead of adding up.
    gates_.prefetch(call.slot);
    table_.prefetch(call.slot);
    ++count;
  }
  // A ring gives a call its slot only as it starts.
  return count >= many && cancelled_.empty() && !context_.ring;
}

// Sends one node all of its calls first, so that it works while we start the rest.
void engine::give_head_start(detail::call_list& calls) {
  const auto primary_of = [this](const detail::call& call) {
    const copy_list copies = table_.copies(call.slot);
    return copies.empty() ? nullptr : copies.front();
  };
  node* const first = primary_of(calls.front());
  if (first == nullptr) return;
  detail::call_list rest;
  while (detail::call* call = calls.pop_front()) {
    primary_of(*call) == first ? dispatcher_.start(*call) : rest.push_back(*call);
  }
  calls.splice(rest);
  if (calls.empty()) return;
  context_.read_clock();
  first->flush();
}

void engine::apply_cancellations() {
  if (cancelled_.empty()) return;
  auto tickets = std::exchange(cancelled_, {});
  std::ranges::sort(tickets);
  // A handler of this turn may have started a call and cancelled it at once.
  for (const detail::call& unstarted : submitted_) {
    if (std::ranges::binary_search(tickets, unstarted.ticket))
      cancelled_.push_back(unstarted.ticket);
  }
  dispatcher_.cancel(tickets);
  subscriptions_.cancel(tickets);

  std::vector<detail::milestone*> waiters;
  for (detail::milestone* waiter : std::exchange(connecting_, {})) {
    (std::ranges::binary_search(tickets, waiter->ticket) ? waiters : connecting_).push_back(waiter);
  }
  tell_all(waiters, error(errc::cancelled, "the wait was cancelled"));
}

void engine::settle_connecting() {
  if (invalid_) return tell_all(connecting_, *invalid_);
  if (close_by_ != never) return tell_all(connecting_, detail::client_closed());
  if (context_.settings.lazy_connect) return tell_all(connecting_, {});
  if (table_.empty()) {
    if (connect_failure_) tell_all(connecting_, *std::exchange(connect_failure_, std::nullopt));
    return;
  }
  // A short wait for the first connections spares the first calls their dial, and lets nodes tell
  // their zones. One sick node must not cost more than that.
  if (context_.now() < warm_by_ && std::ranges::any_of(table_.members(), &node::dialling)) {
    return context_.advance_alarm(milestone_alarm_, warm_by_);
  }
  tell_all(connecting_, {});
}

void engine::settle_closing() {
  if (!closed_) {
    subscriptions_.end(detail::client_closed());
    const bool unfinished = dispatcher_.live_calls() > 0 || !submitted_.empty();
    if (!submitted_.empty() || (unfinished && context_.now() < close_by_)) {
      return context_.advance_alarm(milestone_alarm_, close_by_);
    }
    round_.reset();
    dispatcher_.close_all();
    shut_down();
  }
  tell_all(closing_, {});
}

void engine::shut_down() {
  closed_ = true;
  schedule_.stop();
  for (node* sick : std::exchange(fallen_sick_, {})) sick->release();
  table_.shut_down();
  context_.tracked_until = {};
  context_.cancel_alarm(milestone_alarm_);
}

void engine::abandon() {
  context_.begin_turn();  // Never ended, so that nothing more is asked of the environment.
  close_by_ = context_.now();
  round_.reset();
  subscriptions_.abandon();
  dispatcher_.abandon_all();
  turned_away_.splice(submitted_);
  while (detail::call* call = turned_away_.pop_front()) call->on_abandon();
  for (detail::milestone* waiter : std::exchange(connecting_, {})) waiter->on_abandon();
  for (detail::milestone* waiter : std::exchange(closing_, {})) waiter->on_abandon();
  shut_down();
}

// Messages and invalidations come unasked, and must be read when they do.
bool engine::busy() const {
  return context_.turn_wanted() || busy_connections_ > 0 || dispatcher_.live_calls() > 0 ||
         !subscriptions_.empty() || context_.now() < context_.tracked_until;
}

void engine::reauthenticate(const credentials& login) {
  context_.read_clock();
  for (node* each : table_.all_nodes()) each->authenticate(login);
}

result<route> engine::explain(std::string_view key, std::optional<read_policy> policy) {
  if (invalid_) return *invalid_;
  return dispatcher_.explain(key, policy);
}

}  // namespace slotwise::core
