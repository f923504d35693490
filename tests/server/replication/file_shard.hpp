// Real servers that are one shard, each with a topology file of its own.
#pragma once

#include <slotwise/local/relay.hpp>

#include <array>
#include <map>
#include <optional>

#include "server/net/test_node.hpp"

namespace slotwise::test {

/// Nodes by number, the primary first.
using roster = std::vector<std::size_t>;

/// Every key, with its expiry time and a digest of its value.
using contents = std::map<std::string, std::string>;

class file_shard : public ::testing::Test {
protected:
  static constexpr std::size_t max_nodes = 3;

  void TearDown() override;

  /// Returns once the node has loaded its store.
  test_node& start(std::size_t number, const roster& shard, local::server_options options = {});

  /// Node 0 is the primary. Returns once all replicas are in sync.
  void start_all(std::size_t count, const local::server_options& options = {});

  test_node& node(std::size_t number) { return nodes_.at(number).value(); }
  address address_of(std::size_t number) const { return ports_.at(number).address(); }
  std::string file_of(std::size_t number) const;

  /// For the node's next start.
  void write_file(std::size_t number, const roster& shard);
  void reload(std::size_t number, const roster& shard);
  void erase_disk(std::size_t number);

  /// Files written from now on make the other nodes reach this one through a relay.
  local::relay& put_behind_relay(std::size_t number);

  testing::AssertionResult shows(std::size_t number, std::string_view field,
                                 std::string_view value);
  testing::AssertionResult leads(std::size_t number) {
    return shows(number, "repl_takes_writes", "1");
  }

  /// In sync, and with all that the primary has written.
  testing::AssertionResult catches_up(std::size_t replica, std::size_t primary = 0);
  testing::AssertionResult becomes_a_copy(std::size_t replica, std::size_t primary = 0);

  raw_client reader_of(std::size_t number);  ///< It has said READONLY.
  contents contents_of(std::size_t number);
  std::string metrics_of(std::size_t number);

private:
  local::temporary_directory scratch_;
  std::array<local::reserved_port, max_nodes> ports_;
  std::array<std::optional<local::relay>, max_nodes> relays_;
  std::array<std::optional<test_node>, max_nodes> nodes_;
  int epoch_ = 0;
};

}  // namespace slotwise::test
