// Reading and writing durations and sizes.
#include "api/units.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <span>

#include <slotwise/options.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise {
namespace {

struct unit {
  std::string_view name;
  double factor;
};

// In rising order. Where several have one factor, the last is the one that is written.
constexpr std::array time_units = {unit{"us", 1e3}, unit{"ms", 1e6},   unit{"s", 1e9},
                                   unit{"m", 60e9}, unit{"min", 60e9}, unit{"h", 3600e9}};
constexpr std::array size_units = {unit{"", 1},         unit{"B", 1},        unit{"kb", 0x1p10},
                                   unit{"KiB", 0x1p10}, unit{"mb", 0x1p20},  unit{"MiB", 0x1p20},
                                   unit{"gb", 0x1p30},  unit{"GiB", 0x1p30}, unit{"tb", 0x1p40},
                                   unit{"TiB", 0x1p40}};

/// `text` as a count of the smallest step. A mistake is answered with `advice`, and never with
/// the text itself, which comes from a string that may hold a password.
result<std::int64_t> parse_quantity(std::string_view text, std::span<const unit> units,
                                    const std::string& advice) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
  auto name = text.substr(digits.size());
  if (name.starts_with(' ')) name.remove_prefix(1);

  const auto number = proto::parse_number<double>(digits);
  const auto found = std::ranges::find_if(
      units, [name](const unit& known) { return proto::equal_ignoring_case(known.name, name); });
  if (!number || found == units.end()) return error(errc::invalid_options, advice);

  const double steps = *number * found->factor;
  if (steps >= 0x1p62) return error(errc::invalid_options, "the number is too large");
  return static_cast<std::int64_t>(std::llround(steps));
}

std::string format_quantity(double steps, std::span<const unit> units) {
  unit best = units.front();
  for (const unit& candidate : units) {
    if (std::max(std::abs(steps), units.front().factor) >= candidate.factor) best = candidate;
  }
  return detail::format_decimal(steps / best.factor) + ' ' + std::string(best.name);
}

}  // namespace

result<std::chrono::nanoseconds> parse_duration(std::string_view text) {
  const auto count = parse_quantity(
      text, time_units, "a duration needs a number and a unit (us, ms, s, m or h), such as 250ms");
  if (!count) return count.error();
  return std::chrono::nanoseconds(*count);
}

std::string format_duration(std::chrono::nanoseconds time) {
  return format_quantity(static_cast<double>(time.count()), time_units);
}

namespace detail {

result<std::uint64_t> parse_size(std::string_view text) {
  const auto count = parse_quantity(
      text, size_units, "a size is a number of bytes, or of KiB, MiB or GiB, such as 64MiB");
  if (!count) return count.error();
  return static_cast<std::uint64_t>(*count);
}

std::string format_size(std::uint64_t bytes) {
  return format_quantity(static_cast<double>(bytes), size_units);
}

std::string format_decimal(double number) {
  std::array<char, 32> text{};
  const double rounded = std::round(number * 100) / 100;
  const auto written = std::to_chars(text.data(), text.data() + text.size(), rounded,
                                     std::chars_format::general, 15);
  return {text.data(), written.ptr};
}

}  // namespace detail
}  // namespace slotwise
