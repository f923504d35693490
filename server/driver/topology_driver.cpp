// Asking peers, giving orders, and telling the log and clients what the node waits for.
#include "server/driver/topology_driver.hpp"

#include <algorithm>
#include <mutex>
#include <optional>

namespace slotwise::server {

using namespace std::chrono_literals;

/// Shared with the replication service's thread, which may answer after it has been dropped.
struct topology_driver::inquiry {
  std::mutex mutex;
  std::optional<replication::peer_standing> answer;
  clock::time_point next_at;  // `max` while a question is out.
  clock::duration pause = 10ms;
};

void topology_driver::tick() {
  if (node_.config.topology_file.empty()) return;
  const replication::status status = node_.replication.status();
  if (!status.loaded) return;
  const auto view = node_.cluster.view();
  const node_id& primary = view->my_shard().primary().id;
  if (std::exchange(primary_, primary) != primary) inquiries_.clear();

  // Until the last orders are in effect, the node's position may be moving.
  if (status.serial == given_.serial) {
    const replication::details copy = node_.replication.details();
    shard_situation now{.shard = view->my_shard(),
                        .self = view->myself(),
                        .given = given_,
                        .own = {.has_keys = status.has_keys,
                                .copy = status.copy,
                                .at = status.at,
                                .history = copy.history},
                        .linked = status.connected};
    for (const auto& [id, asked] : inquiries_) {
      const std::scoped_lock lock(asked->mutex);
      if (asked->answer) now.answers[id] = *asked->answer;
    }
    direction next = direct(now);
    explain(next.waiting_for);
    give(next);
    ask(next.ask);
  }
  show_health(*view, status);
}

void topology_driver::ask(const std::vector<node_info>& peers) {
  constexpr clock::duration longest_pause = 250ms;
  std::erase_if(inquiries_, [&](const auto& each) {
    return std::ranges::count(peers, node_id{each.first}, &node_info::id) == 0;
  });
  for (const node_info& peer : peers) {
    std::shared_ptr<inquiry>& asked = inquiries_[peer.id.text];
    if (!asked) asked = std::make_shared<inquiry>();
    {
      const std::scoped_lock lock(asked->mutex);
      if (clock::now() < asked->next_at) continue;
      asked->next_at = clock::time_point::max();
    }
    node_.replication.ask(peer, [asked, longest_pause](replication::peer_standing answer) {
      const std::scoped_lock lock(asked->mutex);
      asked->answer = std::move(answer);
      asked->next_at = clock::now() + asked->pause;
      asked->pause = std::min(asked->pause * 3 / 2, longest_pause);
    });
  }
}

void topology_driver::give(direction& next) {
  if (next.orders == given_) return;
  if (!next.warning.empty()) log::warning(next.warning);
  ++next.orders.serial;
  given_ = next.orders;
  node_.replication.direct(given_);
}

// Nodes that start or reload together wait for each other for a moment, which is no news.
void topology_driver::explain(const std::string& waiting_for) {
  if (node_.waiting_for.get() != waiting_for) {
    node_.waiting_for.set(waiting_for);
    log_wait_at_ = clock::now() + 500ms;
  }
  if (waiting_for.empty() || clock::now() < log_wait_at_) return;
  log::warning("this node is waiting: " + waiting_for);
  log_wait_at_ = clock::now() + 1min;
}

// Only the two ends of a link know how it stands.
void topology_driver::show_health(const cluster_view& view, const replication::status& status) {
  std::map<std::string, node_health> health;
  if (view.place() == node_place::replica) {
    if (!status.in_sync) health[view.myself().id.text] = node_health::loading;
  } else {
    for (const node_description& node : view.my_shard().nodes) {
      if (node.role == node_role::replica) health[node.id.text] = node_health::failed;
    }
    for (const replication::follower_status& each : status.followers) {
      if (!each.connected) continue;
      health[each.id.text] = each.in_sync ? node_health::online : node_health::loading;
    }
  }
  node_.cluster.show_health(health);
}

}  // namespace slotwise::server
