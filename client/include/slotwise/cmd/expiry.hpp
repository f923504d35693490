// Saying when a key or a field expires, and the answers to asking.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include <slotwise/arguments.hpp>
#include <slotwise/decode.hpp>

namespace slotwise {

/// What a command does to an expiry. A duration, or a time of the system clock, converts to it, and
/// is rounded up to milliseconds.
class expiry {
public:
  template <class Rep, class Period>
  expiry(std::chrono::duration<Rep, Period> ttl) noexcept
      : expiry(kind::after, std::chrono::ceil<std::chrono::milliseconds>(ttl).count()) {}

  template <class Duration>
  expiry(std::chrono::time_point<std::chrono::system_clock, Duration> when) noexcept
      : expiry(kind::at, expiry(when.time_since_epoch()).milliseconds_) {}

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
  time_point when = time_point::max();  ///< The maximum if it is missing or permanent.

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
