// The seam between deciding and copying: what a node is told to be, and what it reports.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/topology.hpp>

namespace slotwise::replication {

using time_point = std::chrono::steady_clock::time_point;

/// Rises each time that a shard is given a primary, the same node again included.
enum class term : std::uint64_t { none = 0 };

constexpr std::uint64_t to_number(term of) noexcept { return static_cast<std::uint64_t>(of); }
constexpr term next_after(term last) noexcept { return term{to_number(last) + 1}; }

/// Names one attempt at moving some slots. Never used twice in a cluster.
enum class move_id : std::uint64_t { none = 0 };

enum class duty : std::uint8_t {
  /// Takes nothing in, sends nothing out, and makes no promise. Its position comes to rest.
  hold,
  /// Copies from `source`, if that says it leads in `in_term` (or lends its data). This may replace
  /// all that the node has, so whoever orders it knows that the source has the better copy.
  follow,
  /// Follows nobody and takes no writes, but lets `peers` copy it: for a primary that lost data.
  lend,
  /// Takes writes, and lets `peers` follow. A new term begins a new history.
  lead,
};

struct export_order {
  move_id id = move_id::none;
  std::vector<slot_range> slots;
  node_info target;
  std::uint64_t bytes_per_second = 0;  ///< For the first copy. 0: no limit.
  bool paused = false;                 ///< Commands on the slots wait, reads too.

  bool operator==(const export_order&) const = default;
};

struct import_order {
  move_id id = move_id::none;
  std::vector<slot_range> slots;

  bool operator==(const import_order&) const = default;
};

/// A whole state to be in, so giving it twice does no harm.
struct orders {
  std::uint64_t serial = 0;  ///< Rises whenever anything below changes.
  duty what = duty::hold;
  std::string shard;  ///< A copy that was made for another shard serves no reads.
  term in_term = term::none;
  node_info source;
  std::vector<node_id> peers;

  /// A follower answers each of its primary's requests with a promise of this length. 0: none.
  std::chrono::milliseconds promise{0};

  // The rest is for a leader.

  bool writes_paused = false;  ///< Writes wait, and so do expiry and eviction.

  std::vector<slot_range> slots;  ///< Its own, if whoever orders says.
  /// Their keys are deleted, unless they are being moved. Keys in any other slot that is not its
  /// own are kept, and logged. Unset: all are kept in silence.
  std::optional<std::vector<slot_range>> discarded;

  std::vector<export_order> exports;
  std::vector<import_order> imports;

  bool operator==(const orders&) const = default;
};

enum class copy_state : std::uint8_t {
  empty,    ///< It has never led, and no full sync has begun. It may hold a lone node's keys.
  filling,  ///< A full sync has begun and not ended, so it is worth nothing.
  /// The process ended uncleanly. It has all up to its position, and some of what came after. It
  /// can lead in a new term, or lend; to follow, it syncs afresh.
  ragged,
  exact,  ///< It has all up to its position, and nothing more.
};

constexpr bool is_whole(copy_state copy) noexcept {
  return copy == copy_state::ragged || copy == copy_state::exact;
}

/// Of two whole copies, the greater is the more advanced.
struct position {
  term in_term = term::none;  ///< Of the history that it last wrote or followed.
  std::uint64_t offset = 0;   ///< In bytes of the stream. It runs on from one history to the next.

  auto operator<=>(const position&) const = default;
};

struct follower_status {
  node_id id;
  bool connected = false;
  bool in_sync = false;      ///< Its full sync is over, and it is not too far behind.
  std::uint64_t offset = 0;  ///< That it has applied.
  /// When the last request was sent that it answered with a promise, in this term.
  time_point promise_asked_at;
};

enum class move_state : std::uint8_t {
  copying,
  caught_up,  ///< The first copy is over, and little is left: a pause would be short.
  /// The slots are paused, and all that they hold is durable on the target and on its followers
  /// that are in sync.
  handed_over,
  failed,  ///< For good: another attempt needs another id.
};

struct move_status {
  move_id id = move_id::none;
  move_state state = move_state::copying;
  std::uint64_t copied_bytes = 0;
  std::uint64_t total_bytes = 0;  ///< An estimate.
  std::string problem;
};

struct status {
  /// The orders that are in full effect: after `hold` or a pause, `at` will not move again.
  std::uint64_t serial = 0;

  bool loaded = false;  ///< Until then the rest means nothing, and no order takes effect.
  bool failed = false;  ///< The store takes no more writes.
  bool has_keys = false;
  copy_state copy = copy_state::empty;
  position at;

  // A follower's.
  bool connected = false;
  bool in_sync = false;  ///< It may serve reads.
  /// When it last gave a promise, or else when the process started, since it may have before.
  time_point promised_at;

  // A leader's.
  std::vector<follower_status> followers;  ///< One for each of its peers.
  std::vector<move_status> exports;
  std::vector<move_status> imports;  ///< `handed_over` once the source's last byte is durable.
};

}  // namespace slotwise::replication
