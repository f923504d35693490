// Deletes the expired keys that nobody reads.
#pragma once

#include <cstddef>
#include <cstdint>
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

  void tick(unix_ms now) noexcept {
    now_ = now;
    due_ = true;
  }
  void hold(bool held) noexcept { held_ = held; }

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
  bool in_round_ = false;
  bool due_ = false;
  bool held_ = false;
};

}  // namespace slotwise::storage
