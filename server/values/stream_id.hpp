// The id of a stream's entry, and ranges of them.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <optional>

namespace slotwise::values {

struct stream_id {
  static constexpr std::uint64_t max_part = std::numeric_limits<std::uint64_t>::max();

  std::uint64_t ms = 0;
  std::uint64_t sequence = 0;

  static constexpr stream_id highest() noexcept { return {max_part, max_part}; }

  constexpr std::optional<stream_id> next() const noexcept {
    if (sequence < max_part) return stream_id{ms, sequence + 1};
    if (ms < max_part) return stream_id{ms + 1, 0};
    return std::nullopt;
  }

  constexpr std::optional<stream_id> previous() const noexcept {
    if (sequence > 0) return stream_id{ms, sequence - 1};
    if (ms > 0) return stream_id{ms - 1, max_part};
    return std::nullopt;
  }

  auto operator<=>(const stream_id&) const = default;
};

/// Includes both ends. By default it holds every id.
struct id_range {
  stream_id first;
  stream_id last = stream_id::highest();

  static constexpr id_range none() noexcept { return {stream_id::highest(), {}}; }

  static constexpr id_range above(stream_id id) noexcept {
    const auto next = id.next();
    return next ? id_range{*next} : none();
  }
};

/// As a count of entries.
inline constexpr std::uint64_t all_entries = std::numeric_limits<std::uint64_t>::max();

}  // namespace slotwise::values
