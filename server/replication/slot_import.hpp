// The target's side of one attempt at moving slots.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/replication/followers.hpp"
#include "server/replication/intake.hpp"

namespace slotwise::replication {

/// What it applies reaches this node's followers through the feed, as any write does.
class slot_import {
public:
  slot_import(context& shared, followers& copies, const import_order& order);

  /// Takes one link in its life, and refuses any other.
  void admit(std::unique_ptr<peer_link> link, const move_request& asked);
  void step();

  /// Does nothing once it has failed.
  void fail(const std::string& why);

  const move_status& status() const noexcept { return status_; }
  const slot_mask& slots() const noexcept { return slots_; }

  /// Keys that expire from then on may still be written by the source. Unset: no limit.
  std::optional<storage::unix_ms> floor() const noexcept;

  /// It has all there is, so that FLUSHALL must wait.
  bool sealed() const noexcept { return intake_ && intake_->saw_last_mark(); }

private:
  void receive();
  void pass_barrier();

  context& shared_;
  followers& copies_;
  const slot_mask slots_;
  move_status status_;

  std::unique_ptr<peer_link> link_;
  std::optional<intake> intake_;
  std::uint64_t flushes_ = 0;
  acknowledgement next_ack_;
  acknowledgement last_ack_;

  std::uint64_t barrier_ = 0;         // The last that was applied.
  std::uint64_t barrier_offset_ = 0;  // In this node's own stream.
  ticket sealing_;
};

}  // namespace slotwise::replication
