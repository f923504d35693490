// What every part of one engine shares: settings, the time, timers, randomness and the log.
#pragma once

#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>

#include "core/counters.hpp"
#include "core/environment.hpp"
#include "core/ketama_ring.hpp"
#include "core/timer_queue.hpp"

namespace slotwise::core {

/// Something that wants to run at a set time, inside a turn.
class alarm : public detail::timer {
public:
  virtual void ring() = 0;

protected:
  ~alarm() = default;
};

class context {
public:
  context(options chosen, environment& surroundings, engine_counters& statistics,
          std::uint64_t seed);

  const options settings;
  const duration stall_after;  ///< The option, with its default worked out.
  environment& outside;
  engine_counters& counters;
  std::shared_ptr<const ketama_ring> ring;  ///< Null unless the servers are independent.
  time_point tracked_until;  ///< When the last entry expires that this engine has cached.
  bool warned_of_no_cache = false;

  hash_slot slot_of(std::string_view key) const {
    return ring ? ring->slot_of(key) : slotwise::slot_of(key);
  }

  /// When the present event began. Reading the clock once per event keeps it off the hot path.
  time_point now() const noexcept { return now_; }
  void read_clock() { now_ = outside.now(); }

  /// Uniform in [0, 1).
  double random();
  std::size_t random_below(std::size_t bound);
  /// Uniform between `low` and `high` times `time`.
  duration jitter(duration time, double low, double high);

  void set_alarm(alarm& which, time_point when);
  /// Like set_alarm, but never puts off one that is set.
  void advance_alarm(alarm& which, time_point when) {
    if (!timer_queue::is_set(which) || when < which.due) set_alarm(which, when);
  }
  void cancel_alarm(alarm& which) noexcept { alarms_.cancel(which); }
  void ring_due_alarms();

  /// There is work for a turn.
  void want_turn() {
    if (!turn_wanted_) first_wish_for_turn();
  }
  void want_turn_by(time_point when) {
    if (when < wake_) move_wake_up(when);
  }
  bool turn_wanted() const noexcept { return turn_wanted_; }
  time_point next_wake_up() const noexcept { return wake_; }

  /// Between these two, wishes for a turn are only noted. `next_deadline` is the earliest call's.
  void begin_turn();
  void end_turn(bool work_left, time_point next_deadline);

  void log(log_level level, std::string_view node, std::string_view message) const noexcept;

private:
  void first_wish_for_turn();
  void move_wake_up(time_point when);

  time_point now_;
  time_point wake_ = never;
  timer_queue alarms_;
  std::mt19937_64 random_;
  bool turn_wanted_ = false;
  bool in_turn_ = false;
};

/// What a user's hook throws has nowhere to go.
template <class Action>
void run_hook(const Action& action) noexcept {
  try {
    action();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

/// Runs one of the user's hooks, if it is set.
template <class Hook, class Argument>
void call_hook(const Hook& hook, const Argument& argument) noexcept {
  if (hook) run_hook([&] { hook(argument); });
}

}  // namespace slotwise::core
