// The event loop of virtual time.
#include "sim/model/world.hpp"

#include <algorithm>
#include <iomanip>
#include <ostream>

namespace slotwise::sim {

void world::at(time_point when, std::function<void()> event) {
  events_.emplace(std::max(when, now_), std::move(event));
}

// NOLINTNEXTLINE(misc-no-recursion): each round is an event of its own
void world::every(duration period, const std::function<bool()>& event) {
  if (event()) after(period, [this, period, event] { every(period, event); });
}

void world::run_for(duration time) {
  const time_point end = now_ + time;
  while (violation_.empty() && !events_.empty() && events_.begin()->first <= end) {
    const auto next = events_.extract(events_.begin());
    now_ = next.key();
    next.mapped()();
  }
  now_ = end;
}

bool world::run_until(const std::function<bool()>& condition, duration limit, duration step) {
  const time_point end = now_ + limit;
  while (!condition()) {
    if (now_ >= end || !violation_.empty()) return false;
    run_for(step);
  }
  return true;
}

void world::note(std::string_view event) {
  constexpr std::uint64_t prime = 0x100000001b3;
  digest_ = (digest_ ^ static_cast<std::uint64_t>(elapsed().count())) * prime;
  digest_ = (digest_ ^ std::hash<std::string_view>()(event)) * prime;
  if (trace_ == nullptr) return;
  *trace_ << std::fixed << std::setprecision(6) << std::chrono::duration<double>(elapsed()).count()
          << ' ' << event << '\n'
          << std::flush;  // The next event may be a crash.
}

void world::violate(const std::string& what) {
  if (!violation_.empty()) return;
  note("VIOLATION: " + what);
  violation_ = what + " (at " + format_duration(elapsed()) + ")";
}

}  // namespace slotwise::sim
