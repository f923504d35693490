// Reading and writing a number with its unit.
#include <slotwise/proto/quantity.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include <slotwise/proto/text.hpp>

namespace slotwise::proto {

std::span<const unit> size_units() noexcept {
  static constexpr std::array units = {
      unit{"", 1},        unit{"B", 1},        unit{"kb", 0x1p10}, unit{"KiB", 0x1p10},
      unit{"mb", 0x1p20}, unit{"MiB", 0x1p20}, unit{"gb", 0x1p30}, unit{"GiB", 0x1p30},
      unit{"tb", 0x1p40}, unit{"TiB", 0x1p40}};
  return units;
}

std::span<const unit> time_units() noexcept {
  static constexpr std::array units = {unit{"us", 1e3}, unit{"ms", 1e6},   unit{"s", 1e9},
                                       unit{"m", 60e9}, unit{"min", 60e9}, unit{"h", 3600e9}};
  return units;
}

std::optional<double> parse_quantity(std::string_view text, std::span<const unit> units) {
  const auto digits = text.substr(0, text.find_first_not_of("0123456789."));
  auto name = text.substr(digits.size());
  if (name.starts_with(' ')) name.remove_prefix(1);

  const auto number = parse_number<double>(digits);
  const auto found = std::ranges::find_if(
      units, [name](const unit& known) { return equal_ignoring_case(known.name, name); });
  if (!number || found == units.end()) return std::nullopt;
  return std::round(*number * found->factor);
}

std::string format_quantity(double steps, std::span<const unit> units) {
  unit best = units.front();
  for (const unit& candidate : units) {
    if (std::max(std::abs(steps), units.front().factor) >= candidate.factor) best = candidate;
  }
  return format_decimal(steps / best.factor) + ' ' + std::string(best.name);
}

std::string format_size(std::uint64_t bytes) {
  return format_quantity(static_cast<double>(bytes), size_units());
}

std::string format_decimal(double number) {
  std::array<char, 32> text{};
  const double rounded = std::round(number * 100) / 100;
  const auto written = std::to_chars(text.data(), text.data() + text.size(), rounded,
                                     std::chars_format::general, 15);
  return {text.data(), written.ptr};
}

}  // namespace slotwise::proto
