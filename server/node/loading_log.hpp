// Tells the log how loading goes, and when the store fails.
#pragma once

#include <chrono>

#include "server/node/node_state.hpp"

namespace slotwise::server {

class loading_log {
public:
  explicit loading_log(const node_state& node) noexcept : node_(&node) {}

  /// Call it a few times a second, from one thread.
  void tick();

private:
  static constexpr std::chrono::seconds progress_interval{2};

  const node_state* node_;
  node_phase told_ = node_phase::loading;
  std::chrono::steady_clock::time_point next_progress_ = node_->started + progress_interval;
};

}  // namespace slotwise::server
