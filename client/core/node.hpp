// One server as the client sees it: its connections, its bulkhead and its breaker.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/bulkhead.hpp"
#include "core/connection.hpp"
#include "core/context.hpp"
#include "core/health.hpp"
#include "core/node_host.hpp"

namespace slotwise::core {

class node final : public detail::list_hook<node>, private alarm {
public:
  /// `rotation` picks which of the host's addresses is dialled first.
  node(context& shared, node_host& host, address endpoint, std::uint32_t rotation = 0);
  ~node();

  // Who it is.

  /// Takes what a map says. A zone that it lacks is filled in with what the node itself said.
  void describe(const node_info& announced, node_role role);
  void set_role(node_role role);
  const node_info& info() const noexcept { return info_; }
  const std::string& name() const noexcept { return name_; }
  node_role role() const noexcept { return role_; }
  locality place() const noexcept { return place_; }
  server_mode mode() const noexcept { return greeting_.mode; }
  const std::string& own_zone() const noexcept { return greeting_.zone; }

  // How it is.

  node_state state() const noexcept { return health_.state(); }
  bool healthy() const noexcept { return state() == node_state::healthy; }
  const health& breaker() const noexcept { return health_; }
  /// Why the breaker turns away a call with this much time, if it does.
  std::optional<error> refusal(duration timeout) const;
  /// Whether it has been silent for so long that it may never answer.
  bool overdue() const noexcept;
  /// Whether the last dial reached some other server than the one in the map.
  bool replaced() const noexcept { return replaced_; }
  /// Smoothed, and nothing before the first reply.
  std::optional<duration> latency() const noexcept { return latency_; }
  time_point latency_measured() const noexcept { return measured_; }
  bool connected() const noexcept;
  bool dialling() const noexcept;
  std::size_t address_count() const;

  // Using it.

  /// Queues a call. False if it needs a dedicated connection, and there is none for it.
  bool enqueue(detail::call& call);
  /// Keeps a call until its lease can have a connection.
  void await_connection(detail::call& call);
  bool has_calls_awaiting_connection() const noexcept { return !awaiting_connection_.empty(); }
  void flush();
  bool awaits_flush() const noexcept { return list_hook<node>::linked(); }
  /// Makes it keep its connections up from now on. Otherwise it hangs up whenever it is idle.
  void keep() {
    if (!kept_) start_keeping();
  }
  void stop_keeping();
  bool kept() const noexcept { return kept_; }
  /// Connects, and measures the latency unless that was done within `max_age`.
  void measure(duration max_age);
  /// Replaces its connections as they fall idle, at most once a second.
  void redial();
  void authenticate(const credentials& login);
  /// The calls on its connections, sent or not, but for those that block.
  std::vector<detail::call*> calls();
  /// Those, and the ones that block.
  std::vector<detail::call*> all_calls();
  /// Closes everything. Every call must have been withdrawn.
  void shut_down();

  // Topics: node_topics.cpp. Each one that is heard here holds the node.

  void add_topic() noexcept {
    ++topics_;
    retain();
  }
  void remove_topic() noexcept {
    --topics_;
    release();
  }
  bool has_topics() const noexcept { return topics_ > 0; }
  void unsubscribe(const topic& unwanted);

  bulkhead& limits() noexcept { return limits_; }
  node_counters& counters() noexcept { return *counters_; }
  const std::shared_ptr<node_counters>& shared_counters() const noexcept { return counters_; }
  traffic_counters& traffic() noexcept {
    return context_.counters.traffic[static_cast<std::size_t>(place_)];
  }

  /// Calls hold the node that they are at or bound for, so that it outlives its place in the map.
  void retain() noexcept { ++holders_; }
  void release() noexcept { --holders_; }
  bool unused() const noexcept;

  // What its connections report.

  dial_request dial_details() const { return {info_.endpoint, info_.hostname, rotation_}; }
  /// Whether a shared connection should dial although no call waits for it.
  bool wants_up(const connection& which) const noexcept;
  void on_connected(const greeting& said, bool recovered);
  void on_dial_failed(const error& cause, bool impostor);
  void on_connection_lost(const error& cause);
  void on_owing();
  void on_bytes() noexcept { health_.on_bytes(); }
  void on_refusal();
  void on_reply_timed(time_point sent, unsigned ahead);
  void on_replies_read(bool retiring);
  void look_again() { context_.advance_alarm(*this, context_.now()); }

private:
  using connection_list = std::vector<std::unique_ptr<connection>>;

  void ring() override;
  void start_keeping();
  void forget_failed_dials();
  void open_connections();
  connection& connection_for(hash_slot slot);
  connection* free_connection();
  connection* dedicated_to(detail::call& call, bool may_take);
  void lend_connections();
  connection* subscriber_connection();
  time_point tick_subscriber();
  time_point silent_since() const noexcept;
  time_point judge_silence();
  time_point probe();
  bool is_slow(duration latency, unsigned ahead);
  void set_zone(const std::string& zone);
  void announce_health();

  context& context_;
  node_host& host_;
  std::shared_ptr<node_counters> counters_ = std::make_shared<node_counters>();
  bulkhead limits_;
  health health_;
  connection_list shared_;  // Empty until it is first used.
  connection_list exclusive_;
  detail::call_list awaiting_connection_;
  std::unique_ptr<connection> subscriber_;
  std::size_t topics_ = 0;
  std::size_t holders_ = 0;
  node_role role_ = node_role::primary;
  locality place_ = locality::unknown;
  health::ailment announced_ = health::ailment::none;
  bool kept_ = false;
  bool replaced_ = false;
  std::uint32_t rotation_;

  std::optional<duration> latency_;
  time_point measured_;
  std::optional<duration> peers_latency_;
  time_point peers_asked_;
  time_point probed_;
  time_point redialled_;
  std::optional<error> dial_failure_;
  node_info info_;
  greeting greeting_;
  std::string name_;
};

}  // namespace slotwise::core
