// Runs one engine on one Asio executor.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include <asio/any_io_executor.hpp>
#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include "core/engine.hpp"
#include "core/front_door.hpp"
#include "net/inbox.hpp"
#include "net/network.hpp"

namespace slotwise::net {

/// How a driver belongs to a client that has several, or that has blocking callers.
struct membership {
  std::shared_ptr<core::stats_registry> stats;  ///< Null for a driver on its own.
  std::size_t index = 0;
  std::function<std::size_t()> calling_threads;
  std::shared_ptr<core::seat_ledger> seats;
  std::function<void(const core::refresh_report&)> share_refresh;
  std::function<void()> delegate_refresh;  ///< If set, this driver makes no refreshes itself.
};

class driver final : public std::enable_shared_from_this<driver>, private core::environment {
public:
  static std::shared_ptr<driver> make(asio::any_io_executor executor, options settings,
                                      membership place = {});
  driver(asio::any_io_executor executor, options settings, membership place);
  ~driver();

  // For any thread.

  /// Comes before a job's calls are submitted. See core::pass_front_door.
  bool admit(detail::job& job) {
    return !has_front_door_ || core::pass_front_door(job, settings_, *this);
  }
  void submit(detail::call_list& calls);
  /// Runs `task` on the loop, in order with submitted calls, or drops it if the loop is gone.
  void with_engine(std::function<void(core::engine&)> task);
  void reauthenticate();
  bool has_mail() const noexcept { return !inbox_->empty(); }
  bool inherited() const noexcept { return network_.process.inherited(); }
  const fork_mark& process() const noexcept { return network_.process; }
  const asio::any_io_executor& executor() const noexcept { return network_.executor; }
  const options& settings() const noexcept { return settings_; }
  const std::shared_ptr<core::stats_registry>& stats() const noexcept { return place_.stats; }
  std::shared_ptr<const topology> snapshot() const {
    return place_.stats->engine(place_.index).map();
  }

  // For the thread that runs the loop.

  core::engine& engine() noexcept { return engine_; }
  /// Submits and writes at once, without going round the loop.
  void submit_now(detail::call_list& calls);
  /// Waiting for a socket again costs a system call, which is best made while a server works. After
  /// this, the loop may run one handler, and then none before `resume_waiting`.
  void put_off_waiting() noexcept { network_.puts_off_waiting = true; }
  void resume_waiting();
  /// The executor's context is being destroyed.
  void abandon();

private:
  core::time_point now() override { return std::chrono::steady_clock::now(); }
  std::unique_ptr<core::link> dial(const core::dial_request& request,
                                   core::link_listener& listener) override;
  void request_turn() override;
  void request_turn_at(core::time_point when) override;
  std::size_t calling_threads() override;
  core::seat_ledger* shared_seats() override { return place_.seats.get(); }
  core::near_cache* cache() override { return place_.stats->cache(); }
  void on_refreshed(const core::refresh_report& report) override;
  void delegate_refresh() override { place_.delegate_refresh(); }

  bool on_loop() const noexcept;
  void wake();
  void read_mail();
  void turn();
  void renew_credentials();
  void plan_renewal(std::optional<core::duration> delay);

  membership place_;
  std::shared_ptr<inbox> inbox_;
  asio::steady_timer timer_;
  asio::steady_timer renewal_timer_;
  // The network must outlive the engine's links, and these settings must outlive it.
  const options settings_;
  const bool has_front_door_ = core::needs_front_door(settings_);
  network network_;
  core::engine engine_;
  std::optional<asio::io_context::executor_type> plain_executor_;
  std::shared_ptr<void> renewal_;
  bool turn_posted_ = false;
  bool renewal_planned_ = false;
  bool abandoned_ = false;
};

}  // namespace slotwise::net
