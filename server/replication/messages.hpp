// What two nodes say to each other, beside the stream's bytes.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>

#include "server/replication/frames.hpp"
#include "server/replication/lineage.hpp"
#include "server/replication/peer_standing.hpp"

namespace slotwise::replication {

struct follow_request {
  static constexpr frame_kind kind = frame_kind::follow_request;

  node_id id;
  address endpoint;
  term in_term = term::none;
  copy_state copy = copy_state::empty;
  lineage line;
  std::uint64_t offset = 0;

  auto fields() {
    return std::tie(id.text, endpoint.host, endpoint.port, in_term, copy, line, offset);
  }
};

struct move_request {
  static constexpr frame_kind kind = frame_kind::move_request;

  move_id id = move_id::none;
  std::uint64_t slots_digest = 0;

  auto fields() { return std::tie(id, slots_digest); }
};

struct question {
  static constexpr frame_kind kind = frame_kind::question;

  static auto fields() { return std::tie(); }
};

struct standing {
  static constexpr frame_kind kind = frame_kind::standing;

  peer_standing said;

  auto fields() {
    return std::tie(said.id.text, said.loaded, said.failed, said.has_keys, said.what,
                    said.ordered_term, said.copy, said.at.in_term, said.at.offset, said.history,
                    said.previous_history);
  }
};

/// To a move's source, only its arrival says anything.
struct welcome {
  static constexpr frame_kind kind = frame_kind::welcome;

  node_id id;
  duty what = duty::lead;
  term in_term = term::none;
  bool afresh = true;
  copy_state copy = copy_state::exact;  ///< The sender's, and so the follower's to be.
  lineage line;
  std::uint64_t start = 0;  ///< The offset of the first byte that will be sent.

  auto fields() { return std::tie(id.text, what, in_term, afresh, copy, line, start); }
};

/// Either end's last word.
struct refusal {
  static constexpr frame_kind kind = frame_kind::refusal;

  std::string reason;
  bool for_now = false;  ///< The sender may only be waiting for its orders.

  auto fields() { return std::tie(reason, for_now); }
};

struct heartbeat {
  static constexpr frame_kind kind = frame_kind::heartbeat;

  std::int64_t sent_at = 0;  ///< On the sender's clock.
  std::uint64_t end = 0;
  std::uint64_t copied_bytes = 0;
  std::uint64_t total_bytes = 0;
  bool writes_paused = false;

  auto fields() { return std::tie(sent_at, end, copied_bytes, total_bytes, writes_paused); }
};

struct acknowledgement {
  static constexpr frame_kind kind = frame_kind::acknowledgement;

  /// How many bytes of changes and pieces the link may have carried. With this bound the receiver
  /// can always read on, so no heartbeat is ever stuck behind a slow disk.
  std::uint64_t granted_bytes = 0;
  bool whole = false;  ///< The first copy is over. Until then the offsets mean nothing.
  bool in_sync = false;
  std::uint64_t applied = 0;
  std::uint64_t durable = 0;  ///< An offset from a follower; a barrier from a move's target.

  std::int64_t answers = 0;  ///< The last heartbeat's `sent_at`.
  std::int64_t promise_ms = 0;
  std::int64_t lag_ms = 0;

  auto fields() {
    return std::tie(granted_bytes, whole, in_sync, applied, durable, answers, promise_ms, lag_ms);
  }
  bool operator==(const acknowledgement&) const = default;
};

/// Takes effect when all that came before it has been applied.
struct mark {
  static constexpr frame_kind kind = frame_kind::mark;

  enum class meaning : std::uint8_t {
    floor = 1,    ///< Keys that expire before `value` are gone.
    copied = 2,   ///< The first copy is over, but for `value` unreadable records.
    barrier = 3,  ///< Make all durable, and say so. `value` rises.
    last = 4,     ///< A barrier after which a move sends no more changes.
  };

  meaning means{};
  std::int64_t value = 0;

  auto fields() { return std::tie(means, value); }
};

}  // namespace slotwise::replication
