// How much of a stream has been applied without a gap, although workers run ahead of each other.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "server/replication/ticket.hpp"
#include "server/storage/key_info.hpp"

namespace slotwise::replication {

/// A place in what a link has carried: the offset, and the marks that have been passed.
struct milestone {
  std::uint64_t offset = 0;
  bool whole = false;
  storage::unix_ms floor = storage::never;
  std::uint64_t barrier = 0;

  bool operator==(const milestone&) const = default;
};

class applied_prefix {
public:
  explicit applied_prefix(milestone start) noexcept : reached_(start) {}

  /// `then` is reached when this `work`, of so many `bytes`, and all before it have succeeded.
  void add(milestone then, std::size_t bytes, std::vector<ticket> work) {
    rounds_.push_back({then, bytes, std::move(work)});
    queued_bytes_ += bytes;
  }

  /// `done`, or else the failure at which the prefix has stopped for good.
  storage::outcome advance() {
    for (; !rounds_.empty(); rounds_.pop_front()) {
      for (const ticket& part : rounds_.front().work) {
        if (!part.done()) return storage::outcome::done;
        if (part.failed()) return part.result();
      }
      reached_ = rounds_.front().then;
      queued_bytes_ -= rounds_.front().bytes;
    }
    return storage::outcome::done;
  }

  const milestone& reached() const noexcept { return reached_; }
  std::size_t queued_bytes() const noexcept { return queued_bytes_; }
  bool idle() const noexcept { return rounds_.empty(); }

private:
  struct round {
    milestone then;
    std::size_t bytes;
    std::vector<ticket> work;
  };

  milestone reached_;
  std::deque<round> rounds_;
  std::size_t queued_bytes_ = 0;
};

}  // namespace slotwise::replication
