// The engine's shared services.
#include "core/context.hpp"

#include <algorithm>

#include <slotwise/proto/text.hpp>

namespace slotwise::core {
namespace {

duration stall_time(const options& settings) {
  constexpr duration usual = std::chrono::milliseconds(100);
  return settings.stall_after.value_or(std::clamp(settings.timeout / 4, duration(1), usual));
}

}  // namespace

context::context(options chosen, environment& surroundings, engine_counters& statistics,
                 std::uint64_t seed)
    : settings(std::move(chosen)),
      stall_after(stall_time(settings)),
      outside(surroundings),
      counters(statistics),
      random_(seed) {}

// Not std::uniform_real_distribution, whose results differ between libraries: a seed must replay.
double context::random() { return static_cast<double>(random_() >> 11U) * 0x1p-53; }

std::size_t context::random_below(std::size_t bound) { return random_() % bound; }

duration context::jitter(duration time, double low, double high) {
  return std::chrono::duration_cast<duration>(time * (low + (high - low) * random()));
}

void context::set_alarm(alarm& which, time_point when) {
  if (when == never) {
    alarms_.cancel(which);
    return;
  }
  alarms_.set(which, when);
  if (when <= now_) {
    want_turn();
  } else {
    want_turn_by(when);
  }
}

void context::ring_due_alarms() {
  while (detail::timer* due = alarms_.pop_due(now_)) static_cast<alarm*>(due)->ring();
}

void context::first_wish_for_turn() {
  turn_wanted_ = true;
  outside.request_turn();
}

void context::move_wake_up(time_point when) {
  if (in_turn_) return;
  wake_ = when;
  outside.request_turn_at(when);
}

void context::begin_turn() {
  in_turn_ = turn_wanted_ = true;
  read_clock();
  if (wake_ <= now_) wake_ = never;
}

// The wake-up is only ever moved earlier. One that comes too soon costs an empty turn, once per
// timeout; keeping it exact would cost a system call per request.
void context::end_turn(bool work_left, time_point next_deadline) {
  in_turn_ = turn_wanted_ = false;
  const time_point next = std::min(next_deadline, alarms_.next_due());
  if (work_left || next <= now_) {
    want_turn();
  } else {
    want_turn_by(next);
  }
}

void context::log(log_level level, std::string_view node, std::string_view message) const noexcept {
  constexpr std::size_t max_bytes = 1024;
  if (!settings.on_log) return;
  call_hook(settings.on_log,
            log_event{level, proto::printable(node), proto::printable(message, max_bytes)});
}

}  // namespace slotwise::core
