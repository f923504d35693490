// Either client behind one interface, so that a test is written once and runs on both.
#pragma once

#include <slotwise/client.hpp>

#include <gtest/gtest.h>

#include <future>
#include <memory>
#include <string>
#include <utility>

namespace slotwise {
class async_client;
}

namespace slotwise::test {

enum class client_kind : std::uint8_t { blocking, async };

std::ostream& operator<<(std::ostream& out, client_kind kind);

/// Options under which nothing times out, stalls or is refreshed by the clock, however busy the
/// machine is. A test then sets the limit that it is about.
options patient_options(std::string_view url);
options patient_options(const address& seed);

/// The async client gets a thread to run on. Keeps Asio out of the files that include it.
class test_client {
public:
  static result<test_client> connect(client_kind kind, options settings);

  /// Compiled for the commands and batches that test_client.cpp lists. For other work, include
  /// test_client_work.hpp.
  template <class Work>
  std::future<detail::result_of<Work>> start(Work work);
  template <class Work>
  detail::result_of<Work> exec(const Work& work);

  auto get(std::string_view key) { return exec(cmd::get(key)); }
  auto set(std::string_view key, std::string_view value) { return exec(cmd::set(key, value)); }
  template <class... Words>
  auto call(Words&&... parts) {
    return exec(cmd::call(std::forward<Words>(parts)...));
  }

  std::shared_ptr<const slotwise::topology> topology() const;
  result<slotwise::route> route(std::string_view key, std::optional<read_policy> policy = {});
  slotwise::stats stats() const;

  /// Throws if the node is not in the topology.
  node_stats stats_of(const address& node) const;

  /// One of these is null.
  client* as_blocking() { return blocking_ ? &*blocking_ : nullptr; }
  async_client* as_async();

  void reauthenticate();
  void close();

private:
  struct async_runner;

  std::optional<client> blocking_;
  std::shared_ptr<async_runner> async_;
};

/// A fixture whose tests (`TEST_P`) run once for each client.
template <class Fixture = ::testing::Test>
class both_clients : public Fixture, public ::testing::WithParamInterface<client_kind> {
protected:
  result<test_client> try_connect(const options& chosen) {
    return test_client::connect(GetParam(), chosen);
  }
  test_client connect(const options& chosen) { return try_connect(chosen).value(); }
};

}  // namespace slotwise::test

#define SLOTWISE_RUN_ON_BOTH_CLIENTS(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::Values(client_kind::blocking, client_kind::async), \
                           ::testing::PrintToStringParamName())
