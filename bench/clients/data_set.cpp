// Starting and filling the cluster.
#include "data_set.hpp"

#include <sched.h>

#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include <slotwise/client.hpp>

namespace slotwise::bench {
namespace {

local::cluster_options layout(const placement& cpus, std::size_t replicas) {
  local::cluster_options chosen;
  chosen.node.engine = local::require_engine();
  chosen.node.cpus = cpus.server_cpus;
  chosen.node.config = {"enable-debug-command yes", "cluster-require-full-coverage no"};
  chosen.replicas = replicas;
  return chosen;
}

}  // namespace

placement placement::claim() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  placement chosen;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) chosen.server_cpus.push_back(cpu);
  }
  chosen.client_cpus = {chosen.server_cpus.back()};
  if (chosen.server_cpus.size() > 1) chosen.server_cpus.pop_back();
  CPU_ZERO(&allowed);
  CPU_SET(chosen.client_cpus.front(), &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
  return chosen;
}

data_set::data_set(const placement& cpus, std::size_t value_bytes, std::size_t replicas)
    : cluster_(layout(cpus, replicas)), url_(cluster_.url()), value_bytes_(value_bytes) {
  for (std::size_t shard = 0; shard < cluster_.shard_count(); ++shard) {
    primaries_.push_back(cluster_.primary(shard).address());
  }
  auto db = client::connect(url_ + "?timeout=60s").value();
  const std::string value(value_bytes, 'v');
  while (keys_.size() < key_count) {
    batch<void> writes;
    while (writes.size() < 500) {
      writes.add(cmd::set(keys_.emplace_back(fmt::format("key:{:08}", keys_.size())), value));
    }
    for (const auto& written : db.exec(writes)) written.value();
  }
  for (std::size_t shard = 0; replicas > 0 && shard < cluster_.shard_count(); ++shard) {
    // WAIT covers what came before this connection's own last write.
    cluster_.primary(shard).call({"PUBLISH", "loaded", "yes"});
    cluster_.primary(shard).call({"WAIT", std::to_string(replicas), "10000"});
  }
}

// Not an exception, which would have to pass through C libraries and other threads.
void data_set::wrong_reply() {
  std::fputs("slotwise-bench: a GET failed or gave a wrong value\n", stderr);
  std::_Exit(1);
}

}  // namespace slotwise::bench
