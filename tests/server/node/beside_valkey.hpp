// A fixture with our server and a real Valkey 9.1, each a cluster of one.
#pragma once

#include <gmock/gmock.h>

#include <optional>

#include <slotwise/local/server.hpp>
#include <slotwise/local/wait.hpp>

#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {

/// The parameter is the protocol's version.
class beside_valkey : public ::testing::TestWithParam<int> {
protected:
  /// With these as the zone and the announced host name, where they are not empty.
  bool start(const std::string& zone = "", const std::string& hostname = "") {
    const auto valkey = local::find_engine("valkey");
    if (!valkey || !valkey->is_valkey(9, 1)) {
      go_without("Valkey 9.1 is not installed");
      return false;
    }
    local::server_options options{.engine = our_engine(), .zone = zone};
    if (!hostname.empty()) options.flags = {"--announce-hostname", hostname};
    our_node.emplace(options);
    their_node.emplace(local::server_options{
        .engine = *valkey,
        .clustered = true,
        .zone = zone,
        .config = {"cluster-announce-ip 127.0.0.1", "cluster-slot-stats-enabled yes",
                   "cluster-announce-hostname \"" + hostname + '"'}});
    their_node->call({"CLUSTER", "ADDSLOTSRANGE", "0", "16383"});
    ours.emplace(our_node->address()).call({"HELLO", std::to_string(GetParam())});
    theirs.emplace(their_node->address()).call({"HELLO", std::to_string(GetParam())});
    return true;
  }

  /// Valkey takes writes only two seconds after its start.
  void wait_for_valkey() {
    ASSERT_TRUE(local::eventually([&] { return !theirs->call_parsed({"GET", "a"}).is_error(); }));
  }

  void expect_same(const std::vector<command_words>& commands) {
    for (const command_words& command : commands) {
      EXPECT_EQ(ours->call(command), theirs->call(command)) << ::testing::PrintToString(command);
    }
  }

  std::optional<local::server> our_node;
  std::optional<local::server> their_node;
  std::optional<raw_client> ours;
  std::optional<raw_client> theirs;
};

}  // namespace slotwise::test
