// The life of a node, as its log tells it.
#include "server/node/node_state.hpp"

#include <ifaddrs.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <array>
#include <random>
#include <utility>

#include <fmt/format.h>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/quantity.hpp>
#include <slotwise/version.hpp>

#include "server/node/setting_table.hpp"

namespace slotwise::server {
namespace {

std::string random_id() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source(),
                     source());
}

/// The name of this machine and the addresses of its interfaces.
std::vector<std::string> own_hosts() {
  std::vector<std::string> hosts = {"localhost"};
  std::array<char, NI_MAXHOST> text{};
  if (::gethostname(text.data(), text.size() - 1) == 0) hosts.emplace_back(text.data());

  ifaddrs* interfaces = nullptr;
  if (::getifaddrs(&interfaces) != 0) return hosts;
  for (const ifaddrs* each = interfaces; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr) continue;
    const bool ipv4 = each->ifa_addr->sa_family == AF_INET;
    if (::getnameinfo(each->ifa_addr, ipv4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
                      text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      hosts.emplace_back(text.data());
    }
  }
  ::freeifaddrs(interfaces);
  return hosts;
}

node_identity identity_of(const settings& config) {
  node_identity self;
  self.id.text = config.node_id;
  self.endpoint = config.announce_address;
  self.hostname = config.announce_hostname;
  self.zone = config.zone;
  if (self.endpoint.port == 0) self.endpoint.port = config.port;
  if (!self.endpoint.host.empty()) return self;

  if (!proto::is_any_address(config.bind)) {
    self.endpoint.host = config.bind;
    if (config.bind == "127.0.0.1" || config.bind == "::1") self.other_hosts = {"localhost"};
  } else if (!config.topology_file.empty()) {
    self.other_hosts = own_hosts();
  }
  if (!self.hostname.empty()) self.other_hosts.push_back(self.hostname);
  return self;
}

void log_place(const cluster_view& view) {
  const node_description& me = view.myself();
  const std::string named = "node " + me.id.text + (me.zone.empty() ? "" : " in zone " + me.zone);
  if (!view.in_a_shard()) return log::info(named + " is in no shard yet");
  const std::string part =
      me.role == node_role::primary
          ? "owns"
          : "is a replica of " + view.my_shard().primary().endpoint.to_string() + ", which owns";
  log::info(fmt::format("{} {} {} of {} slots; {} shard(s) at epoch {}", named, part,
                        view.my_shard().slot_total(), slot_count, view.description().shards.size(),
                        to_number(view.description().epoch)));
  if (const std::size_t unserved = slot_count - view.covered_slots(); unserved > 0) {
    log::warning(fmt::format("{} slot(s) are in no shard: their keys get CLUSTERDOWN", unserved));
  }
}

void log_start(const node_state& node) {
  const settings& config = node.config;
  const auto shown = [&](std::string_view name) { return setting_named(name)->show(config); };
  const std::string_view tls = config.tls_ca.empty() ? "TLS" : "mutual TLS";
  log::info(fmt::format("slotwise-server {} (pid {}) on {}, {}, {} a password", server_version(),
                        ::getpid(), address(config.bind, config.port).to_string(),
                        config.tls_cert.empty() ? "no TLS" : tls,
                        config.password.empty() ? "without" : "with"));
  log::info(fmt::format(
      "store in {}: capacity {}, cache {}, {} worker(s), fsync {}, when full {}, {} with {} I/O",
      shown(config.dir.empty() ? "device" : "dir"),
      proto::format_size(node.store()->space().capacity_bytes),
      proto::format_size(config.cache_bytes), node.store()->workers(), shown("fsync"),
      shown("when-full"), node.io().back_end, node.io().direct ? "direct" : "buffered"));
  log_place(*node.cluster.view());
  if (is_exposed(config) && config.tls_ca.empty()) {
    log::warning("there is no password: whoever reaches this port can read and delete everything");
  }
  if (config.enable_faults) log::warning("--enable-faults: any client can stall this node");
}

}  // namespace

std::string_view server_version() noexcept { return SLOTWISE_VERSION_STRING; }

node_state::node_state(settings given)
    : config(std::move(given)),
      run_id(random_id()),
      live{config.fsync, config.when_full, config.cache_bytes, config.max_clients},
      password(config.password),
      cluster(identity_of(config), config.topology_file, config.uses_etcd()),
      fence(config.uses_etcd()),
      slow_commands(config.slowlog_threshold, config.slowlog_entries),
      replication({.directed = !config.topology_file.empty() || config.uses_etcd(),
                   .salvaged = config.salvage,
                   .backlog_bytes = config.repl_backlog_bytes,
                   .max_lag = config.repl_max_lag,
                   .inform = log::info,
                   .warn = log::warning}),
      messages(cluster, config.max_tracked_keys) {}

void node_state::attach(storage::store& opened, io_description io) {
  io_ = std::move(io);
  cluster.adopt_store_id(opened.id());
  store_ = &opened;
  log_start(*this);
}

node_phase node_state::phase() const {
  if (stopping()) return node_phase::stopping;
  const storage::store* opened = store();
  if (opened != nullptr && opened->failure()) return node_phase::failed;
  return opened != nullptr && opened->loaded() ? node_phase::serving : node_phase::loading;
}

void node_state::reload_topology() {
  if (config.topology_file.empty()) return log::info("there is no --topology file to reload");
  const auto before = cluster.view();
  try {
    cluster.reload();
  } catch (const topology_error& failure) {
    return log::error(fmt::format("{}; keeping the topology of epoch {}", failure.what(),
                                  to_number(before->description().epoch)));
  }

  const auto after = cluster.view();
  log::info("reloaded the topology file");
  log_place(*after);
  if (after->description().epoch == before->description().epoch &&
      to_json(after->description()) != to_json(before->description())) {
    log::warning("the topology changed but its epoch did not: raise it, to tell the two apart");
  }
  std::size_t lost = 0;
  for (std::size_t index = 0; index < slot_count; ++index) {
    const auto slot = static_cast<hash_slot>(index);
    lost += before->owns(slot) && !after->holds(slot) ? 1 : 0;
  }
  if (lost > 0 && after->place() == node_place::primary) {
    log::warning(fmt::format(
        "this node no longer owns {} slot(s): their keys are kept here, and are not moved", lost));
  }
}

void node_state::request_shutdown(std::string_view cause) {
  if (leaving_.exchange(true)) return;
  log::info(fmt::format("stopping: {}", cause));
  if (!config.uses_etcd()) stop_serving();
}

void node_state::stop_serving() {
  if (!stopping_.exchange(true)) on_shutdown_request();
}

}  // namespace slotwise::server
