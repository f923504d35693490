// A shard of embedded nodes, and the orders and writes that tests give them.
#pragma once

#include <slotwise/local/wait.hpp>

#include <gtest/gtest.h>

#include <iostream>
#include <random>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "server/replication/embedded_node.hpp"

namespace slotwise::test {

inline void lead(embedded_node& node, std::uint64_t in_term, std::vector<node_id> peers) {
  node.orders.what = replication::duty::lead;
  node.orders.in_term = replication::term{in_term};
  node.orders.peers = std::move(peers);
  node.orders.writes_paused = false;
  node.obey();
}

inline void follow(embedded_node& node, std::uint64_t in_term, embedded_node& source) {
  node.orders.what = replication::duty::follow;
  node.orders.in_term = replication::term{in_term};
  node.orders.source = source.self();
  node.obey();
}

inline void hold(embedded_node& node) {
  node.orders.what = replication::duty::hold;
  node.obey();
}

inline void fill(embedded_node& node, const std::string& prefix, int keys,
                 std::size_t bytes = 100) {
  for (int n = 0; n < keys; ++n) {
    ASSERT_EQ(node.set(prefix + std::to_string(n), std::string(bytes, 'v') + prefix),
              storage::outcome::done);
  }
}

inline bool catches_up(embedded_node& copy, embedded_node& source) {
  return local::eventually([&] {
    const replication::status now = copy.status();
    return now.connected && now.in_sync && now.at == source.service().written();
  });
}

inline testing::AssertionResult becomes_copy_of(embedded_node& copy, embedded_node& source) {
  if (!catches_up(copy, source)) return testing::AssertionFailure() << "it does not catch up";
  if (copy.contents() != source.contents()) return testing::AssertionFailure() << "keys differ";
  return testing::AssertionSuccess();
}

/// Sets, grows and erases keys until it is destroyed.
inline std::jthread churn(embedded_node& node) {
  const auto seed = static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed());
  std::cout << "replay with --gtest_random_seed=" << seed << '\n';
  return std::jthread([&node, seed](const std::stop_token& stop) {
    for (std::mt19937 random(seed); !stop.stop_requested();) {
      const std::string key = "key" + std::to_string(random() % 300);
      const std::size_t bytes = random() % 8 == 0 ? 40'000 : random() % 2000;
      bytes % 5 == 1 ? node.erase(key)
                     : node.set(key, std::string(bytes, 'v') + std::to_string(random()));
    }
  });
}

class a_shard : public testing::Test {
protected:
  a_shard() { lead(a, 1, {{"b"}, {"c"}}); }

  embedded_node a{"a", {.workers = 3}};
  embedded_node b{"b"};
};

}  // namespace slotwise::test
