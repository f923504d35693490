// The source's side of one attempt at moving slots.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/replication/caller.hpp"
#include "server/replication/outflow.hpp"

namespace slotwise::replication {

/// Both ends must mean the same slots.
std::uint64_t digest_of(const slot_mask& slots);

class slot_export {
public:
  slot_export(context& shared, const export_order& order);

  /// The gate has been set for it.
  void obey(const export_order& order);
  void step(storage::unix_ms floor);

  /// Does nothing once it has failed.
  void fail(const std::string& why);

  const move_status& status() const noexcept { return status_; }

private:
  void connect();
  void pass_barriers();
  void ask(mark::meaning means);

  context& shared_;
  const slot_mask slots_;
  std::uint64_t rate_;
  move_status status_;

  caller caller_;
  const time_point accept_by_;
  std::unique_ptr<peer_link> greeting_;
  std::optional<outflow> flow_;
  std::uint64_t flushes_ = 0;

  ticket pausing_;
  std::uint64_t barrier_ = 0;
  time_point barrier_at_;
  bool asked_last_ = false;
};

}  // namespace slotwise::replication
