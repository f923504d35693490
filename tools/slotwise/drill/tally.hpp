// Availability and tail latency of a set of calls.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "drill/settings.hpp"

namespace slotwise::program::drill {

struct figures {
  std::uint64_t calls = 0;
  std::uint64_t answered = 0;  ///< With a value, and in time.
  /// Absent without calls, or if more than half, or one in a hundred, were not answered.
  std::optional<duration> p50;
  std::optional<duration> p99;

  /// Absent without calls.
  std::optional<double> percent() const noexcept;
};

/// Calls and answers are counted apart, so a call that was never even made counts as missed.
class tally {
public:
  void add_call() noexcept { ++calls_; }
  void add_answer(duration latency);
  tally& operator+=(const tally& other);

  figures read() const;

private:
  std::uint64_t calls_ = 0;
  // Rounded up by less than 1%, which leaves at most 128 entries for each doubling.
  std::map<duration, std::uint64_t> answers_by_latency_;
};

}  // namespace slotwise::program::drill
