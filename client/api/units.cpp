// Reading and writing durations and sizes.
#include "api/units.hpp"

#include <span>

#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>

namespace slotwise {
namespace {

using proto::unit;

/// `text` as a count of the smallest step. A mistake is answered with `advice`, and never with
/// the text itself, which comes from a string that may hold a password.
result<std::int64_t> parse_steps(std::string_view text, std::span<const unit> units,
                                 const std::string& advice) {
  const auto steps = proto::parse_quantity(text, units);
  if (!steps) return error(errc::invalid_options, advice);
  if (*steps >= proto::quantity_limit)
    return error(errc::invalid_options, "the number is too large");
  return static_cast<std::int64_t>(*steps);
}

}  // namespace

result<std::chrono::nanoseconds> parse_duration(setting_text text) {
  const auto count =
      parse_steps(text, proto::time_units(),
                  "a duration needs a number and a unit (us, ms, s, m or h), such as 250ms");
  if (!count) return count.error();
  return std::chrono::nanoseconds(*count);
}

std::string format_duration(std::chrono::nanoseconds time) {
  return proto::format_quantity(static_cast<double>(time.count()), proto::time_units());
}

result<std::uint64_t> detail::parse_size(std::string_view text) {
  const auto count =
      parse_steps(text, proto::size_units(),
                  "a size is a number of bytes, or of KiB, MiB or GiB, such as 64MiB");
  if (!count) return count.error();
  return static_cast<std::uint64_t>(*count);
}

}  // namespace slotwise
