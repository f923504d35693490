// A first copy: has the workers read some slots, and puts the pieces in order with the stream.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "server/replication/context.hpp"

namespace slotwise::replication {

class copier {
public:
  /// Pieces that wait for the link, or are being made. Each strand may add a piece to it.
  static constexpr std::uint64_t max_waiting_bytes = std::uint64_t{8} << 20U;

  /// `bytes_per_second` is 0 for no limit.
  copier(context& shared, std::shared_ptr<backlog::reader> into, const slot_mask& slots,
         std::uint64_t bytes_per_second);

  void set_rate(std::uint64_t bytes_per_second) noexcept { rate_ = bytes_per_second; }

  /// True once every piece has been inserted.
  bool step();

  std::uint64_t copied_bytes() const noexcept { return copied_bytes_; }
  std::uint64_t total_bytes() const noexcept;
  std::uint64_t unreadable_records() const noexcept;  ///< They are left out.
  storage::outcome failure() const noexcept { return failure_; }

private:
  struct plan;
  struct strand;

  /// A strand is its worker's while `work` is out.
  struct turn {
    std::shared_ptr<strand> state;
    ticket work;
    std::uint64_t quota = 0;
  };

  void deal_slots();
  void refill();

  context& shared_;
  std::shared_ptr<plan> plan_;
  std::vector<turn> turns_;
  ticket counting_;
  std::uint64_t rate_;
  double allowance_ = 0;  // Bytes. Negative after a piece that was larger.
  time_point refilled_at_;
  std::uint64_t promised_bytes_ = 0;  // The quotas that are out.
  std::uint64_t copied_bytes_ = 0;
  storage::outcome failure_ = storage::outcome::done;
};

}  // namespace slotwise::replication
