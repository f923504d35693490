// The server program that tests run against.
#pragma once

#include <slotwise/local/engine.hpp>

#include <gtest/gtest.h>

namespace slotwise::test {

/// The engine that `SLOTWISE_TEST_ENGINE` names (valkey, slotwise, redis7 or redis8); by default
/// Valkey, or else Redis. Throws if it is not installed.
const local::engine& test_engine();

/// This build's slotwise-server. The test program links `slotwise_with_server`.
const local::engine& our_engine();

/// Skips the test with `reason`, or fails it if `CI` is `true`. The caller then returns.
void go_without(const std::string& reason);

/// The fixture of a test that starts servers. Without the engine the test is skipped, or fails if
/// `CI` is `true`.
class needs_engine : public ::testing::Test {
protected:
  void SetUp() override;
};

}  // namespace slotwise::test

/// Skips a test of the client that needs `feature`, if it is run on slotwise-server.
#define SLOTWISE_SKIP_ON_OUR_SERVER(feature)         \
  if (::slotwise::test::test_engine().is_slotwise()) \
  GTEST_SKIP() << "slotwise-server has no " << (feature)
