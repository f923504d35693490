// Starting and filling the cluster.
#include "clients/data_set.hpp"

#include <cstdio>
#include <cstdlib>

#include <fmt/core.h>

#include <slotwise/client.hpp>

namespace slotwise::bench {
namespace {

local::cluster_options layout(const placement& cpus, const data_shape& shape,
                              local::certificate_authority& authority) {
  local::cluster_options chosen;
  chosen.node.engine = local::require_engine();
  chosen.node.cpus = cpus.server_cpus;
  chosen.node.config = {"enable-debug-command yes", "cluster-require-full-coverage no"};
  chosen.replicas = shape.replicas;
  if (shape.tls) {
    const local::identity served = authority.issue("IP:127.0.0.1");
    chosen.node.tls = local::server_tls{served.certificate, served.key, authority.file()};
  }
  return chosen;
}

}  // namespace

data_set::data_set(const placement& cpus, const data_shape& shape)
    : shape_(shape), cluster_(layout(cpus, shape, authority_)) {
  for (std::size_t shard = 0; shard < cluster_.shard_count(); ++shard) {
    primaries_.push_back(cluster_.primary(shard).address());
  }
  auto db = client::connect(settings()).value();
  const std::string value(shape.value_bytes, 'v');
  while (keys_.size() < key_count) {
    batch<void> writes;
    while (writes.size() < 500) {
      writes.add(cmd::set(keys_.emplace_back(fmt::format("key:{:08}", keys_.size())), value));
    }
    for (const auto& written : db.exec(writes.timeout(std::chrono::minutes(1)))) written.value();
  }
  for (std::size_t shard = 0; shape.replicas > 0 && shard < cluster_.shard_count(); ++shard) {
    // WAIT covers what came before this connection's own last write.
    cluster_.primary(shard).call({"PUBLISH", "loaded", "yes"});
    cluster_.primary(shard).call({"WAIT", std::to_string(shape.replicas), "10000"});
  }
}

options data_set::settings() const {
  options chosen = options::parse(cluster_.url()).value();
  if (shape_.tls) chosen.tls.ca = authority();
  return chosen;
}

// Not an exception, which would have to pass through C libraries and other threads.
void data_set::wrong_reply() {
  std::fputs("slotwise-bench: a GET failed or gave a wrong value\n", stderr);
  std::_Exit(1);
}

}  // namespace slotwise::bench
