// Steps the member, and does to the node what it says.
#include "server/driver/etcd_driver.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <random>
#include <utility>
#include <vector>

#include "server/driver/etcd_link.hpp"

namespace slotwise::server {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_unwritten_lines = 10'000;
constexpr auto complaint_interval = 10s;
constexpr auto stats_interval = 50ms;
constexpr auto revoke_limit = 500ms;

control::run_id new_run_id() {
  // It is stored in JSON, and jq and JavaScript round a larger number.
  constexpr std::uint64_t largest = (std::uint64_t{1} << 53U) - 1;
  std::random_device source;
  return control::run_id{std::uniform_int_distribution<std::uint64_t>(1, largest)(source)};
}

/// Goes ahead of the workers, if the process is allowed to.
void raise_this_thread() {
  ::pthread_setname_np(::pthread_self(), "etcd");
  const auto self = static_cast<id_t>(::gettid());
  ::setpriority(PRIO_PROCESS, self, ::getpriority(PRIO_PROCESS, self) - 10);
}

}  // namespace

class etcd_driver::session {
public:
  explicit session(node_state& node)
      : node_(node),
        self_(node.cluster.self()),
        member_(self_, new_run_id()),
        link_(member_, node.config.meta, node.config.meta_credentials()) {
    link_.on_refusal = [this](const std::string& problem) {
      complain("etcd refused a change: " + problem);
    };
  }

  void run(const std::stop_token& abandon) {
    raise_this_thread();
    say(false, "joining the cluster in etcd at " + node_.config.meta.to_string());
    const std::stop_callback on_abandon(abandon, [this] { wake(); });
    for (bool told = false; !abandon.stop_requested();) {
      if (leave_ && !std::exchange(told, true)) member_.stop();
      const replication::status status = node_.replication.status();
      control::actions next = member_.step(status, etcd::clock::now());
      apply(next);
      link_.send(next);
      if (next.finished) break;
      report_contact();
      update_stats();
      link_.wait(next.wake_at);
    }
    const auto deadline = etcd::clock::now() + revoke_limit;
    while (link_.is_revoking() && etcd::clock::now() < deadline) link_.wait(deadline);
    finished_ = true;
  }

  // For other threads.

  void wake() noexcept { link_.wake(); }
  bool finished() const noexcept { return finished_; }

  void leave() noexcept {
    if (!leave_.exchange(true)) wake();
  }

  void write_log() {
    std::unique_lock lock(log_mutex_);
    const std::vector<control::log_line> lines = std::exchange(unwritten_, {});
    lock.unlock();
    for (const control::log_line& line : lines) {
      log::write(line.warning ? log::level::warning : log::level::info, line.text);
    }
  }

private:
  // All of it comes before anything is sent to etcd, where it may tell others what the node has
  // stopped doing.
  void apply(control::actions& next) {
    if (next.description) node_.cluster.publish(std::move(*next.description));
    node_.fence.open_until(next.acknowledge_until);
    if (next.orders) node_.replication.direct(std::move(*next.orders));
    for (control::log_line& line : next.log) say(line.warning, std::move(line.text));
  }

  void say(bool warning, std::string text) {
    const std::scoped_lock lock(log_mutex_);
    if (unwritten_.size() < max_unwritten_lines) unwritten_.push_back({warning, std::move(text)});
  }

  bool complain(std::string text) {
    const auto now = etcd::clock::now();
    if (now < next_complaint_) return false;
    next_complaint_ = now + complaint_interval;
    say(true, std::move(text));
    return true;
  }

  const std::string& problem() const {
    return link_.contact().reachable ? link_.contact().watch_problem : link_.contact().problem;
  }

  void report_contact() {
    const etcd::contact& contact = link_.contact();
    if (!problem().empty()) {
      const char* what = contact.reachable ? "watching etcd again after " : "waiting for etcd: ";
      if (complain(what + problem())) complained_ = true;
    } else if (contact.reachable && std::exchange(complained_, false)) {
      say(false, "etcd answers at " + contact.endpoint);
    }
    const control::cluster_state& state = member_.state();
    const bool no_cluster = state.revision() != etcd::revision::none && state.settings() == nullptr;
    if (no_cluster && !awaits_cluster_) {
      say(false, "waiting for `slotwise cluster create`: etcd has no cluster under " +
                     node_.config.meta.prefix);
    }
    awaits_cluster_ = no_cluster;
  }

  void update_stats() {
    const control::cluster_state& state = member_.state();
    const auto* shard = control::find(state.shards(), state.shard_of(self_.id.text));
    const std::string primary = shard != nullptr ? shard->primary : "";
    if (primary != primary_ && !primary.empty() && !primary_.empty()) {
      if (primary == self_.id.text) ++stats_.promotions;
      if (primary_ == self_.id.text) ++stats_.demotions;
    }
    primary_ = primary;

    const auto now = etcd::clock::now();
    if (now < next_stats_) return;
    next_stats_ = now + stats_interval;
    const etcd::contact& contact = link_.contact();
    stats_.endpoint = contact.endpoint;
    stats_.problem = problem();
    stats_.reachable = contact.reachable ? 1 : 0;
    stats_.lease_held = member_.holds_lease(now) ? 1 : 0;
    stats_.controller = member_.is_controller() ? 1 : 0;
    stats_.revision = static_cast<std::uint64_t>(state.revision());
    stats_.term = shard != nullptr ? to_number(shard->in_term) : 0;
    stats_.failovers_under_way = std::ranges::count_if(
        state.shards(), [](const auto& each) { return each.second.failover != 0; });
    stats_.leases_lost = link_.leases_lost();
    stats_.failed_requests = contact.failed_requests;
    stats_.endpoint_changes = contact.endpoint_changes;
    node_.meta.set(stats_);
  }

  node_state& node_;
  const node_info self_;
  control::member member_;
  etcd_link link_;

  meta_stats stats_;
  std::string primary_;
  control::time_point next_stats_;
  control::time_point next_complaint_;
  bool complained_ = false;
  bool awaits_cluster_ = false;

  std::atomic<bool> leave_{false};
  std::atomic<bool> finished_{false};
  std::mutex log_mutex_;
  std::vector<control::log_line> unwritten_;
};

etcd_driver::etcd_driver(node_state& node)
    : node_(node),
      session_(std::make_unique<session>(node)),
      thread_([this](const std::stop_token& abandon) { session_->run(abandon); }) {
  node_.replication.on_change([this] { session_->wake(); });
}

etcd_driver::~etcd_driver() {
  node_.replication.on_change({});
  thread_.request_stop();
  thread_.join();
  session_->write_log();
}

void etcd_driver::tick() {
  if (node_.leaving()) session_->leave();
  const bool finished = session_->finished();
  session_->write_log();
  if (finished) node_.stop_serving();
}

}  // namespace slotwise::server
