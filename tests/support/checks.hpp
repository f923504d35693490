// Predicates on results, for EXPECT_TRUE, that show the error when they do not hold.
#pragma once

#include <slotwise/result.hpp>

#include <gtest/gtest.h>

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

namespace slotwise::test {

using verdict = ::testing::AssertionResult;

/// A failed verdict that describes `failure`.
verdict unexpected(const error& failure);

verdict matches(const error* failure, errc code, std::optional<delivery> sent);
verdict mentions(std::string_view text, std::string_view part);

template <class T>
verdict succeeded(const result<T>& outcome) {
  return outcome ? verdict(true) : unexpected(outcome.error());
}

template <class T>
verdict all_succeeded(const std::vector<result<T>>& outcomes) {
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    if (!outcomes[i]) return unexpected(outcomes[i].error()) << " (element " << i << ')';
  }
  return verdict(!outcomes.empty()) << "there are " << outcomes.size() << " results";
}

template <class T, class Value = T>
verdict gave(const result<T>& outcome, const Value& expected) {
  if (!outcome) return unexpected(outcome.error());
  if (*outcome == expected) return verdict(true);
  return verdict(false) << "it gave " << ::testing::PrintToString(*outcome).substr(0, 200);
}

template <class T>
verdict failed(const result<T>& outcome, errc code, std::optional<delivery> sent = {}) {
  return matches(outcome ? nullptr : &outcome.error(), code, sent);
}

/// Whether `outcome` is an error whose message contains `part`.
template <class T>
verdict mentions(const result<T>& outcome, std::string_view part) {
  return outcome ? verdict(false) << "it succeeded" : mentions(outcome.error().message(), part);
}

/// The longest interval between consecutive `times`, less the shortest: zero without jitter.
std::chrono::nanoseconds spread_of_intervals(
    const std::vector<std::chrono::steady_clock::time_point>& times);

}  // namespace slotwise::test
