// How stale a follower's copy may be, and so whether it may serve reads.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>

#include "server/replication/orders.hpp"

namespace slotwise::replication {

/// A copy is as fresh as the last heartbeat whose offset it has applied. So one limit covers a slow
/// follower and one that has lost its leader, and no two clocks are compared.
class freshness {
public:
  explicit freshness(std::chrono::milliseconds max_lag) noexcept : max_lag_(max_lag) {}

  /// The leader's stream had reached `end`.
  void heard(std::uint64_t end, time_point now) {
    const bool joins = !beats_.empty() && (beats_.back().end == end || beats_.size() == max_beats);
    (joins ? beats_.back() : beats_.emplace_back()) = {end, now};
  }

  /// Not during a full sync.
  void applied(std::uint64_t offset) {
    for (; !beats_.empty() && beats_.front().end <= offset; beats_.pop_front()) {
      as_of_ = beats_.front().at;
    }
  }

  /// Another leader's offsets would mean other bytes.
  void lose_leader() noexcept { beats_.clear(); }

  /// The copy is no longer one of its leader's.
  void forget() noexcept {
    beats_.clear();
    as_of_.reset();
  }

  bool in_sync(time_point now) noexcept {
    in_sync_ = as_of_ && now - *as_of_ < (in_sync_ ? max_lag_ : max_lag_ / 2);
    return in_sync_;
  }

  /// 0 while it has all that it has heard of, and hears regularly.
  std::chrono::milliseconds lag(time_point now) const noexcept {
    const time_point since = as_of_.value_or(beats_.empty() ? now : beats_.front().at);
    const auto age = std::chrono::floor<std::chrono::milliseconds>(now - since);
    return beats_.empty() && age < usual_silence ? age.zero() : age;
  }

private:
  static constexpr std::size_t max_beats = 4096;
  static constexpr std::chrono::milliseconds usual_silence{300};

  struct beat {
    std::uint64_t end = 0;
    time_point at;
  };

  std::chrono::milliseconds max_lag_;
  std::deque<beat> beats_;
  std::optional<time_point> as_of_;
  bool in_sync_ = false;
};

}  // namespace slotwise::replication
