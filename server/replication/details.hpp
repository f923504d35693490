// What replication shows to people: in INFO, ROLE and the metrics.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/replication/orders.hpp"

namespace slotwise::replication {

/// Names a run of the stream that one leader wrote. Random.
enum class history_id : std::uint64_t { none = 0 };

enum class link_state : std::uint8_t { down, connecting, full_sync, streaming };

/// How one copy stands to the one that it follows. Either end can tell.
struct link_details {
  link_state state = link_state::down;
  std::uint64_t lag_bytes = 0;
  std::chrono::milliseconds lag{0};    ///< For how long it has lacked something, or may have.
  std::optional<time_point> heard_at;  ///< From the other end.
  std::uint64_t copied_bytes = 0;      ///< Of the full sync under way.
  std::uint64_t total_bytes = 0;       ///< An estimate.
};

struct follower_details : follower_status {
  address endpoint;  ///< As it announces itself. Empty until it has connected.
  link_details link;
};

/// Since the process started.
struct sync_counts {
  std::uint64_t full_served = 0;
  std::uint64_t partial_served = 0;
  std::uint64_t partial_refused = 0;  ///< Followers with an exact copy that had to sync afresh.
  std::uint64_t full_taken = 0;
  std::uint64_t partial_taken = 0;
  std::uint64_t sent_bytes = 0;  ///< On all links, those of slot moves too.
  std::uint64_t received_bytes = 0;
};

struct details {
  duty what = duty::hold;  ///< A lone node leads.
  copy_state copy = copy_state::empty;
  position at;
  history_id history = history_id::none;
  history_id previous_history = history_id::none;
  std::uint64_t previous_end = 0;  ///< The offset at which `history` began.

  std::uint64_t backlog_bytes = 0;
  std::uint64_t backlog_first_offset = 0;
  bool backed_up = false;  ///< Writes are waiting for a link.

  // A follower's.
  node_info source;
  link_details link;
  bool in_sync = false;
  std::string problem;  ///< Why its last link ended or failed. Empty while it has one.

  // A leader's, or a lender's.
  std::vector<follower_details> followers;  ///< One for each of its peers.
  std::vector<move_status> exports;
  std::vector<move_status> imports;

  sync_counts counts;
};

}  // namespace slotwise::replication
