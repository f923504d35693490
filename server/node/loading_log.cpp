// The log's lines on loading.
#include "server/node/loading_log.hpp"

#include <utility>

#include <fmt/core.h>

#include <slotwise/proto/quantity.hpp>

namespace slotwise::server {

void loading_log::tick() {
  const storage::store* store = node_->store();
  if (store == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  const node_phase phase = node_->phase();

  if (phase == node_phase::loading && now >= next_progress_) {
    next_progress_ = now + progress_interval;
    const storage::loading_progress progress = store->progress();
    log::info(fmt::format("loading the index: {} of {} segments", progress.done_segments,
                          progress.total_segments));
  }
  if (std::exchange(told_, phase) == phase) return;
  if (phase == node_phase::serving) {
    log::info(fmt::format("ready after {:.2f} s, with {} of live data",
                          std::chrono::duration<double>(now - node_->started).count(),
                          proto::format_size(store->space().live_bytes)));
  }
  if (phase == node_phase::failed) log::error("the store has failed: " + *store->failure());
}

}  // namespace slotwise::server
