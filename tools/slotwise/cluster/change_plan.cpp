// Shows a plan, leaves its requests in etcd, and reports what the controller makes of them.
#include "cluster/change_plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include <slotwise/local/failure.hpp>

#include "cluster/access.hpp"
#include "cluster/activity.hpp"
#include "terminal.hpp"

namespace slotwise::program {
namespace {

using namespace std::chrono_literals;
using control::request_kind;
using std::chrono::steady_clock;

/// Half a set of new shards would be worse than all of them, and they take only a moment.
bool may_cancel(const control::request_record& request) {
  return request.kind != request_kind::create && request.kind != request_kind::add_shards;
}

std::string progress_of(const named_cluster& cluster, const std::vector<std::string>& requests) {
  if (cluster.state().election() == nullptr) return "waiting for a node to become the controller";
  std::vector<std::string> parts;
  for (const move_progress& move : moves_under_way(cluster)) {
    if (std::ranges::count(requests, move.request) != 0) parts.push_back(describe(move));
  }
  if (!parts.empty()) return fmt::format("{}", fmt::join(parts, "; "));
  for (const std::string& name : requests) {
    const auto* request = find(cluster.state().requests(), name);
    if (request != nullptr && !request->ended() && !request->note.empty()) return request->note;
  }
  return {};
}

/// The nodes that `request` made replicas, and that are still loading.
std::vector<std::string> unsynced_replicas(const control::cluster_state& state,
                                           const control::request_record& request) {
  std::vector<std::string> nodes;
  if (request.kind == request_kind::add_node) nodes.push_back(request.node);
  for (const control::shard_plan& plan : request.shards) {
    nodes.insert(nodes.end(), plan.replicas.begin(), plan.replicas.end());
  }
  std::erase_if(nodes, [&](const std::string& node) {
    const auto* shard = find(state.shards(), state.shard_of(node));
    const auto* replica = shard != nullptr ? shard->replica(node) : nullptr;
    return replica == nullptr || replica->health == control::node_health::online;
  });
  return nodes;
}

}  // namespace

void change_plan::add_shards(const named_cluster& cluster, control::request_record request) {
  const auto risks = control::zone_risks(cluster.state(), request.shards);
  std::size_t number = cluster.shard_ids().size();
  for (const control::shard_plan& shard : request.shards) {
    const std::string name = fmt::format("shard {}", number++);
    std::string step =
        fmt::format("Add {}: {}primary {}", name,
                    shard.slots.empty() ? "" : "slots " + slots_in_brief(shard.slots) + ", ",
                    cluster.node_and_zone(shard.primary));
    json replicas = json::array();
    for (const std::string& node : shard.replicas) {
      step += ", replica " + cluster.node_and_zone(node);
      replicas.push_back(cluster.json_node(node));
    }
    steps.push_back(step + '.');
    details["shards"].push_back({{"id", shard.id},
                                 {"slots", json_slots(shard.slots)},
                                 {"primary", cluster.json_node(shard.primary)},
                                 {"replicas", std::move(replicas)}});
    const auto risk = std::ranges::find(risks, shard.id, &control::zone_risk::shard);
    if (risk != risks.end()) warnings.push_back(zone_warning(name, risk->zone));
  }
  stages = {{std::move(request)}};
}

cluster_change::cluster_change(const change_arguments& arguments)
    : arguments_(arguments), keys_(open_keys(arguments.cluster)), cluster_(keys_.state()) {}

void cluster_change::pause(std::chrono::nanoseconds time) {
  if (stop_.wait_until(steady_clock::now() + time)) {
    throw std::runtime_error("interrupted, and nothing was changed");
  }
}

void cluster_change::show(const change_plan& plan) const {
  if (arguments_.json) {
    json shown = {{"steps", plan.steps}, {"warnings", plan.warnings}};
    shown.update(plan.details);
    return print_json({{"plan", std::move(shown)}});
  }
  for (const std::string& step : plan.steps) print_line(escaped(step));
  for (const std::string& warning : plan.warnings) print_line("Warning: " + escaped(warning) + '.');
}

void cluster_change::show_progress(const std::string& text) {
  if (text.empty() || text == last_progress_) return;
  last_progress_ = text;
  if (arguments_.json) return print_json({{"progress", json::object({{"message", text}})}});
  print_line("  " + escaped(text));
}

exit_status cluster_change::carry_out(const change_plan& plan) {
  show(plan);
  if (arguments_.dry_run) {
    if (arguments_.json) {
      print_json({{"done", true}, {"changed", false}});
    } else {
      print_line("This was a dry run: nothing was changed.");
    }
    return exit_status::done;
  }
  pause(0s);
  for (const std::string& name : plan.cancelled) keys_.cancel(name);
  // Without a node they cannot end, but nothing more will come of them.
  if (!plan.cancelled.empty() && !cluster_.state().live().empty()) follow(plan.cancelled);
  if (!plan.stages.empty() && cluster_.state().live().empty()) {
    throw std::runtime_error("no node is running, so there is no controller to do this: start one");
  }
  for (const auto& stage : plan.stages) {
    if (stop_.happened()) throw std::runtime_error("interrupted: what was already done remains");
    std::vector<std::string> names;
    names.reserve(stage.size());
    for (const control::request_record& request : stage) names.push_back(keys_.submit(request));
    if (const auto problems = follow(names); !problems.empty()) {
      throw std::runtime_error(fmt::format("{}", fmt::join(problems, "\n")));
    }
    for (const control::request_record& request : stage) await_replicas(request);
  }
  const bool changed = !plan.stages.empty() || !plan.cancelled.empty();
  if (arguments_.json) {
    print_json({{"done", true}, {"changed", changed}});
  } else if (changed) {
    print_line(plan.afterwards.empty() ? "Done." : "Done. " + escaped(plan.afterwards));
  }
  return exit_status::done;
}

std::vector<std::string> cluster_change::follow(const std::vector<std::string>& requests) {
  bool interrupted = false;
  steady_clock::time_point patience_ends = steady_clock::time_point::max();
  auto next_progress = steady_clock::now() + 500ms;
  while (steady_clock::now() < patience_ends) {
    if (stop_.happened() && !std::exchange(interrupted, true)) {
      interrupt(requests);
      patience_ends = steady_clock::now() + 15s;
    }
    try {
      const control::cluster_state now = keys_.requests();
      std::vector<std::string> problems;
      const bool ended = std::ranges::all_of(requests, [&](const std::string& name) {
        const auto* request = find(now.requests(), name);
        if (request == nullptr) {
          problems.push_back(fmt::format("the request {} has gone from etcd", name));
        } else if (request->state != control::request_state::done) {
          const bool cancelled = request->state == control::request_state::cancelled;
          problems.push_back((cancelled ? "cancelled: " : "failed: ") + request->note);
        }
        return request == nullptr || request->ended();
      });
      if (ended) return problems;
      if (steady_clock::now() >= next_progress) {
        show_progress(progress_of(named_cluster(keys_.state()), requests));
        next_progress = steady_clock::now() + 2s;
      }
      keys_.wait_for_requests(now, 500ms);
    } catch (const local::failure& outage) {
      show_progress(fmt::format("waiting for etcd: {}", outage.what()));
      stop_.wait_until(steady_clock::now() + 1s);
    }
  }
  throw std::runtime_error(
      "interrupted, and the work has not ended: see `slotwise cluster status`");
}

void cluster_change::interrupt(const std::vector<std::string>& requests) try {
  const control::cluster_state now = keys_.requests();
  for (const std::string& name : requests) {
    const auto* request = find(now.requests(), name);
    if (request != nullptr && may_cancel(*request)) keys_.cancel(name);
  }
} catch (const local::failure& outage) {
  throw std::runtime_error(
      fmt::format("the work goes on until `slotwise cluster cancel` works: {}", outage.what()));
}

void cluster_change::await_replicas(const control::request_record& request) {
  if (request.kind != request_kind::add_node && request.shards.empty()) return;
  for (auto wait = 20ms;; wait = std::min<std::chrono::milliseconds>(wait * 2, 1s)) {
    const named_cluster now(keys_.state());
    const auto nodes = unsynced_replicas(now.state(), request);
    if (nodes.empty()) return;
    for (const std::string& node : nodes) {
      if (now.state().live().contains(node)) continue;
      throw std::runtime_error(now.node_name(node) + " was added, but is down: see its log");
    }
    if (wait == 1s) show_progress("waiting for " + counted(nodes.size(), "replica") + " to sync");
    if (stop_.wait_until(steady_clock::now() + wait)) {
      throw std::runtime_error("interrupted: the nodes were added, and go on syncing");
    }
  }
}

void require_placeable(const named_cluster& cluster, const std::vector<std::string>& nodes,
                       bool keys_may_go) {
  for (const std::string& node : nodes) {
    const std::string problem = control::placement_problem(cluster.state(), node, keys_may_go);
    if (problem.empty() || control::is_settling(cluster.state(), node)) continue;
    throw std::runtime_error(fmt::format("cannot use {}: {}", cluster.node_name(node), problem));
  }
}

std::vector<std::string> find_nodes(const named_cluster& cluster,
                                    const std::vector<std::string>& names) {
  std::vector<std::string> ids;
  for (const std::string& name : names) {
    std::string id = cluster.find_node(name);
    if (std::ranges::count(ids, id) == 0) ids.push_back(std::move(id));
  }
  return ids;
}

}  // namespace slotwise::program
