// The ways to make a drill's calls.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include <slotwise/options.hpp>
#include <slotwise/stats.hpp>

#include "drill/schedule.hpp"
#include "drill/scoreboard.hpp"

namespace slotwise::program::drill {

/// Connects when it is made, or throws, and stops when it is destroyed. It makes each call when it
/// is due, or as soon after as it can, and never skips one.
class load {
public:
  load() = default;
  load(const load&) = delete;
  load& operator=(const load&) = delete;
  virtual ~load() = default;

  /// Returns at once. `calls` and `score` must outlive the load.
  virtual void start(const schedule& calls, clock::time_point origin, scoreboard& score) = 0;

  /// The client's counters, if it is slotwise.
  virtual std::optional<stats_source> stats() const = 0;
};

/// One `async_client` on one thread.
std::unique_ptr<load> make_async_load(const options& connection);

/// One `client` that `threads` threads block in.
std::unique_ptr<load> make_blocking_load(const options& connection, std::size_t threads);

/// Five hiredis workers that all shards share, as they would a proxy's pool. They call primaries
/// by `map`, and follow no redirect.
std::unique_ptr<load> make_shared_pool_load(const options& connection, const topology& map);

}  // namespace slotwise::program::drill
