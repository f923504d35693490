// The receiving half of a link: hands changes to the workers, and knows how far they have got.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/replication/applied_prefix.hpp"
#include "server/replication/context.hpp"
#include "server/replication/peer_link.hpp"
#include "server/replication/records.hpp"

namespace slotwise::replication {

/// May outlast a link. Destroying it cancels what has not been applied.
class intake {
public:
  /// What has been received and not applied, apart from one change of any size.
  static constexpr std::size_t window_bytes = std::size_t{8} << 20U;

  /// With `only`, it takes those slots and no others. Without, it takes a leader's stream and adds
  /// it to the backlog. Unless `start` is whole, it first voids its slots.
  intake(context& shared, milestone start, std::optional<slot_mask> only = {});

  /// False if the frame is malformed, or not of the stream.
  bool take(const frame& got);

  /// Forgets the old link's unfinished record, and its grant.
  void change_link();

  void step();

  const milestone& received() const noexcept { return received_; }
  const milestone& applied() const noexcept { return prefix_.reached(); }

  /// Keeps up only after a barrier, or with --fsync always.
  const milestone& durable() const noexcept { return durable_; }

  bool idle() const noexcept { return prefix_.idle(); }
  bool saw_last_mark() const noexcept { return saw_last_mark_; }
  std::uint64_t granted_bytes() const noexcept { return granted_bytes_; }

  /// `done`, or else why it can go no further.
  storage::outcome failure() const noexcept { return failure_; }

private:
  bool take_records(const frame& got);
  bool take_mark(std::string_view payload);
  void route(record_assembler::record& found);
  void hand_out();
  ticket apply_on(std::size_t worker, std::shared_ptr<const std::string> records);
  void keep_durable();

  context& shared_;
  const std::optional<slot_mask> only_;
  const lane_id lane_;
  record_assembler assembler_;
  std::vector<std::string> batches_;  // By worker.
  std::size_t batched_bytes_ = 0;
  milestone received_;
  milestone handed_out_;
  applied_prefix prefix_;
  milestone durable_;
  milestone syncing_to_;
  ticket syncing_;
  std::uint64_t link_bytes_ = 0;
  std::uint64_t granted_bytes_ = 0;
  bool saw_last_mark_ = false;
  storage::outcome failure_ = storage::outcome::done;
};

}  // namespace slotwise::replication
