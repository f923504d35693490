// When to refresh the topology: many reasons, one refresh.
#pragma once

#include <functional>
#include <optional>

#include "core/context.hpp"

namespace slotwise::core {

class refresh_schedule final : private alarm {
public:
  /// `start` makes a refresh, after which finish() must follow. A `follower` gets its maps from
  /// another engine, which does the pacing and the periodic ones.
  refresh_schedule(context& shared, bool follower, std::function<void()> start);
  ~refresh_schedule();

  /// Joins the refresh that is under way or planned, or plans one.
  void request() {
    context_.counters.refreshes_requested.add();
    join();
  }
  /// The same, for a request that was counted elsewhere.
  void join();

  void finish(std::size_t node_count, std::optional<error> failure);
  void stop();

  /// Whether a map may come soon enough to be worth waiting for.
  bool imminent() const noexcept {
    return (running_ && !follower_) || context_.now() >= not_before_;
  }
  /// Whether the latest refresh was asked for, rather than periodic.
  bool was_requested() const noexcept { return was_requested_; }
  /// Why the last refresh failed, if it did.
  const std::optional<error>& failure() const noexcept { return failure_; }
  /// How much the intervals are stretched for the cluster's size; 1 up to 100 nodes.
  double scale() const noexcept;

private:
  void ring() override;

  context& context_;
  std::function<void()> start_;
  std::optional<error> failure_;
  time_point not_before_;
  std::size_t node_count_ = 0;
  unsigned failures_ = 0;
  bool follower_;
  bool running_ = false;
  bool planned_ = false;
  bool was_requested_ = false;
  bool stopped_ = false;
};

}  // namespace slotwise::core
