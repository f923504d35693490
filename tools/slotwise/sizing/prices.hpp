// The machine types that a plan chooses from, and what they cost.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::program::sizing {

struct machine_type {
  std::string name;
  double memory_bytes = 0;
  double ssd_bytes = 0;            ///< 0: it has no local SSD.
  std::int64_t hourly_micros = 0;  ///< Millionths of the currency, so that sums are exact.

  bool operator==(const machine_type&) const = default;
};

struct price_list {
  std::string currency = "$";
  std::int64_t hours_per_month = 730;
  std::vector<machine_type> machines;

  bool operator==(const price_list&) const = default;
};

/// A price file, with comments on how to edit it.
std::string_view built_in_prices() noexcept;

/// The built-in list if `file` is empty. Throws a `usage_error` with the file, place and cause.
price_list read_prices(const std::string& file);

}  // namespace slotwise::program::sizing
