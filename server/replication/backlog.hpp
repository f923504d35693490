// The recent part of a node's stream, and the links that read it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/slot.hpp>

#include "server/replication/frames.hpp"

namespace slotwise::replication {

/// Safe to use from any thread. Holds about `limit_bytes`, and beside that one change of any size
/// for as long as a reader needs it.
class backlog {
public:
  /// One link's place, and the frames for it alone, each due at an offset.
  class reader;

  /// `wake` is called by the first append after `watch`.
  backlog(std::uint64_t limit_bytes, std::function<void()> wake);

  std::uint64_t limit_bytes() const noexcept { return limit_bytes_; }
  std::uint64_t begin() const;
  std::uint64_t end() const noexcept { return end_.load(); }

  /// Some reader that presses has fallen too far behind.
  bool backed_up() const noexcept {
    return end_.load(std::memory_order_relaxed) > brake_at_.load(std::memory_order_relaxed);
  }

  void append(std::optional<hash_slot> slot, std::string_view change);

  /// A whole record of another node's stream. A large one is shared with its `owner`, if any.
  void append_record(std::string_view record, std::shared_ptr<const std::string> owner);

  /// Forgets everything. There must be no reader.
  void restart_at(std::uint64_t offset);

  /// False if the end has moved from `seen`, or else asks for a `wake` when it does.
  bool watch(std::uint64_t seen);

  /// Starts at the end, or at `offset`; null if that is not held.
  std::shared_ptr<reader> open(std::optional<std::uint64_t> offset = {});
  void close(const reader& from);
  bool has_readers() const;

  /// With a `lag_bytes`, nothing that the reader needs is dropped, and the backlog is `backed_up`
  /// while it is further behind than that. With none it takes its chances.
  void press(reader& from, std::optional<std::uint64_t> lag_bytes);

  /// Puts a frame after all that has been appended, and before all that will be.
  void insert(reader& into, frame_kind kind, std::string payload);

  /// The next frame, which is `changes` of at most `max_bytes` or one that was inserted. Nothing if
  /// the reader is at the end, or has been overrun.
  std::optional<frame_kind> take(reader& from, std::size_t max_bytes, std::string& payload);

  struct reading {
    std::uint64_t offset = 0;
    std::uint64_t inserted_bytes = 0;  ///< Not yet taken.
    std::size_t marks = 0;             ///< Likewise.
    bool overrun = false;              ///< What it needs next has been dropped.
  };
  reading progress_of(const reader& from) const;

private:
  struct chunk {
    std::uint64_t start = 0;
    std::shared_ptr<const std::string> bytes;

    std::uint64_t end() const noexcept { return start + bytes->size(); }
  };
  using dropped_chunks = std::vector<chunk>;  // Freed after the lock is let go.

  void add(std::string_view header, std::string_view rest,
           std::shared_ptr<const std::string> whole);
  void copy_in(std::string_view bytes);
  void trim(dropped_chunks& dropped);
  bool keeps_front(const reader& each) const;
  void set_brake();

  const std::uint64_t limit_bytes_;
  const std::size_t chunk_bytes_;
  const std::function<void()> wake_;

  mutable std::mutex mutex_;
  std::deque<chunk> chunks_;
  std::string* tail_ = nullptr;  // The last chunk's, if it has room.
  std::uint64_t begin_ = 0;
  std::atomic<std::uint64_t> end_{0};
  std::atomic<std::uint64_t> brake_at_{UINT64_MAX};
  std::vector<std::shared_ptr<reader>> readers_;
  bool watched_ = false;
};

}  // namespace slotwise::replication
