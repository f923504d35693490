// Deletes the expired keys that nobody reads.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "server/storage/key_info.hpp"
#include "server/storage/log_writer.hpp"

namespace slotwise::storage {

struct partition_parts;

/// Goes round the slots in which something is due. It keeps no queue by time, which would double
/// the memory for an expiry. Each tick pays for a short slice, and more follow while they find
/// much.
class expiry_sweep {
public:
  explicit expiry_sweep(partition_parts& parts) noexcept : parts_(parts) {}

  void tick(unix_ms now) noexcept;
  void hold(bool held) noexcept { held_ = held; }
  bool held() const noexcept { return held_; }

  unix_ms floor() const noexcept { return floor_; }
  void raise_floor(unix_ms floor) noexcept { floor_ = std::max(floor_, floor); }
  void limit(std::optional<unix_ms> floor) noexcept {
    limit_ = floor.value_or(std::numeric_limits<unix_ms>::max());
    now_ = std::min(now_, limit_);
  }

  /// True if it wants another slice at once.
  bool poll();

private:
  struct cursor {
    std::size_t slot = 0;
    std::uint64_t digest = 0;
  };

  std::size_t collect();
  std::size_t collect_in_slot();

  partition_parts& parts_;
  std::vector<new_record> found_;
  cursor next_;
  unix_ms now_ = never;
  unix_ms floor_ = 0;
  unix_ms limit_ = std::numeric_limits<unix_ms>::max();
  bool in_round_ = false;
  bool due_ = false;
  bool held_ = false;
};

}  // namespace slotwise::storage
