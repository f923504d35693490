// The parts of the result predicates that do not depend on the value's type.
#include "support/checks.hpp"

#include <algorithm>

namespace slotwise::test {

verdict unexpected(const error& failure) {
  return verdict(false) << "it failed with " << to_string(failure.kind()) << " ("
                        << to_string(failure.delivery()) << "): " << failure;
}

verdict matches(const error* failure, errc code, std::optional<delivery> sent) {
  if (failure == nullptr) return verdict(false) << "it succeeded";
  const bool same = failure->kind() == code && (!sent || failure->delivery() == *sent);
  return same ? verdict(true) : unexpected(*failure);
}

verdict mentions(std::string_view text, std::string_view part) {
  return verdict(text.find(part) != std::string_view::npos) << "the text is: " << text;
}

std::chrono::nanoseconds spread_of_intervals(
    const std::vector<std::chrono::steady_clock::time_point>& times) {
  std::vector<std::chrono::nanoseconds> intervals = {times.at(1) - times.at(0)};
  for (std::size_t i = 2; i < times.size(); ++i) intervals.push_back(times[i] - times[i - 1]);
  const auto [shortest, longest] = std::ranges::minmax(intervals);
  return longest - shortest;
}

}  // namespace slotwise::test
