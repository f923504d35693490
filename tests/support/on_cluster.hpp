// Fixtures that lend each test a real server or cluster, and what tests ask of its nodes.
#pragma once

#include "support/checks.hpp"
#include "support/test_client.hpp"
#include "support/test_engine.hpp"

#include <slotwise/local/cluster.hpp>
#include <slotwise/local/relay.hpp>
#include <slotwise/local/wait.hpp>

#include <optional>
#include <string>
#include <vector>

namespace slotwise::test {

using namespace std::chrono_literals;
using local::eventually;

/// Three shards that the tests of one program share, since a cluster takes two seconds to start.
/// Each test finds it whole and empty with its counters at zero, and may freeze and kill nodes. It
/// never fails over by itself, so slotwise-servers run on a topology file.
class on_cluster : public needs_engine {
protected:
  explicit on_cluster(std::size_t replicas = 0, bool moves_slots = false)
      : replicas_(replicas), moves_slots_(moves_slots) {}
  void SetUp() override;
  void TearDown() override;

  local::cluster& cluster() const { return *cluster_; }
  local::server& primary(std::size_t shard) const { return cluster_->primary(shard); }

  /// `count` keys of `shard`, each in a slot of its own.
  std::vector<std::string> keys_in(std::size_t shard, std::size_t count) const;
  std::string key_in(std::size_t shard) const { return keys_in(shard, 1).front(); }

  /// The sum of `calls_of` over the nodes that are awake.
  std::int64_t cluster_calls_of(std::string_view command) const;
  /// Waits until just so many clients are blocked on the primary of `shard`.
  bool blocked_on(std::size_t shard, int clients) const;
  /// Returns once `db` is connected to every node. Some tell their zone only then.
  void await_connections(test_client& db) const;

  options settings;  ///< Patient, and seeded with the primaries.

private:
  std::size_t replicas_;
  bool moves_slots_;
  local::cluster* cluster_ = nullptr;
};

/// The same for tests that move slots. slotwise-servers need etcd for that.
class on_resharding_cluster : public on_cluster {
protected:
  on_resharding_cluster() : on_cluster(0, true) {}

  /// Returns once the primaries know of the new owner.
  void move_slot(hash_slot slot, std::size_t to) const;
};

/// The same with two replicas a shard, so that each shard has a copy in every zone.
class on_replicated_cluster : public on_cluster {
protected:
  on_replicated_cluster() : on_cluster(2) {}

  /// Puts the client in `zone`, and tells it the nodes' zones if they do not.
  void read_from_zone(const std::string& zone);
  local::server& copy_in(std::size_t shard, std::string_view zone) const;

  /// Stores `value`, and waits until the replicas have it.
  void store(const std::string& key, const std::string& value) const;
};

/// A standalone server for this test alone.
class on_server : public needs_engine {
protected:
  void SetUp() override;
  local::server& server() { return server_.value(); }

  options settings;  ///< Patient.

private:
  std::optional<local::server> server_;
};

/// `key:0`, `key:1` and so on.
std::vector<std::string> numbered_keys(std::size_t count);

/// How often `node` has run a command, such as `get` or `cluster|slots`.
std::int64_t calls_of(local::server& node, std::string_view command);

/// How many connections to `node` carry the client name `name`.
std::size_t connections_named(local::server& node, std::string_view name);

/// Makes the client dial `relay` in place of `node`.
void divert(options& settings, const address& node, const local::relay& relay);

}  // namespace slotwise::test
