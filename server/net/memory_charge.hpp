// Counts a client's buffers against the total for all clients.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace slotwise::server {

struct memory_account {
  std::atomic<std::uint64_t>& all_clients;
  std::atomic<std::uint64_t> bytes{0};
};

/// One holder's part of an account. Holders may be on different threads.
class memory_charge {
public:
  /// Only whole units count, so that ordinary requests write nothing that workers share.
  static constexpr std::size_t unit_bytes = std::size_t{64} << 10U;

  /// Set it to 0 before the account ends.
  void set(memory_account& account, std::size_t bytes) noexcept {
    const std::uint64_t change = bytes - bytes % unit_bytes - charged_;  // May wrap around.
    if (change == 0) return;
    charged_ += change;
    account.bytes.fetch_add(change, std::memory_order_relaxed);
    account.all_clients.fetch_add(change, std::memory_order_relaxed);
  }

private:
  std::uint64_t charged_ = 0;
};

}  // namespace slotwise::server
