// Chooses the server program that tests run against.
#include "support/test_engine.hpp"

#include <slotwise/local/failure.hpp>

#include <cstdlib>
#include <string_view>

namespace slotwise::test {
namespace {

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

const local::engine& test_engine() {
  static const local::engine chosen = local::require_engine(variable("SLOTWISE_TEST_ENGINE"));
  return chosen;
}

const local::engine& our_engine() {
  static const local::engine built = local::require_engine("slotwise");
  return built;
}

void go_without(const std::string& reason) {
  if (variable("CI") == "true") FAIL() << reason;
  GTEST_SKIP() << reason;
}

void needs_engine::SetUp() {
  try {
    RecordProperty("engine", test_engine().name());
  } catch (const local::failure& missing) {
    go_without(missing.what());
  }
}

}  // namespace slotwise::test
