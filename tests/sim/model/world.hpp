// What every part of a simulation shares: the virtual clock, the dice, and the record of the run.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <map>
#include <random>
#include <string>
#include <string_view>

#include "core/environment.hpp"

namespace slotwise::sim {

using namespace std::chrono_literals;
using core::duration;
using core::time_point;

/// Uses none of the standard distributions, whose results differ between libraries.
class dice {
public:
  explicit dice(std::uint64_t seed) : bits_(seed) {}

  std::uint64_t next() { return bits_(); }
  std::size_t below(std::size_t bound) { return next() % bound; }
  bool one_in(std::size_t cases) { return below(cases) == 0; }
  duration between(duration low, duration high) {
    return low + duration(below(static_cast<std::size_t>((high - low).count()) + 1));
  }
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

private:
  std::mt19937_64 bits_;
};

class world {
public:
  /// With `trace`, everything that is noted is also written there.
  explicit world(std::uint64_t seed, std::ostream* trace = nullptr) : luck(seed), trace_(trace) {}

  dice luck;

  time_point now() const noexcept { return now_; }
  duration elapsed() const noexcept { return now_ - dawn; }

  /// Events of one instant run in the order in which they were planned.
  void at(time_point when, std::function<void()> event);
  void after(duration delay, std::function<void()> event) { at(now_ + delay, std::move(event)); }
  /// Runs `event` now, and again every `period` for as long as it returns true.
  void every(duration period, const std::function<bool()>& event);

  /// Both stop at the first violation.
  void run_for(duration time);
  /// Looks at `condition` every `step`. False if it did not come true within `limit`.
  bool run_until(const std::function<bool()>& condition, duration limit, duration step = 1ms);

  /// Mixes `event` and its time into the digest.
  void note(std::string_view event);
  bool tracing() const noexcept { return trace_ != nullptr; }
  /// Equal for two runs only if they noted the same events at the same times.
  std::uint64_t digest() const noexcept { return digest_; }

  /// Records that a promise was broken.
  void violate(const std::string& what);
  /// The first one, or empty.
  const std::string& violation() const noexcept { return violation_; }

private:
  // The core takes the clock's zero for "long ago".
  static constexpr time_point dawn = time_point(1h);

  time_point now_ = dawn;
  std::multimap<time_point, std::function<void()>> events_;
  std::ostream* trace_;
  std::uint64_t digest_ = 0;
  std::string violation_;
};

}  // namespace slotwise::sim
