// Counts, sizes and times, each within its range.
#include "usage/flag_values.hpp"

#include <array>
#include <optional>

#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>

namespace slotwise::program {
namespace {

bool lies_between(std::uint64_t least, std::uint64_t most, std::optional<double> amount) {
  return amount && *amount >= static_cast<double>(least) && *amount <= static_cast<double>(most);
}

}  // namespace

std::uint64_t count_between(std::uint64_t least, std::uint64_t most, std::string_view flag,
                            std::string_view text) {
  static constexpr std::array units = {proto::unit{"", 1}, proto::unit{"K", 1e3},
                                       proto::unit{"M", 1e6}, proto::unit{"G", 1e9},
                                       proto::unit{"B", 1e9}};
  const auto count = proto::parse_quantity(text, units);
  if (lies_between(least, most, count)) return static_cast<std::uint64_t>(*count);
  throw usage_error(
      fmt::format("{} takes a number from {} to {}, such as 5000, 300K or 2M", flag, least, most));
}

std::uint64_t size_between(std::uint64_t least_bytes, std::uint64_t most_bytes,
                           std::string_view flag, std::string_view text) {
  const auto bytes = proto::parse_quantity(text, proto::size_units());
  if (lies_between(least_bytes, most_bytes, bytes)) return static_cast<std::uint64_t>(*bytes);
  throw usage_error(fmt::format("{} takes a size from {} to {}", flag,
                                proto::format_size(least_bytes), proto::format_size(most_bytes)));
}

std::chrono::nanoseconds time_between(std::chrono::nanoseconds least, std::chrono::nanoseconds most,
                                      std::string_view flag, std::string_view text) {
  const auto time = parse_duration(text);
  if (time && *time >= least && *time <= most) return *time;
  throw usage_error(fmt::format("{} takes a time from {} to {}, with its unit, such as 2s", flag,
                                format_duration(least), format_duration(most)));
}

}  // namespace slotwise::program
