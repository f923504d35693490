// One thread of the server, with its clients and its partition of the store.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/net/connection.hpp"
#include "server/net/executor.hpp"
#include "server/net/look_ahead.hpp"
#include "server/net/mailbox.hpp"
#include "server/net/poller.hpp"

namespace slotwise::server {

/// All is for its own thread, unless it says otherwise.
class worker final : private watcher {
public:
  using time_point = std::chrono::steady_clock::time_point;
  using chore = std::packaged_task<void(worker&)>;

  /// `everyone` will hold all workers, this one at `index`, by the time that any of them runs.
  worker(node_state& node, std::size_t index, const std::vector<std::unique_ptr<worker>>& everyone);
  ~worker();

  /// The thread's body: turns of the loop until `quit`.
  void run();
  void quit() noexcept { quitting_ = true; }

  /// From any thread. A worker that has quit drops it, and so breaks its promise. What is `urgent`
  /// may run in the middle of a script.
  void post(chore work, bool urgent = false);

  /// Makes its partition, which starts loading.
  void attach(storage::store& store, std::unique_ptr<disk::queue> io);
  void adopt(arrival client);

  /// Has what is held try again at once, since replication's gate has changed.
  void heed_gate();

  void show_to(const std::function<void(worker_view&)>& visit);
  void for_each_client(void (connection::*action)());
  void wake_client(std::uint64_t id);                 ///< If it is still there.
  std::function<void()> waker_for(std::uint64_t id);  ///< Does that, from any thread.
  /// Ends the wait that a client of this worker may have on `target`.
  void unblock_on(std::size_t target, std::uint64_t client_id);
  bool has_clients() const noexcept { return !clients_.empty(); }

  std::size_t index() const noexcept { return index_; }
  std::size_t worker_count() const noexcept { return everyone_.size(); }
  node_state& node() const noexcept { return node_; }
  worker_counters& counters() noexcept { return counters_; }
  executor& runner() noexcept { return runner_; }
  poller& events() noexcept { return events_; }

  /// Leaves with the turn's other mail. This worker may be the `target`.
  void send(std::size_t target, message& letter) { outboxes_[target].push_back(&letter); }
  void retry_on_tick(message& held) { held_.push_back(&held); }
  void settle_later(connection& client) { unsettled_.push_back(&client); }
  void set_alarm(connection& client, std::optional<time_point> old, std::optional<time_point> next);

  std::unique_ptr<round> take_round(connection& client);
  void give_back(std::unique_ptr<round>& used);

  spares<input_block> input_blocks;
  spares<std::string> output_strings;
  std::atomic<std::size_t> seated{0};  ///< Its clients, and those on their way. For any thread.

private:
  bool turn(bool may_sleep);
  void busy_turn();
  int sleep_time_ms();
  void on_ready(std::uint32_t events) override;
  void ring_alarms();
  void deliver(std::vector<message*>& mail);
  void send_mail();
  void settle_clients();

  node_state& node_;
  const std::size_t index_;
  const std::vector<std::unique_ptr<worker>>& everyone_;
  worker_counters counters_;
  poller events_;
  disk::unique_fd ticker_;
  mailbox mailbox_;

  // Destroyed in reverse: the queue may be using the partition's memory, and workspaces need both.
  std::atomic<std::chrono::microseconds> disk_latency_{};
  std::optional<storage::partition> data_;
  std::unique_ptr<disk::queue> io_;
  executor runner_;

  std::map<std::uint64_t, connection> clients_;
  spares<std::unique_ptr<round>> rounds_;
  std::vector<std::vector<message*>> outboxes_;
  std::vector<message*> incoming_;
  std::vector<message*> delivering_;  // Null for those that have arrived.
  look_ahead expected_;
  std::vector<message*> held_;
  std::vector<connection*> unsettled_;
  std::set<std::pair<time_point, connection*>> alarms_;
  std::uint64_t views_ = 0;  // Of the cluster, that its subscribers have been held against.
  bool quitting_ = false;
};

}  // namespace slotwise::server
