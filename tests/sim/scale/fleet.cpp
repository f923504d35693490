// Running the fleet through an outage, and counting what it does to the cluster.
#include "sim/scale/fleet.hpp"

#include <algorithm>
#include <deque>

#include "sim/model/client.hpp"

namespace slotwise::sim {
namespace {

constexpr std::size_t shards_per_client = 20;
constexpr std::size_t failing_primaries = 499;
constexpr duration node_timeout = 15s;

class fleet {
public:
  explicit fleet(std::size_t clients) {
    cluster_.gossip_time = 2s;
    for (std::size_t i = 0; i < clients; ++i) {
      member& next = members_.emplace_back(cluster_);
      for (use& each : next.uses) each.shard = world_.luck.below(large_cluster.shards);
      world_.after(world_.luck.between({}, 1s),
                   [this, &next] { world_.every(1s, [this, &next] { return call(next); }); });
    }
  }

  fleet_report run(outage what) {
    world_.run_for(15s);  // By now no client is held back by its first refresh.
    const time_point began = world_.now();
    report_ = {};
    const std::vector<std::size_t> heirs = strike(what);
    world_.run_for(node_timeout);

    cluster_.promote(heirs);
    const time_point promoted = world_.now();
    if (world_.run_until([this] { return converged(); }, 60s, 100ms)) {
      report_.converged_after = world_.now() - promoted;
    }
    for (const server& each : cluster_.servers()) {
      report_.most_queries_in_a_second =
          std::max(report_.most_queries_in_a_second, most_within(each.topology_queries, 1s, began));
    }
    return report_;
  }

private:
  struct use {
    std::size_t shard = 0;
    bool served = false;  // Its last call was.
  };
  struct member {
    explicit member(cluster& servers) : subject(servers, seeded_options()) {}

    client subject;
    std::array<use, shards_per_client> uses;
  };

  bool call(member& caller) {
    for (use& each : caller.uses) {
      caller.subject.submit(cmd::call("GET", key_in(cluster_.first_slot_of(each.shard))),
                            [this, &each](const result<reply>& outcome) {
                              each.served = outcome.has_value();
                              count(each);
                            });
    }
    return true;
  }

  void count(const use& ended) {
    const bool survives = !beheaded_[ended.shard];
    if (survives) ++report_.surviving_calls;
    if (!ended.served) ++(survives ? report_.surviving_calls_failed : report_.other_calls_failed);
  }

  // Gives the replicas that are to take over.
  std::vector<std::size_t> strike(outage what) {
    std::vector<std::size_t> heirs;
    const layout& truth = cluster_.truth();
    for (server& each : cluster_.servers()) {
      const bool primary = truth.is_primary(each.index());
      const bool struck = what == outage::zone ? each.info().zone == zones.front()
                                               : primary && heirs.size() < failing_primaries;
      if (!struck) continue;
      each.set({.down = true, .cut_off = what == outage::zone});
      if (!primary) continue;
      beheaded_[truth.shard_of(each.index())] = true;
      heirs.push_back(each.index() + 1);
    }
    return heirs;
  }

  bool converged() const {
    return std::ranges::all_of(
        members_, [](const member& each) { return std::ranges::all_of(each.uses, &use::served); });
  }

  world world_{1};
  cluster cluster_{world_, large_cluster};
  std::deque<member> members_;
  std::vector<bool> beheaded_ = std::vector<bool>(large_cluster.shards);
  fleet_report report_;
};

}  // namespace

fleet_report run_fleet(std::size_t clients, outage what) { return fleet(clients).run(what); }

std::size_t most_within(const std::vector<time_point>& times, duration window, time_point since) {
  std::ptrdiff_t most = 0;
  for (auto first = std::ranges::lower_bound(times, since); first != times.end(); ++first) {
    most = std::max(most, std::ranges::lower_bound(times, *first + window) - first);
  }
  return static_cast<std::size_t>(most);
}

}  // namespace slotwise::sim
