// Forms the cluster as the command line does: by a request in etcd.
#include "etcd_cluster.hpp"

#include "server/control/placement.hpp"
#include "support/checks.hpp"
#include "support/raw_client.hpp"

#include <slotwise/client.hpp>
#include <slotwise/local/failure.hpp>

#include <iostream>

namespace slotwise::test {
namespace {

template <class Condition>
void await(const std::string& what, const Condition& holds) {
  if (!eventually(holds, 1min)) throw std::runtime_error("gave up waiting until " + what);
}

std::string tag_in(const std::vector<slot_range>& slots) {
  for (int n = 0;; ++n) {
    const hash_slot slot = slot_of(std::to_string(n));
    if (slot >= slots.at(0).first && slot <= slots.at(0).last) return '{' + std::to_string(n) + '}';
  }
}

std::string value_of(std::size_t n, std::size_t bytes) {
  return std::to_string(n) + std::string(bytes, '.');
}

}  // namespace

local::server_options small_node(std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--workers=1", "--capacity=256MiB", "--cache=4MiB"});
  return {.engine = our_engine(), .flags = std::move(flags)};
}

void record_time(const std::string& name, std::chrono::nanoseconds taken) {
  ::testing::Test::RecordProperty(name + "_ms", std::to_string(taken / 1ms));
  std::cout << "[   time   ] " << name << ": " << taken / 1ms << " ms\n";
}

bool etcd_cluster::start(const layout& plan) {
  try {
    if (plan.apart) {
      network.emplace();
      for (local::machine& each : machines) each = network->add_machine();
    }
  } catch (const local::failure& obstacle) {
    go_without(std::string("needs root, iproute2 and nftables: ") + obstacle.what());
    return false;
  }
  static std::shared_ptr<local::etcd> unharmed;
  static int clusters = 0;
  const bool shares = !plan.apart && !plan.harms_etcd;
  meta = shares ? unharmed : nullptr;
  if (!meta) meta = std::make_shared<local::etcd>(local::etcd_options{.members = machines});
  if (shares) unharmed = meta;
  meta_urls = meta->urls() + "/cluster-" + std::to_string(++clusters);
  keys_.emplace(etcd::parse_location(meta_urls), etcd::credentials{}, 30s);
  if (plan.spare) {
    add_node(0);
    controller();
  }
  const std::size_t first = nodes.size();
  for (std::size_t n = 0; n < plan.shards * (1 + plan.replicas); ++n) add_node(n % plan.zones);
  create(plan, first);
  wait_until_settled();
  return true;
}

local::server& etcd_cluster::add_node(std::size_t zone, std::vector<std::string> flags) {
  flags.insert(flags.end(), {"--meta=" + meta_urls, "--allow-no-password", "--repl-max-lag=4s"});
  local::server_options options = small_node(std::move(flags));
  options.host = machines.at(zone).host;
  options.launcher = machines.at(zone).launcher;
  options.zone = std::string("az-") + static_cast<char>('a' + zone);
  options.clustered = true;
  return *nodes.emplace_back(std::make_unique<local::server>(std::move(options)));
}

void etcd_cluster::create(const layout& plan, std::size_t first_node) {
  std::vector<node_info> chosen;
  await("every node has registered", [&] {
    chosen = control::usable_spares(state());
    return chosen.size() == nodes.size();
  });
  if (first_node > 0) {
    std::erase_if(chosen, [&](const node_info& each) { return each.id.text == nodes[0]->id(); });
  }
  control::request_record request{
      .settings = {.replicas = plan.replicas, .replace_after = plan.replace_after},
      .shards = control::plan_shards(state(), chosen, plan.shards, plan.replicas)};
  for (const control::shard_plan& each : request.shards) {
    shard_ids.push_back(each.id);
    tags_.push_back(tag_in(each.slots));
  }
  request = wait_for_end(submit(request));
  if (request.state != control::request_state::done) throw std::runtime_error(request.note);
}

void etcd_cluster::TearDown() {
  if (!HasFailure() && std::getenv("SLOTWISE_TEST_LOGS") == nullptr) return;
  for (const auto& each : nodes) {
    std::cout << "--- " << each->address().to_string() << ' ' << each->id() << '\n' << each->log();
  }
  if (!keys_ || !HasFailure()) return;
  if (const auto all = keys_->read()) {
    for (const auto& entry : all->entries) std::cout << entry.key << ' ' << entry.value << '\n';
  }
}

control::cluster_state etcd_cluster::state() {
  const auto all = keys_->read();
  if (!all) throw std::runtime_error(all.error().message);
  control::cluster_state read;
  read.load(*all);
  return read;
}

control::shard_record etcd_cluster::record(std::size_t shard) {
  const control::cluster_state cluster = state();
  const control::shard_record& found = cluster.shards().at(shard_ids.at(shard));
  return found;
}

local::server& etcd_cluster::replica(std::size_t shard, std::size_t n) {
  return node(record(shard).replicas.at(n).id);
}

local::server& etcd_cluster::controller() {
  std::string id;
  await("there is a controller", [&] {
    const control::cluster_state cluster = state();
    if (cluster.election() != nullptr) id = cluster.election()->node;
    return !id.empty();
  });
  return node(id);
}

local::server& etcd_cluster::node(const std::string& id) const {
  for (const auto& each : nodes) {
    if (each->id() == id) return *each;
  }
  throw std::runtime_error("there is no node " + id);
}

std::size_t etcd_cluster::zone_of(const local::server& member) const {
  return member.zone().back() - 'a';
}

options etcd_cluster::default_client() const {
  options settings;
  for (const auto& each : nodes) {
    if (each->awake()) settings.seeds.push_back(each->address());
  }
  return settings;
}

options etcd_cluster::patient_client() const {
  options settings = default_client();
  settings.timeout = 5s;
  return settings;
}

std::string etcd_cluster::why_unsettled() {
  const control::cluster_state cluster = state();
  etcd::revision last_change = etcd::revision::none;
  for (const auto& [id, shard] : cluster.shards()) {
    last_change = std::max(last_change, shard.modified);
    const auto* report = cluster.current_report(shard.primary);
    if (shard.failover != 0 || !node(shard.primary).awake() || report == nullptr ||
        report->in_term != shard.in_term) {
      return "shard " + id + " has a primary";
    }
    for (const control::replica_record& each : shard.replicas) {
      if (!node(each.id).awake()) continue;
      report = cluster.current_report(each.id);
      if (each.health != server::node_health::online || report == nullptr || !report->in_sync ||
          report->in_term != shard.in_term) {
        return "replica " + each.id + " is in sync";
      }
    }
  }
  for (const auto& each : nodes) {
    if (each->awake() && etcd::revision{std::stoll(each->info("meta_revision"))} < last_change) {
      return "node " + each->id() + " has seen the last change";
    }
  }
  return "";
}

void etcd_cluster::wait_until_settled() {
  std::string amiss;
  if (eventually([&] { return (amiss = why_unsettled()).empty(); }, 1min)) return;
  throw std::runtime_error("gave up waiting until " + amiss);
}

std::string etcd_cluster::submit(const control::request_record& request) {
  std::string name = "test-" + std::to_string(++requests_);
  const std::string key = control::keys::of(control::keys::requests, name);
  await("etcd has the request", [&] {
    return keys_->commit({{etcd::missing(key)}, {etcd::put(key, control::encode(request))}}).at !=
           etcd::revision::none;
  });
  return name;
}

control::request_record etcd_cluster::wait_for_end(const std::string& name) {
  control::request_record request;
  await("the request has ended", [&] {
    const control::cluster_state cluster = state();
    const control::request_record& found = cluster.requests().at(name);
    request = found;
    return request.ended();
  });
  return request;
}

void etcd_cluster::store_keys(std::size_t shard, std::size_t count, std::size_t bytes) {
  const auto replicas =
      std::ranges::count_if(record(shard).replicas, [&](auto& r) { return node(r.id).awake(); });
  std::vector<command_words> writes;
  for (std::size_t n = 0; n < count; ++n) {
    writes.push_back({"SET", tags_[shard] + "kept" + std::to_string(n), value_of(n, bytes)});
  }
  raw_client link(primary(shard).address());
  await("the keys are stored",
        [&] { return std::ranges::count(link.pipeline(writes), "+OK\r\n") == std::ssize(writes); });
  ASSERT_EQ(link.call_parsed({"WAIT", std::to_string(replicas), "20000"}).integer, replicas);
}

void etcd_cluster::expect_keys(std::size_t shard, std::size_t count, std::size_t bytes) const {
  std::vector<std::string> keys;
  for (std::size_t n = 0; n < count; ++n) keys.push_back(tags_[shard] + "kept" + std::to_string(n));
  const auto values = client::connect(patient_client()).value().mget(keys);
  for (std::size_t n = 0; n < count; ++n) {
    ASSERT_TRUE(gave(values[n], value_of(n, bytes))) << keys[n];
  }
}

}  // namespace slotwise::test
