// Load that records when each write was submitted and what became of it, and the check on that.
#pragma once

#include "etcd_cluster.hpp"
#include "support/repeating.hpp"

#include <slotwise/client.hpp>

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace slotwise::test {

struct recorded_write {
  std::string key;
  time_point submitted;  ///< Just before it was sent.
  time_point ended;      ///< Just after its reply came.
  std::string error;     ///< Empty: it was acknowledged.
};

/// Safe to use from any thread.
class history {
public:
  void add(recorded_write write);
  std::vector<recorded_write> acknowledged() const;
  std::set<std::string> errors() const;

  /// Waits until a write that was submitted after `since` is acknowledged, and gives the time in
  /// between. Throws after a minute.
  std::chrono::nanoseconds writable_after(time_point since) const;

  /// The same for one that is answered, either way.
  void wait_for_reply_after(time_point since) const;

private:
  time_point first_reply(time_point since, bool must_succeed) const;

  mutable std::mutex mutex_;
  std::vector<recorded_write> writes_;
};

/// The writes that `deposed` acknowledged, though they were submitted after `successor` had first
/// acknowledged one. There must be none.
std::size_t count_late_writes(const history& deposed, const history& successor);

/// Writes new keys to each shard through one of our clients, which the shards share.
class shard_load {
public:
  shard_load(const options& settings, const std::vector<std::string>& tags);

  const history& of(std::size_t shard) const { return shards_.at(shard); }

  /// The longest `history::writable_after` of any shard.
  std::chrono::nanoseconds writable_after(time_point since) const;

  /// Stops, and counts the acknowledged writes whose keys are gone.
  std::size_t stop_and_count_lost();

private:
  client db_;
  std::vector<history> shards_;
  repeating threads_;
};

/// Writes new keys to one node, whatever its role. It does not wait for replies, so that a node
/// that thaws finds writes that were submitted while it was frozen.
class node_load : public history {
public:
  /// With `confirmed`, a write counts as acknowledged only once WAIT has found it on a replica.
  node_load(const address& node, const std::string& tag, bool confirmed = false);

  void stop() { thread_.stop(); }

private:
  repeating thread_;
};

/// How many of the keys that `writes` had acknowledged are gone.
std::size_t count_lost(client& db, const history& writes);

}  // namespace slotwise::test
