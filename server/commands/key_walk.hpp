// A walk over the node's keys, worker by worker, in slices between which others are served.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/slot.hpp>

#include "server/commands/node_command.hpp"
#include "server/commands/task.hpp"
#include "server/storage/transaction.hpp"

namespace slotwise::commands {

struct listed_key {
  std::string name;
  storage::value_type type;
};

/// A key that is there from a walk's start to its end is met once, also if the walk is taken up
/// again from its `cursor`, for as long as the number of workers stays the same.
class key_walk {
public:
  /// Other slots than the shard's hold keys that are on their way here, or were left behind.
  enum class reach : std::uint8_t { shard, store };

  /// From `cursor`, where 0 is the start, over all keys or those of `only_slot`.
  key_walk(node_call& call, std::uint64_t cursor, std::optional<hash_slot> only_slot,
           reach within = reach::shard) noexcept;

  /// Below 2^62.
  static std::uint64_t cursor_of(storage::scan_position place) noexcept;

  /// At the end, after a failure, or once the client has left.
  bool over() const noexcept { return !next_ || failed() || !call_.client.connected(); }
  std::uint64_t cursor() const noexcept { return next_ ? cursor_of(*next_) : 0; }

  /// Reads the next slice, of about `count` keys at most. It may be empty.
  task advance(std::uint64_t count);
  const std::vector<listed_key>& slice() const noexcept { return slice_; }

  bool failed() const noexcept { return outcome_ != storage::outcome::done; }
  std::string_view error() const noexcept { return error_for(outcome_); }

private:
  std::size_t worker_at(hash_slot slot) const noexcept;
  std::optional<storage::scan_position> start_of_next_worker() const noexcept;
  std::size_t first_slot_from(std::size_t index, bool visible) const noexcept;

  node_call& call_;
  std::optional<hash_slot> only_slot_;
  reach within_;
  std::optional<storage::scan_position> next_;
  std::vector<listed_key> slice_;
  storage::outcome outcome_ = storage::outcome::done;
};

}  // namespace slotwise::commands
