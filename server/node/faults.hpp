// The faults that FAULT has injected. Each ends by itself.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>

namespace slotwise::server {

enum class fault_kind : std::uint8_t { latency, disk_latency, errors, stall };

/// As FAULT and the metrics name them, in the order of `fault_kind`.
inline constexpr std::array<std::string_view, 4> fault_names = {"latency", "disk-latency", "errors",
                                                                "stall"};

struct fault {
  std::int64_t amount = 0;  ///< Milliseconds, or a percentage of errors, or 1 for a stall.
  std::chrono::steady_clock::time_point until;
};

/// What is in force at one moment. The amount of a fault that is not is 0.
struct active_faults {
  std::array<fault, fault_names.size()> by_kind{};

  const fault& operator[](fault_kind kind) const noexcept {
    return by_kind[static_cast<std::size_t>(kind)];
  }
  std::chrono::milliseconds latency() const noexcept {
    return std::chrono::milliseconds((*this)[fault_kind::latency].amount);
  }
  std::chrono::milliseconds disk_latency() const noexcept {
    return std::chrono::milliseconds((*this)[fault_kind::disk_latency].amount);
  }
  std::int64_t error_percent() const noexcept { return (*this)[fault_kind::errors].amount; }
  bool stalled() const noexcept { return (*this)[fault_kind::stall].amount != 0; }
};

/// Safe to use from any thread.
class fault_board {
public:
  static constexpr std::chrono::milliseconds max_duration = std::chrono::minutes(10);
  static constexpr std::chrono::milliseconds max_latency = std::chrono::minutes(1);

  /// What a command answers, without having run, when the `errors` fault picks it.
  static constexpr std::string_view error_reply = "ERR injected fault: the command was not run";

  /// One relaxed load. If false, there is no need to ask what is `active`.
  bool any() const noexcept { return any_.load(std::memory_order_relaxed); }

  /// Takes a lock if there are `any`, and forgets those that have run out.
  active_faults active(std::chrono::steady_clock::time_point now);

  /// Replaces the fault of that kind.
  void inject(fault_kind kind, fault what);
  void clear();

private:
  std::atomic<bool> any_{false};
  std::mutex mutex_;
  active_faults faults_;
};

}  // namespace slotwise::server
