// What a cluster keeps in etcd: one record for each kind of key.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/cluster/description.hpp"
#include "server/etcd/types.hpp"
#include "server/replication/orders.hpp"

namespace slotwise::control {

using replication::copy_state;
using replication::move_id;
using replication::position;
using replication::term;
using replication::time_point;
using server::node_health;
using std::chrono::milliseconds;

/// Of every value. One of a later version is left alone. Unknown fields are ignored.
inline constexpr int schema_version = 1;

inline constexpr std::size_t max_replicas = 15;
inline constexpr std::chrono::seconds min_lease{2};
inline constexpr std::chrono::seconds max_lease{60};

/// Names one process, from its start to its end. Random.
enum class run_id : std::uint64_t { none = 0 };

/// Written once, when the cluster is created.
struct cluster_settings {
  std::uint32_t replicas = 2;  ///< That each shard should have.
  std::chrono::seconds lease{3};
  std::chrono::seconds replace_after{60};  ///< A replica dead for so long gives way to a spare.

  bool operator==(const cluster_settings&) const = default;
};

struct replica_record {
  std::string id;
  node_health health = node_health::loading;
  /// Set until it has been seen in sync: its position when it was added. While it is still there,
  /// what it holds is not this shard's.
  std::optional<position> came_with;

  bool operator==(const replica_record&) const = default;
};

/// A planned failover. The controller orders it, and the primary commits or aborts it.
struct handover_record {
  std::string request;
  std::string to;
  milliseconds pause_limit{0};
  std::string problem;  ///< Not empty: it was aborted.

  bool operator==(const handover_record&) const = default;
};

/// An attempt to move slots out of a shard. The controller orders it, and the source's primary
/// commits or aborts it. It is also aborted once either shard's term is no longer the one here.
struct move_record {
  move_id id = move_id::none;
  std::string request;
  std::vector<slot_range> slots;
  std::string to;  ///< A shard.
  term from_term = term::none;
  term to_term = term::none;
  std::uint64_t bytes_per_second = 0;
  milliseconds pause_limit{0};
  std::string problem;  ///< Not empty: it was aborted.

  bool operator==(const move_record&) const = default;
};

struct shard_record {
  term in_term = term::none;
  std::vector<slot_range> slots;
  std::string primary;
  run_id primary_run = run_id::none;  ///< A term is given to one process.
  node_health primary_health = node_health::online;
  bool primary_was_spare = false;  ///< Until this term. The keys that it came with are given up.
  std::vector<replica_record> replicas;
  /// Not 0: a failover, so numbered, is under way, and replicas take nothing in.
  std::uint64_t failover = 0;
  std::optional<handover_record> handover;
  std::optional<move_record> move;

  const replica_record* replica(std::string_view id) const noexcept;

  /// Begins a term. The former primary takes the place of a replica that is so promoted.
  void promote(const std::string& node, run_id run, node_health of_former);

  bool operator==(const shard_record&) const = default;
};

/// Where a node is. Written by the node.
struct node_record {
  address endpoint;
  std::string hostname;
  std::string zone;

  bool operator==(const node_record&) const = default;
};

/// Under the node's lease.
struct liveness_record {
  run_id run = run_id::none;

  bool operator==(const liveness_record&) const = default;
};

/// Under the lease of the node that runs the controller.
struct election_record {
  std::string node;

  bool operator==(const election_record&) const = default;
};

enum class standing : std::uint8_t {
  placed,   ///< In a shard.
  freed,    ///< A spare, whose keys are left over from this cluster and may be dropped.
  retired,  ///< Removed by an operator: it is given nothing to do.
};

/// Written by the controller. A node without one is a spare whose keys, if any, are precious.
struct standing_record {
  standing is = standing::placed;

  bool operator==(const standing_record&) const = default;
};

/// What a node says of itself. It outlives the process, so it counts only while `run` is live.
struct report_record {
  run_id run = run_id::none;
  bool loaded = false;
  bool failed = false;    ///< Its store takes no more writes.
  bool stopping = false;  ///< It is shutting down.
  bool has_keys = false;  ///< Given only by a spare.
  copy_state copy = copy_state::empty;
  std::optional<position> at;  ///< Given only while at rest.

  std::string shard;  ///< Whose orders it obeys. Empty for a spare.
  term in_term = term::none;
  /// The revision that it has seen: a primary, of its shard's key; a spare, of its standing.
  etcd::revision as_of = etcd::revision::none;

  bool hears_primary = false;
  bool in_sync = false;

  std::uint64_t failover = 0;  ///< For which it has come to rest.
  bool promise_over = false;   ///< Given only with `failover`, as is the next.
  bool witnessed = false;      ///< This process has followed or led in the shard.

  // Of the slots that it is sending, at most once a second.
  std::uint64_t copied_bytes = 0;
  std::uint64_t total_bytes = 0;

  bool holds_a_copy() const noexcept { return !failed && is_whole(copy); }
  bool operator==(const report_record&) const = default;
};

/// What a primary vouches for, so that its successor need not wait out a whole lease.
struct pledge_record {
  std::string shard;
  term in_term = term::none;
  /// It acknowledges nothing without a fresh promise from each of these, whatever its lease.
  std::vector<std::string> bound_to;
  bool resigned = false;  ///< It acknowledges nothing more in this term.

  bool operator==(const pledge_record&) const = default;
};

struct shard_plan {
  std::string id;  ///< 40 hexadecimal digits.
  std::vector<slot_range> slots;
  std::string primary;
  std::vector<std::string> replicas;

  std::vector<std::string> members() const;  ///< The primary comes last.
  bool operator==(const shard_plan&) const = default;
};

enum class request_kind : std::uint8_t {
  create,      ///< `settings`, `shards`, `force`.
  add_shards,  ///< `shards`, without slots; `force`.
  /// Ends the retirement of `node`, and with `force` gives up its keys. With a `shard`, makes it a
  /// replica of that; otherwise it is a spare.
  add_node,
  failover,  ///< Planned: of `shard`, to `node` or else to the replica that suits best.
  move,      ///< `slots`, from wherever they are, to `shard`, at `bytes_per_second` per source.
  /// Retires `node`. A primary first hands over, or if it has no replica its shard is removed. With
  /// `force`, a dead primary is replaced even if that loses the shard's keys.
  remove_node,
  /// Spreads the slots of `shard` over the others, at `bytes_per_second`. Its nodes become spares,
  /// or with `retire` are retired.
  remove_shard,
};

enum class request_state : std::uint8_t { waiting, running, done, failed, cancelled };

/// An operator's wish. Put it under a new name, conditional on the key being missing; to cancel it,
/// set `cancel`, conditional on its revision. The controller deletes it an hour after it has ended.
struct request_record {
  request_kind kind = request_kind::create;
  cluster_settings settings;
  std::vector<shard_plan> shards;
  std::string shard;
  std::string node;
  std::vector<slot_range> slots;
  std::uint64_t bytes_per_second = 0;  ///< 0: no limit.
  bool force = false;                  ///< Keys may be lost.
  bool retire = false;
  bool cancel = false;

  // The controller writes the rest.
  request_state state = request_state::waiting;
  std::uint32_t failures = 0;  ///< Attempts that were aborted.
  std::string note;            ///< What it is doing or waiting for, or why it failed.

  bool may_remove_shard() const noexcept {
    return kind == request_kind::remove_shard || kind == request_kind::remove_node;
  }
  bool ended() const noexcept { return state > request_state::running; }
  bool operator==(const request_record&) const = default;
};

/// Keys, relative to the cluster's prefix. Those that end in `/` are followed by an id or a name.
namespace keys {

/// What every node watches. The rest concerns only the controller and operators.
inline constexpr std::string_view shared = "state/";

inline constexpr std::string_view settings = "state/settings";
inline constexpr std::string_view election = "state/controller";
inline constexpr std::string_view shards = "state/shards/";
inline constexpr std::string_view nodes = "state/nodes/";
inline constexpr std::string_view live = "state/live/";
inline constexpr std::string_view standings = "state/standings/";
inline constexpr std::string_view reports = "work/reports/";
inline constexpr std::string_view pledges = "work/pledges/";
inline constexpr std::string_view requests = "work/requests/";

inline std::string of(std::string_view family, std::string_view name = {}) {
  return std::string(family).append(name);
}

}  // namespace keys

/// The JSON of any record above that has a key.
template <class Record>
std::string encode(const Record& record);

/// Nothing, if `text` is not such a record or is of a later version.
template <class Record>
std::optional<Record> decode(std::string_view text);

}  // namespace slotwise::control
