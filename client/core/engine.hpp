// The client without its I/O: what a network layer, or a simulator, drives.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/detail/milestone.hpp>

#include "core/dispatcher.hpp"
#include "core/refresh_round.hpp"
#include "core/subscriptions.hpp"

namespace slotwise::core {

/// Belongs to one loop. Calls complete from inside turn() and the links' events, and their handlers
/// may use any function here but turn() and abandon(): those only take note of a wish, for the next
/// turn. So the core is never entered twice, and all that one turn brings is written together.
class engine final : private node_host {
public:
  enum class refreshes : std::uint8_t { own, delegated };

  /// `seed` decides every random choice. If `settings` are not valid, everything fails saying so.
  engine(options settings, environment& outside, engine_counters& counters, std::uint64_t seed,
         refreshes source = refreshes::own);
  ~engine();

  /// Takes all of `calls`. The first also starts connecting.
  void submit(detail::call_list& calls);
  /// Ends the calls and the wait that bear `ticket`, if they are still going.
  void cancel(std::uint64_t ticket);
  /// Starts connecting, and tells `waiter`, which may be null, how that went.
  void connect(detail::milestone* waiter);
  /// Refuses new calls, and gives the others `grace` to finish. `waiter` may be null.
  void close(duration grace, detail::milestone* waiter);
  /// Drops every call and waiter without running user code, and closes at once.
  void abandon();

  /// Does everything that is due.
  void turn();

  subscriptions& topics() noexcept { return subscriptions_; }
  void reauthenticate(const credentials& login);
  result<route> explain(std::string_view key, std::optional<read_policy> policy);

  /// For engines that share their refreshes: a follower's wish, and the leader's answer.
  void refresh_for_follower();
  void follow(refresh_report report);

  bool closed() const noexcept { return closed_; }
  /// Whether anything but the passing of time needs the loop to run.
  bool busy() const;
  /// When turn() is next needed, if nothing else happens.
  time_point next_wake_up() const noexcept { return context_.next_wake_up(); }

private:
  struct simple_alarm final : alarm {
    void ring() override {}
  };

  void on_answer(detail::call& call, node& from, resp::view reply) override;
  void on_lost(detail::call& call, node& from, const error& cause) override;
  void on_returned(detail::call& call, const error& cause) override;
  void on_push(node& from, const push& heard, bool awaited) override;
  void on_deafened(node& which) override;
  void on_late(detail::call& call, node& at) override;
  std::optional<duration> hedge_after() const override;
  void on_fallen_sick(node& which) override;
  void on_trouble() override;
  void on_reassigned() override;
  void on_zone_learned() override;
  void schedule_flush(node& which) override;
  std::string& write_buffer() override { return write_buffer_; }
  std::optional<duration> peer_latency(const node& except) override;
  void on_busy(bool busy) override;

  void start_calls();
  bool is_plain_fan_out(detail::call_list& calls) const;
  void give_head_start(detail::call_list& calls);
  void apply_cancellations();
  void begin_refresh();
  void end_refresh(result<refresh_round::answer> outcome);
  void apply(const refresh_report& report);
  void publish();
  void settle_connecting();
  void settle_closing();
  void shut_down();

  context context_;
  slot_gates gates_;
  refresh_schedule schedule_;
  detail::intrusive_list<node> to_flush_;
  std::size_t busy_connections_ = 0;
  routing_table table_;
  dispatcher dispatcher_;
  subscriptions subscriptions_{context_, table_, dispatcher_, schedule_};
  std::unique_ptr<refresh_round> round_;
  std::string write_buffer_;

  detail::call_list submitted_;
  detail::call_list turned_away_;  // Submitted after close(), or under invalid settings.
  std::vector<std::uint64_t> cancelled_;
  std::vector<node*> fallen_sick_;  // Retained.
  std::optional<refresh_report> followed_;

  std::optional<error> invalid_;
  std::shared_ptr<const topology> published_;
  std::optional<address> doubted_source_;
  bool asked_in_vain_ = false;  // The last refresh was requested, and changed nothing.
  std::vector<detail::milestone*> connecting_;
  std::optional<error> connect_failure_;
  time_point warm_by_ = never;
  std::vector<detail::milestone*> closing_;
  time_point close_by_ = never;
  simple_alarm milestone_alarm_;  // Brings about a turn at warm_by_ and close_by_.
  refreshes source_;
  bool zones_changed_ = false;
  bool closed_ = false;
};

}  // namespace slotwise::core
