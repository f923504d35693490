// The relay's thread, and what other threads leave for it.
#include "server/messages/relay.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "server/cluster/membership.hpp"
#include "server/messages/inbound_link.hpp"
#include "server/messages/outbound_link.hpp"

namespace slotwise::messages {

class relay::loop {
public:
  loop(const server::membership& cluster, counters& counted, publication_sink deliver)
      : cluster_(cluster), counted_(counted), deliver_(std::move(deliver)) {}

  void start(relay_options options) {
    options_ = std::move(options);
    running_ = true;
    thread_ = std::thread([this] { run(); });
  }

  void stop() {
    running_ = false;
    events_.wake();
    if (thread_.joinable()) thread_.join();
  }

  void forward(const publication& message);

  void adopt(node_id sender, std::unique_ptr<replication::channel> made) {
    const std::scoped_lock lock(mutex_);
    if (running_) mail_.adopted.push_back({std::move(sender.text), std::move(made), {}});
    events_.wake();
  }

private:
  struct connected {
    std::string node;
    std::unique_ptr<replication::channel> made;
    std::string problem;
  };

  struct mail {
    std::string for_shard;  // Every message.
    std::string for_others;
    std::vector<connected> dialled;
    std::vector<connected> adopted;
  };

  struct peer {
    peer(node_info its, replication::event_loop& events, counters& counted)
        : info(std::move(its)), link(events, counted) {}

    node_info info;
    bool in_shard = false;
    outbound_link link;
  };

  void run();
  void turn();
  void follow_cluster();
  void take_connections(mail& news);
  void send(mail& news);
  void dial(const std::string& name, const node_info& to);
  void receive();
  void complain(const peer& of, const std::string& problem) const;

  const server::membership& cluster_;
  counters& counted_;
  const publication_sink deliver_;
  relay_options options_;
  replication::event_loop events_;
  std::atomic<bool> running_{false};
  std::thread thread_;

  std::mutex mutex_;
  mail mail_;

  // For the thread alone.
  std::shared_ptr<const server::cluster_view> view_;
  std::map<std::string, peer> peers_;  // By id and address.
  std::map<std::string, inbound_link> inbound_;
  std::size_t dials_ = 0;
  std::vector<char> scratch_;
};

void relay::loop::forward(const publication& message) {
  if (!running_.load(std::memory_order_relaxed)) return;
  const bool has_mates = cluster_.view()->my_shard().nodes.size() > 1;
  if (message.sharded && !has_mates) return;
  {
    const std::scoped_lock lock(mutex_);
    if (std::max(mail_.for_shard.size(), mail_.for_others.size()) > limits::link_bytes) {
      counted_.dropped_bytes += message.channel.size() + message.payload.size();
      return;
    }
    if (has_mates) append_publication(mail_.for_shard, message);
    if (!message.sharded) append_publication(mail_.for_others, message);
  }
  events_.wake();
}

void relay::loop::run() {
  ::pthread_setname_np(::pthread_self(), "messages");
  const auto busy = [](const auto& named) { return named.second.link.busy(); };
  std::optional<replication::time_point> deadline;
  do {
    events_.wait();
    if (!running_ && !deadline) deadline = events_.now() + std::chrono::milliseconds(500);
    turn();
  } while (!deadline || (std::ranges::any_of(peers_, busy) && !events_.reached(*deadline)));
  peers_.clear();
  inbound_.clear();
}

void relay::loop::turn() {
  mail news;
  {
    const std::scoped_lock lock(mutex_);
    std::swap(news, mail_);
  }
  follow_cluster();
  take_connections(news);
  send(news);
  receive();
}

void relay::loop::follow_cluster() {
  auto latest = cluster_.view();
  if (latest == view_) return;
  view_ = std::move(latest);
  std::map<std::string, peer> known;
  for (const server::shard_description& shard : view_->description().shards) {
    for (const server::node_description& node : shard.nodes) {
      if (node.id == view_->myself().id) continue;
      const std::string name = node.id.text + ' ' + node.endpoint.to_string();
      known.insert(peers_.extract(name));
      peer& its = known.try_emplace(name, node, events_, counted_).first->second;
      its.info = static_cast<const node_info&>(node);
      its.in_shard = &shard == &view_->my_shard();
    }
  }
  peers_.swap(known);
}

void relay::loop::take_connections(mail& news) {
  for (connected& each : news.dialled) {
    --dials_;
    const auto found = peers_.find(each.node);
    if (found == peers_.end()) continue;
    peer& called = found->second;
    complain(called, called.link.dialled(std::move(each.made), std::move(each.problem)));
  }
  for (connected& each : news.adopted) {
    // What is left on an older link would otherwise arrive behind newer messages.
    inbound_.erase(each.node);
    if (inbound_.size() < limits::inbound_links) {
      inbound_.try_emplace(each.node, std::move(each.made), events_, counted_);
    } else {
      options_.warn("refusing a link for messages: " + std::to_string(inbound_.size()) +
                    " other nodes have one");
    }
  }
}

void relay::loop::send(mail& news) {
  const auto batch_of = [](std::string& bytes) {
    return bytes.empty() ? nullptr : std::make_shared<const std::string>(std::move(bytes));
  };
  const message_batch for_shard = batch_of(news.for_shard);
  const message_batch for_others = batch_of(news.for_others);
  for (auto& [name, each] : peers_) {
    if (const message_batch& batch = each.in_shard ? for_shard : for_others) {
      complain(each, each.link.add(batch));
    }
    complain(each, each.link.step(options_.idle_time));
  }
  // Nodes that failed last time go last, so that the dead do not keep the living waiting.
  for (const bool hopeful : {true, false}) {
    const std::size_t most = hopeful ? limits::dials_at_once : limits::dials_at_once / 2;
    for (auto& [name, each] : peers_) {
      if (dials_ < most && each.link.busy() == hopeful && each.link.begin_dial()) {
        dial(name, each.info);
      }
    }
  }
}

void relay::loop::dial(const std::string& name, const node_info& to) {
  ++dials_;
  options_.dial(to, [this, name](std::unique_ptr<replication::channel> made, std::string problem) {
    const std::scoped_lock lock(mutex_);
    mail_.dialled.push_back({name, std::move(made), std::move(problem)});
    events_.wake();
  });
}

void relay::loop::receive() {
  constexpr std::size_t read_bytes = std::size_t{256} << 10U;
  if (!inbound_.empty()) scratch_.resize(read_bytes);
  for (auto next = inbound_.begin(); next != inbound_.end();) {
    // A sender that lives closes an idle link first, and so never writes to a closed one.
    const auto state = next->second.step(scratch_, 3 * options_.idle_time, deliver_);
    if (state == inbound_link::state::malformed) {
      options_.warn("closing the link from node " + next->first + ": it sent a malformed message");
    }
    next = state == inbound_link::state::open ? std::next(next) : inbound_.erase(next);
  }
}

void relay::loop::complain(const peer& of, const std::string& problem) const {
  if (problem.empty()) return;
  options_.warn("subscribers of node " + of.info.endpoint.to_string() +
                " miss published messages: " + problem);
}

relay::relay(const server::membership& cluster, counters& counted, publication_sink deliver)
    : loop_(std::make_unique<loop>(cluster, counted, std::move(deliver))) {}

relay::~relay() { stop(); }

void relay::start(relay_options options) { loop_->start(std::move(options)); }

void relay::stop() { loop_->stop(); }

void relay::forward(const publication& message) { loop_->forward(message); }

void relay::adopt(node_id sender, std::unique_ptr<replication::channel> made) {
  loop_->adopt(std::move(sender), std::move(made));
}

}  // namespace slotwise::messages
