// The time of day, as one command sees it in all its attempts.
#pragma once

#include <chrono>
#include <optional>

#include "server/storage/partition.hpp"

namespace slotwise::commands {

/// It stands still, so that a script asks for the same records each time. But it moves on once
/// another command has changed the slot, which may have stored a later time there.
class kept_time {
public:
  std::chrono::system_clock::time_point as_of(storage::frame_number last_change) {
    if (last_change_ != last_change) time_ = std::chrono::system_clock::now();
    last_change_ = last_change;
    return time_;
  }

  void clear() noexcept { last_change_.reset(); }

private:
  std::optional<storage::frame_number> last_change_;
  std::chrono::system_clock::time_point time_;
};

}  // namespace slotwise::commands
