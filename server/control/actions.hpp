// What a member asks of the world after one step.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "server/control/schema.hpp"

namespace slotwise::control {

enum class transaction_id : std::uint64_t { none = 0 };

struct numbered_transaction {
  transaction_id id = transaction_id::none;
  etcd::transaction body;
};

enum class keep_alive_result : std::uint8_t {
  kept,
  ended,    ///< etcd said that there is no such lease.
  unknown,  ///< No answer.
};

struct log_line {
  bool warning = false;
  std::string text;  ///< Safe to print.
};

struct actions {
  // For the node, to be applied in this order: so a write that waited out a pause is redirected.

  /// If it has changed. The node may be in none of its shards, of which there may be none.
  std::optional<server::cluster_description> description;
  /// Always given, and it may fall. `min` if it may not at all, and `max` if nothing can depose it.
  time_point acknowledge_until = time_point::min();
  std::optional<replication::orders> orders;  ///< If they have changed.

  // For etcd.

  /// Drop the watch, with whatever it has not delivered. Read all the keys that begin with this
  /// (linearizably), and then watch them from the revision after.
  std::optional<std::string> load;
  std::optional<std::chrono::seconds> grant;
  std::optional<etcd::lease_id> keep_alive;
  /// Needs no answer. With `finished`, give it a moment to be sent.
  std::optional<etcd::lease_id> revoke;
  /// To be sent at once, side by side. One may be resent only if it cannot have arrived.
  std::vector<numbered_transaction> transactions;

  std::vector<log_line> log;
  time_point wake_at = time_point::max();
  bool finished = false;  ///< After `stop`.

  void wake_by(time_point when) noexcept { wake_at = std::min(wake_at, when); }
};

}  // namespace slotwise::control
