// The client and a cluster of slotwise-servers under load and faults, for long enough to leak.
#include <unistd.h>

#include <algorithm>
#include <thread>

#include <slotwise/local/cluster.hpp>

#include "clients/incidents.hpp"
#include "clients/offered_load.hpp"

namespace slotwise::bench {
namespace {

using namespace std::chrono_literals;

local::cluster_options soaked_layout() {
  local::cluster_options chosen{.replicas = 1, .node_timeout = 3s};
  chosen.node.engine = local::require_engine("slotwise");
  // Small, so that caches and backlogs are soon full, and the cleaner soon at work.
  chosen.node.flags = {"--workers", "1",    "--capacity",     "64MiB",
                       "--cache",   "1MiB", "--repl-backlog", "4MiB"};
  return chosen;
}

// Only the first shard's nodes are killed, so that the others have the whole time to grow in.
void go_through_faults(local::cluster& cluster, std::size_t lap) {
  constexpr slot_range wanderers{hash_slot{16'300}, hash_slot{16'383}};
  for (local::server* node : cluster.nodes()) node->call({"CLIENT", "KILL", "TYPE", "normal"});
  std::this_thread::sleep_for(2s);

  local::server& frozen = cluster.primary(1);
  frozen.freeze();
  std::this_thread::sleep_for(lap % 2 == 0 ? 1s : 6s);  // The longer one ends in a failover.
  frozen.thaw();
  cluster.wait_until_ready();

  local::server& killed = cluster.primary(0);
  killed.kill();
  cluster.wait_until_ready();
  killed.restart();
  cluster.wait_until_ready();

  cluster.migrate(wanderers, cluster.shard_of(wanderers.first) == 1 ? 2 : 1);
  cluster.fail_over(cluster.replica(2));
  std::this_thread::sleep_for(2s);
}

struct watched_process {
  std::string name;
  pid_t pid;
  std::vector<double> resident_kib = {};
  std::vector<double> descriptors = {};
};

// The first third is for caches and buffers to fill.
figures growth_of(const watched_process& process) {
  const auto of_third = [](const std::vector<double>& samples, std::size_t third) {
    const auto edge = [&](std::size_t n) { return samples.begin() + (samples.size() * n / 3); };
    return percentile({edge(third), edge(third + 1)}, 0.5);
  };
  return {{"growth_kib", of_third(process.resident_kib, 2) - of_third(process.resident_kib, 1)},
          {"resident_kib", of_third(process.resident_kib, 2)},
          {"more_descriptors", of_third(process.descriptors, 2) - of_third(process.descriptors, 1)},
          {"descriptors", of_third(process.descriptors, 2)}};
}

}  // namespace

void soak(const client_conditions& given, comparison& results) {
  const local::cluster_options layout = soaked_layout();
  if (!layout.uses_etcd()) return;
  local::cluster cluster(layout);
  std::vector<watched_process> watched{{"client", ::getpid()}};
  for (const std::size_t shard : {1, 2}) {
    for (const local::server* node : cluster.copies(shard)) {
      watched.push_back({"server-" + std::to_string(watched.size()), node->pid()});
    }
  }

  const load_shape shape{.write_percent = 30, .value_bytes = 1024, .per_second = 1000};
  offered_load load(options::parse(cluster.url()).value());
  load.fill(shape);
  double calls = 0;
  double failed = 0;
  // The load has the other thread, since a server lives no longer than the one that started it.
  std::jthread loader([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      const load_outcome second = load.run(shape, 1s);
      calls += static_cast<double>(second.calls);
      failed += static_cast<double>(second.failed);
    }
  });
  std::size_t laps = 0;
  for (const auto end = clock::now() + given.soak_time; laps < 3 || clock::now() < end; ++laps) {
    go_through_faults(cluster, laps);
    for (watched_process& each : watched) {
      each.resident_kib.push_back(resident_kib_of(each.pid));
      each.descriptors.push_back(descriptors_of(each.pid));
    }
  }
  loader = {};
  load.run(shape, 5s);
  load.run(shape, 1s).complete();  // With the faults over, every call is answered again.

  figures of_client = growth_of(watched.front());
  of_client.insert(of_client.end(), {{"laps", static_cast<double>(laps)},
                                     {"calls", calls},
                                     {"failed_percent", 100 * failed / calls}});
  results.add("client", std::move(of_client));
  for (std::size_t i = 1; i < watched.size(); ++i) {
    results.add(watched[i].name, growth_of(watched[i]));
  }
}

}  // namespace slotwise::bench
