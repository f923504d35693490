// Which of a client's writes WAIT has to confirm.
#pragma once

#include <optional>

#include "server/replication/orders.hpp"

namespace slotwise::commands {

/// A write made in one term may be gone in the next, however far that term's stream has got.
class write_trail {
public:
  /// Whether `wrote` needs a term: nothing earlier is waiting to be confirmed.
  bool needs_term() const noexcept { return answered_; }

  void wrote(replication::term in) noexcept {
    // Pipelined writes are reported in the order of their replies, not of their running.
    if (answered_ || (in != replication::term::none && in < first_term_)) first_term_ = in;
    answered_ = false;
    end_.reset();
  }

  /// How far replicas must have got, given the stream's `present` end. Nothing if the writes were
  /// made in another term.
  std::optional<replication::position> target(replication::position present) noexcept {
    if (!first_term_) return replication::position{present.in_term, 0};
    if (*first_term_ != present.in_term) return std::nullopt;
    if (!end_) end_ = present;
    return end_;
  }

  bool empty() const noexcept { return !first_term_; }

  /// The client knows that its writes are on a replica, or that this will never be known. Later
  /// ones start afresh.
  void answered() noexcept { answered_ = true; }

private:
  std::optional<replication::term> first_term_;
  std::optional<replication::position> end_;  // Unset until a WAIT has followed the last write.
  bool answered_ = true;
};

}  // namespace slotwise::commands
