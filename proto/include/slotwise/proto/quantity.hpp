// Quantities as people write them: a number and a unit.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace slotwise::proto {

/// Lists of them rise. Where several have one factor, the last is the one that is written.
struct unit {
  std::string_view name;
  double factor;
};

/// Of bytes. `mb` is MiB, as in valkey.conf.
std::span<const unit> size_units() noexcept;

/// Of nanoseconds.
std::span<const unit> time_units() noexcept;

/// No quantity may reach this many of its smallest step.
inline constexpr double quantity_limit = 0x1p62;

/// `text`, such as `1.5GiB` or `8 gb`, in the smallest step. It may exceed `quantity_limit`.
std::optional<double> parse_quantity(std::string_view text, std::span<const unit> units);

std::string format_quantity(double steps, std::span<const unit> units);

/// Writes a size for people: `64 MiB`.
std::string format_size(std::uint64_t bytes);

/// Writes at most two decimals and no trailing zeros, whatever the locale.
std::string format_decimal(double number);

}  // namespace slotwise::proto
