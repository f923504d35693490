// Saying when a key or a field expires, and the answers to asking.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <slotwise/arguments.hpp>
#include <slotwise/decode.hpp>
#include <slotwise/time_span.hpp>

namespace slotwise {

/// What a command does to an expiry. A duration, or a time of the system clock, converts to it, and
/// is rounded and limited as a time_span.
class expiry {
public:
  template <class Rep, class Period>
  expiry(std::chrono::duration<Rep, Period> ttl) noexcept : expiry(time_span(ttl)) {}
  expiry(time_span ttl) noexcept : expiry(kind::after, ttl.milliseconds()) {}

  template <class Duration>
  expiry(std::chrono::sys_time<Duration> when) noexcept : expiry(system_time(when)) {}
  expiry(system_time when) noexcept : expiry(kind::at, when.since_1970().milliseconds()) {}

  static expiry unchanged() noexcept { return {kind::unchanged, 0}; }
  static expiry never() noexcept { return {kind::never, 0}; }

private:
  friend class detail::draft;
  enum class kind : std::uint8_t { never, unchanged, after, at };

  expiry(kind how, std::int64_t milliseconds) noexcept : kind_(how), milliseconds_(milliseconds) {}

  kind kind_;
  std::int64_t milliseconds_;
};

/// When a new expiry is accepted. To have none counts as expiring later than any time.
enum class expire_if : std::uint8_t {
  always,
  has_none,  ///< NX
  has_one,   ///< XX
  later,     ///< GT
  earlier,   ///< LT
};

/// How long a key or a field has left.
struct time_to_live {
  bool exists = false;
  std::optional<std::chrono::milliseconds> remaining;  ///< Absent if it is missing or permanent.

  bool operator==(const time_to_live&) const = default;
};

/// When a key or a field expires.
struct expiry_time {
  /// In milliseconds, since the clock's own unit cannot count beyond the year 2262.
  using time_point = std::chrono::sys_time<std::chrono::milliseconds>;

  bool exists = false;
  std::optional<time_point> when;  ///< Absent if it is missing or permanent.

  bool operator==(const expiry_time&) const = default;
};

template <>
struct decoder<time_to_live> {
  static bool decode(resp::view from, time_to_live& to);
};

template <>
struct decoder<expiry_time> {
  static bool decode(resp::view from, expiry_time& to);
};

}  // namespace slotwise
