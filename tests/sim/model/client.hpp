// The real core, run by the virtual clock and connected to the model cluster.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <memory>

#include <slotwise/command.hpp>
#include <slotwise/detail/job.hpp>

#include "core/engine.hpp"
#include "core/front_door.hpp"
#include "sim/model/cluster.hpp"

namespace slotwise::sim {

/// Default options, with the model's seed.
options seeded_options();

/// Must not be destroyed while its world is still to run.
class client final : private core::environment {
public:
  using handler = std::function<void(const result<reply>&)>;

  struct caller {
    const void* parked_thread = nullptr;
    std::uint64_t ticket = 0;
  };

  client(cluster& servers, options settings);
  ~client();  // NOLINT(*-virtual-class-destructor)

  /// It is a violation if the core completes the call twice, or still holds it when it does.
  void submit(command<reply> work, handler done, caller from);
  void submit(command<reply> work, handler done) { submit(std::move(work), std::move(done), {}); }

  /// Runs any kind of work, as the front ends do. A cache hit completes inside this call.
  template <class Work>
  void exec(Work work, std::function<void(const detail::result_of<Work>&)> done, caller from) {
    auto* const next = new running<Work>(std::move(work), std::move(done));
    for (detail::call& each : next->calls) {
      each.parked_thread = from.parked_thread;
      each.ticket = from.ticket;
    }
    core::pass_front_door(*next, settings_, *this) ? engine_->submit(next->calls)
                                                   : next->finish_one();
  }

  /// Keeps its loop from running, as a slow handler or a busy machine would.
  void stall(duration time);
  bool stalled() const noexcept { return world_.now() < busy_until_; }
  /// The sum of its stalls so far.
  duration time_stalled() const noexcept {
    return time_stalled_ - std::max(duration(), busy_until_ - world_.now());
  }

  const options& settings() const noexcept { return settings_; }
  core::engine& engine() { return *engine_; }
  stats read_stats() const { return counters_->read(); }
  std::shared_ptr<const topology> map() { return counters_->engine(0).map(); }
  /// Destroys the engine and its counters, and says how much memory that gave back.
  std::size_t weigh_by_destroying();

  std::size_t threads = 1;

private:
  class call;

  template <class Work>
  class running final : public detail::job {
  public:
    running(Work work, std::function<void(const detail::result_of<Work>&)> done)
        : work_(std::move(work)), slots_(work_, *this), done_(std::move(done)) {}
    ~running() = default;

  private:
    void on_finished(bool abandoned) noexcept override {
      const std::unique_ptr<running> self(this);
      if (!abandoned) done_(slots_.value);
    }

    Work work_;
    detail::result_slots<Work> slots_;
    std::function<void(const detail::result_of<Work>&)> done_;
  };

  time_point now() override { return world_.now(); }
  std::unique_ptr<core::link> dial(const core::dial_request& request,
                                   core::link_listener& listener) override;
  void request_turn() override;
  void request_turn_at(time_point when) override;
  std::size_t calling_threads() override { return threads; }

  core::near_cache* cache() override { return counters_->cache(); }

  void turn();
  void bury(call& finished);

  cluster& cluster_;
  world& world_;
  options settings_;
  time_point busy_until_;
  duration time_stalled_{};
  std::uint64_t wake_ups_asked_ = 0;
  time_point counting_since_;
  std::size_t turns_counted_ = 0;
  std::deque<std::unique_ptr<call>> buried_;
  std::unique_ptr<core::stats_registry> counters_ =
      std::make_unique<core::stats_registry>(1, settings_.cache_bytes);
  std::unique_ptr<core::engine> engine_;
};

}  // namespace slotwise::sim
