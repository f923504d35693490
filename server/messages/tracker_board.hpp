// All of the node's tracking clients, and the prefixes of those in broadcast mode.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "server/messages/tracker.hpp"

namespace slotwise::messages {

using prefix_set = std::set<std::string, std::less<>>;

/// Safe to use from any thread. Which keys were read is in each worker's `tracked_keys`.
class tracker_board {
public:
  using tracker_set = std::set<std::shared_ptr<tracker>>;

  explicit tracker_board(std::size_t table_keys) noexcept : max_keys(table_keys) {}

  /// Also adds prefixes to a tracker that is there.
  void add(const std::shared_ptr<tracker>& client, const prefix_set& prefixes);
  void remove(const std::shared_ptr<tracker>& client, const prefix_set& prefixes);

  // One load each.
  std::size_t trackers() const noexcept { return tracker_count_; }
  std::size_t prefixes() const noexcept { return prefix_count_; }
  /// Rises just before every tracker is told to forget all. What tables held until then is void.
  std::uint64_t flushes() const noexcept { return flushes_; }

  /// Calls `visit(prefix, trackers)`, under a lock, for each prefix of `key` that has any.
  void for_each_prefix(
      std::string_view key,
      const std::function<void(std::string_view, const tracker_set&)>& visit) const;

  /// Tells every tracker to forget all: now, or when the next `flush_scope` ends if one is open.
  void flush();

  /// Lets the workers' parts of one FLUSHALL be told of as one.
  class flush_scope {
  public:
    explicit flush_scope(tracker_board& board);
    flush_scope(const flush_scope&) = delete;
    flush_scope& operator=(const flush_scope&) = delete;
    ~flush_scope();

  private:
    tracker_board& board_;
  };

  std::atomic<std::size_t> max_keys;  ///< Of all tables together. 0: only their bytes are bounded.

private:
  void tell_all();

  mutable std::mutex mutex_;
  tracker_set all_;
  std::map<std::string, tracker_set, std::less<>> by_prefix_;
  std::map<std::size_t, std::size_t> prefix_sizes_;  // How many there are of each.
  std::size_t open_scopes_ = 0;
  bool flush_owed_ = false;
  std::atomic<std::size_t> tracker_count_{0};
  std::atomic<std::size_t> prefix_count_{0};
  std::atomic<std::uint64_t> flushes_{0};
};

}  // namespace slotwise::messages
