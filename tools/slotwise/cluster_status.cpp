// `slotwise cluster status`: shows what etcd holds about a cluster, and how far its replicas lag.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cluster/access.hpp"
#include "cluster/activity.hpp"
#include "survey/ask_each.hpp"
#include "survey/info_report.hpp"
#include "terminal.hpp"

namespace slotwise::program {
namespace {

using control::node_health;

class cluster_report {
public:
  explicit cluster_report(control::cluster_state read) : cluster_(std::move(read)) {}

  /// etcd is not told of lag, which changes all the time, so the primaries are asked.
  void ask_for_lag(const options& settings) {
    std::vector<address> primaries;
    for (const auto& [id, shard] : state().shards()) {
      if (shard.replicas.empty() || shard.slots.empty() || !state().primary_is_live(shard)) {
        continue;
      }
      primaries.push_back(state().info(shard.primary).endpoint);
    }
    for (const auto& answer :
         ask_each(settings, primaries, cmd::call<info_report>("INFO", "replication"))) {
      if (answer) {
        lags_.merge(answer->lags());
      } else {
        lag_problem_ = explain(answer.error());
      }
    }
  }

  void print() const {
    std::vector<std::vector<std::string>> rows{
        {"shard", "node", "id", "role", "zone", "health", "lag", "shard id", "slots"}};
    for (std::size_t number = 0; const std::string& id : cluster_.shard_ids()) {
      const control::shard_record& shard = cluster_.shard(id);
      for (const std::string& node : members_of(shard)) {
        rows.push_back(row_of(std::to_string(number), node));
        if (node != shard.primary) continue;
        rows.back().insert(rows.back().end(), {short_id(id), slots_in_brief(shard.slots)});
      }
      ++number;
    }
    for (const std::string& node : unplaced()) rows.push_back(row_of("-", node));
    print_table(rows);
    print_line("");
    if (const auto* settings = state().settings()) {
      print_line(fmt::format("Each shard should have {}. The lease is {} s.",
                             counted(settings->replicas, "replica"), settings->lease.count()));
    }
    if (const auto* elected = state().election()) {
      print_line(escaped("The controller is " + cluster_.node_name(elected->node) + '.'));
    }
    for (const std::string& name : open_requests(state())) {
      const control::request_record& request = state().requests().at(name);
      print_line(escaped(fmt::format("Asked to {}{}{}.", describe(cluster_, request),
                                     request.note.empty() ? "" : ": ", request.note)));
    }
    for (const move_progress& move : moves_under_way(cluster_)) {
      print_line("  " + escaped(describe(move)));
    }
    for (const std::string& warning : warnings()) print_line("Warning: " + escaped(warning) + '.');
  }

  json to_json() const {
    const auto* settings = state().settings();
    const auto* elected = state().election();
    json report = {{"serving", serving()},
                   {"replicas_per_shard", settings != nullptr ? json(settings->replicas) : json()},
                   {"lease_seconds", state().lease().count()},
                   {"controller", elected != nullptr ? cluster_.json_node(elected->node) : json()}};
    for (const char* list : {"shards", "unplaced", "requests", "moves"}) {
      report[list] = json::array();
    }
    for (const std::string& id : cluster_.shard_ids()) {
      const control::shard_record& shard = cluster_.shard(id);
      json replicas = json::array();
      for (const auto& replica : shard.replicas) replicas.push_back(json_of(replica.id));
      report["shards"].push_back({{"shard", report["shards"].size()},
                                  {"id", id},
                                  {"slots", json_slots(shard.slots)},
                                  {"primary", json_of(shard.primary)},
                                  {"replicas", std::move(replicas)}});
    }
    for (const std::string& node : unplaced()) report["unplaced"].push_back(json_of(node));
    for (const std::string& name : open_requests(state())) {
      const control::request_record& request = state().requests().at(name);
      report["requests"].push_back(
          {{"name", name}, {"asks", describe(cluster_, request)}, {"note", request.note}});
    }
    for (const move_progress& move : moves_under_way(cluster_)) {
      report["moves"].push_back({{"from", cluster_.json_address(move.from_id)},
                                 {"to", cluster_.json_address(move.to_id)},
                                 {"slots", json_slots(move.slots)},
                                 {"copied_bytes", move.copied_bytes},
                                 {"total_bytes", move.total_bytes}});
    }
    report["warnings"] = warnings();
    return report;
  }

private:
  const control::cluster_state& state() const noexcept { return cluster_.state(); }

  std::optional<replica_lag> lag_of(const std::string& node) const {
    const auto found = lags_.find(state().info(node).endpoint);
    if (found == lags_.end() || !state().live().contains(node)) return std::nullopt;
    return found->second;
  }

  std::vector<std::string> unplaced() const {
    std::vector<std::string> ids;
    for (const auto& [id, node] : state().nodes()) {
      if (state().shard_of(id).empty()) ids.push_back(id);
    }
    std::ranges::sort(ids, {}, [&](const std::string& id) { return state().info(id).endpoint; });
    return ids;
  }

  std::string role_of(const std::string& node) const {
    if (const auto* shard = find(state().shards(), state().shard_of(node))) {
      return shard->primary == node ? "primary" : "replica";
    }
    return is_retired(state(), node) ? "retired" : "spare";
  }

  std::string health_of(const std::string& node) const {
    const auto* report = state().current_report(node);
    if (!state().live().contains(node)) return "down";
    if (report != nullptr && report->failed) return "failed";
    if (report == nullptr || !report->loaded) return "starting";
    if (report->stopping) return "stopping";
    const auto* shard = find(state().shards(), state().shard_of(node));
    if (shard == nullptr) return "online";
    if (shard->failover != 0) return "failover";
    const auto* replica = shard->replica(node);
    if (replica == nullptr) return state().primary_is_live(*shard) ? "online" : "failover";
    return replica->health == node_health::online ? "online" : "syncing";
  }

  bool serving() const {
    std::size_t served = 0;
    for (const auto& [id, shard] : state().shards()) {
      if (health_of(shard.primary) == "online") served += control::size_of(shard.slots);
    }
    return served == slot_count;
  }

  std::vector<std::string> row_of(std::string shard, const std::string& node) const {
    const std::string zone = state().info(node).zone;
    const auto lag = lag_of(node);
    const std::string unknown = role_of(node) == "replica" ? "?" : "";
    return {std::move(shard),
            cluster_.node_name(node),
            short_id(node),
            role_of(node),
            zone.empty() ? "-" : zone,
            health_of(node),
            lag ? describe(*lag) : unknown};
  }

  json json_of(const std::string& node) const {
    json shown = cluster_.json_node(node);
    shown["role"] = role_of(node);
    shown["health"] = health_of(node);
    if (role_of(node) != "replica") return shown;
    const auto lag = lag_of(node);
    shown["lag_bytes"] = lag ? json(lag->bytes) : json();
    shown["lag_seconds"] = lag && lag->seconds ? json(*lag->seconds) : json();
    return shown;
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    if (state().settings() == nullptr) {
      all.emplace_back("there is no cluster yet: run `slotwise cluster create`");
    }
    if (state().election() == nullptr) {
      all.emplace_back("there is no controller, so nothing fails over");
    }
    for (const std::string& id : cluster_.shard_ids()) {
      const control::shard_record& shard = cluster_.shard(id);
      const std::string name = cluster_.shard_name(id);
      if (health_of(shard.primary) != "online") all.push_back(name + " has no working primary");
      const auto in_sync = static_cast<std::size_t>(std::ranges::count_if(
          shard.replicas, [&](const auto& replica) { return health_of(replica.id) == "online"; }));
      if (state().settings() != nullptr && in_sync < state().settings()->replicas) {
        all.push_back(fmt::format("{} has {} in sync, of the {} that it should have", name,
                                  counted(in_sync, "replica"), state().settings()->replicas));
      }
    }
    for (const control::zone_risk& risk : control::zone_risks(state())) {
      all.push_back(zone_warning(cluster_.shard_name(risk.shard), risk.zone));
    }
    for (const std::string& node : unplaced()) {
      if (role_of(node) != "spare" || health_of(node) != "online") continue;
      const std::string problem = control::placement_problem(state(), node);
      if (problem.empty() || control::is_settling(state(), node)) continue;
      all.push_back(
          fmt::format("{} is of no use as a spare: {}", cluster_.node_name(node), problem));
    }
    std::set<address> announced;
    for (const auto& [id, alive] : state().live()) {
      if (announced.insert(state().info(id).endpoint).second) continue;
      all.push_back(
          fmt::format("two running nodes announce {}: give each its own --bind or "
                      "--announce-address",
                      cluster_.node_name(id)));
    }
    for (const std::string& key : state().unreadable()) {
      all.push_back(fmt::format("the key {} in etcd is damaged, or of a later version", key));
    }
    if (!lag_problem_.empty()) all.push_back("some replicas' lag is unknown: " + lag_problem_);
    return all;
  }

  named_cluster cluster_;
  std::map<address, replica_lag> lags_;
  std::string lag_problem_;
};

}  // namespace

exit_status run(const cluster_status_arguments& arguments) {
  const options settings = node_options(arguments.url, std::chrono::seconds(2));
  control::cluster_state state = open_keys(arguments.cluster).state();
  if (state.nodes().empty()) named_cluster(state).require_created();
  cluster_report report(std::move(state));
  report.ask_for_lag(settings);
  if (arguments.json) {
    print_json(report.to_json());
  } else {
    report.print();
  }
  return exit_status::done;
}

}  // namespace slotwise::program
