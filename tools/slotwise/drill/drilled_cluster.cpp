// Connects to the cluster, and finds out what it is made of.
#include "drill/drilled_cluster.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <thread>
#include <vector>

#include <fmt/core.h>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/server.hpp>
#include <slotwise/proto/text.hpp>

#include "cluster/access.hpp"
#include "drill/plan.hpp"
#include "survey/info_report.hpp"
#include "survey/slow_log.hpp"
#include "this_machine.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

options patient(const options& load) {
  options control;
  control.seeds = load.seeds;
  control.auth = load.auth;
  control.tls = load.tls;
  control.database = load.database;
  control.name = drill_client_name;
  control.protocol = load.protocol;
  control.sharding = load.sharding;
  control.ketama = load.ketama;
  control.zones = load.zones;
  control.connect_timeout = load.connect_timeout;
  control.verify_node_id = load.verify_node_id;
  control.timeout = 10s;
  control.dead_after = 2min;
  // A refresh that waited at a stalled node would hold up the command that renews the stall.
  control.refresh_interval = 4h;
  control.thread_share = 1;
  return control;
}

}  // namespace

drilled_cluster::drilled_cluster(options load, cluster_flags controller)
    : load_(std::move(load)),
      patient_(patient(load_)),
      controller_(std::move(controller)),
      control_(std::make_shared<client>(client::connect(patient_).value())) {
  map_ = control_->topology();
  if (map_->shards().empty()) throw std::runtime_error("the cluster has no shard yet");
  // The seeds may be the very nodes that the drill takes away.
  for (const shard& each : map_->shards()) {
    if (map_->clustered() && std::ranges::count(patient_.seeds, each.primary.endpoint) == 0) {
      patient_.seeds.push_back(each.primary.endpoint);
    }
  }
  const info_report about =
      ask(first_node(), cmd::call<info_report>("INFO")).value_or(info_report());
  engine_ = about.engine();
  is_slotwise_ = about.is_slotwise();
  uses_etcd_ = is_slotwise_ && !info(first_node(), "cluster", "meta_reachable").empty();
  if (!uses_etcd_ || controller_.name_a_cluster()) return;
  const auto process = find_process(first_node());
  const auto directory = process ? directory_of_local_node(*process) : std::nullopt;
  if (directory) controller_.directory = directory->parent_path();
}

bool drilled_cluster::reconnect() {
  auto fresh = client::connect(patient_);
  if (!fresh) return false;
  auto other = std::make_shared<client>(std::move(*fresh));
  const std::scoped_lock lock(mutex_);
  control_.swap(other);
  return true;
}

std::shared_ptr<const topology> drilled_cluster::map_now() {
  return reconnect() ? control()->topology() : nullptr;
}

options drilled_cluster::load_options() const {
  if (detours_.empty()) return load_;
  std::map<address, address> relays;
  for (const auto& [node, relay] : detours_) relays.emplace(node, relay.address());
  options detoured = load_;
  detoured.remap = [relays](const address& announced) {
    const auto found = relays.find(announced);
    return found == relays.end() ? announced : found->second;
  };
  return detoured;
}

local::relay& drilled_cluster::detour(const address& node) {
  return detours_.try_emplace(node, node).first->second;
}

std::shared_ptr<client> drilled_cluster::control() {
  const std::scoped_lock lock(mutex_);
  return control_;
}

std::shared_ptr<client> drilled_cluster::control_of(const address& node) {
  if (shard_with(node, *control()->topology()) == nullptr) reconnect();
  return control();
}

std::string drilled_cluster::info(const address& node, std::string_view section,
                                  std::string_view field) {
  const auto text = ask(node, cmd::call<std::string>("INFO", section));
  return text ? std::string(proto::info_field(*text, field)) : "";
}

bool drilled_cluster::is_primary(const address& node) {
  return info(node, "replication", "role") == "master";
}

bool drilled_cluster::is_in_step(const address& node) {
  return info(node, "replication", "master_link_status") == "up" || is_primary(node);
}

bool drilled_cluster::has_unlisted_replica(const shard& copies) {
  if (!map_->clustered()) return false;
  const auto members =
      ask(copies.primary.endpoint,
          cmd::call<std::vector<std::string>>("CLUSTER", "REPLICAS", copies.primary.id.text));
  return members && members->size() > copies.replicas.size();
}

void drilled_cluster::note_forced_failover(const address& primary) {
  const std::scoped_lock lock(mutex_);
  forced_out_.insert(primary);
}

bool drilled_cluster::was_forced_out(const address& primary) {
  const std::scoped_lock lock(mutex_);
  return forced_out_.contains(primary);
}

// Behind a forwarded port or in a container, the same number is some other process here.
std::optional<pid_t> drilled_cluster::find_process(const address& node) {
  if (!is_loopback(node.host)) return std::nullopt;
  const auto process = proto::parse_number<pid_t>(info(node, "server", "process_id"));
  const bool verified =
      process && *process > 0 && listens_on(*process, node.port) && ::kill(*process, 0) == 0;
  return verified ? process : std::nullopt;
}

pid_t drilled_cluster::process_of(const address& node) {
  if (const auto process = find_process(node)) return *process;
  throw std::runtime_error(
      fmt::format("{} is not a running process of yours on this machine, so it cannot be frozen or "
                  "killed: choose a fault that is made by commands, such as pause",
                  node.to_string()));
}

std::optional<failover_setting> drilled_cluster::failover_rule() {
  if (!is_slotwise_) {
    failover_setting rule{.name = "cluster-node-timeout", .usual = 15s};
    const std::string name(rule.name);
    const auto config =
        ask(first_node(), cmd::call<std::map<std::string, std::int64_t>>("CONFIG", "GET", name));
    if (config && config->contains(name)) rule.value = std::chrono::milliseconds(config->at(name));
    return rule;
  }
  if (!uses_etcd_) return std::nullopt;
  failover_setting rule{.name = "the lease", .usual = control::cluster_settings().lease};
  try {
    rule.value = controller("reading the lease").state().lease();
  } catch (const local::failure&) {
    // The failure is dropped: a drill may well go ahead without etcd.
  }
  return rule;
}

local::cluster_keys drilled_cluster::controller(std::string_view purpose) {
  if (!uses_etcd_) {
    throw local::failure(
        fmt::format("{} needs a cluster on etcd, and this one runs on a topology file", purpose));
  }
  if (!controller_.name_a_cluster()) {
    throw local::failure(fmt::format("{} needs the cluster's etcd: give --meta URLS", purpose));
  }
  if (open_keys(controller_).state().shard_of(map_->shards().front().primary.id.text).empty()) {
    throw usage_error(fmt::format("{} is not in the cluster that --meta or --dir names",
                                  first_node().to_string()));
  }
  return open_keys(controller_);
}

std::optional<std::filesystem::path> directory_of_local_node(pid_t process) {
  const std::filesystem::path entry = fmt::format("/proc/{}", process);
  struct stat owner{};
  if (::stat(entry.c_str(), &owner) != 0 || owner.st_uid != ::geteuid()) return std::nullopt;
  std::error_code unreadable;
  auto directory = std::filesystem::read_symlink(entry / "cwd", unreadable);
  if (unreadable ||
      std::ranges::count(local::running_servers(directory.parent_path(), "node-"), process) == 0) {
    return std::nullopt;
  }
  return directory;
}

bool comes_true(const std::function<bool()>& condition, duration limit) {
  const auto deadline = clock::now() + limit;
  while (!condition()) {
    if (clock::now() >= deadline) return false;
    std::this_thread::sleep_for(100ms);
  }
  return true;
}

}  // namespace slotwise::program::drill
