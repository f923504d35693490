// A drill as one JSON document.
#include <nlohmann/json.hpp>

#include "drill/output.hpp"
#include "drill/wording.hpp"
#include "json_output.hpp"
#include "seconds.hpp"

namespace slotwise::program::drill {
namespace {

json seconds_or_null(std::optional<duration> time) {
  return time ? json(in_seconds(*time)) : json();
}

json json_figures(const figures& calls) {
  return {{"calls", calls.calls},
          {"answered", calls.answered},
          {"percent", json_or_null(calls.percent())},
          {"p50_seconds", seconds_or_null(calls.p50)},
          {"p99_seconds", seconds_or_null(calls.p99)}};
}

json json_contender(const contender_report& contender, const std::vector<objective>& goals) {
  json timeline = json::array();
  for (const by_shard& second : contender.seconds) {
    json& shards = timeline.emplace_back(json::array());
    for (const figures& shard : second) shards.push_back(json_figures(shard));
  }
  json objectives = json::array();
  for (std::size_t goal = 0; goal < goals.size(); ++goal) {
    const figures& calls = contender.objectives[goal];
    objectives.emplace_back(json_figures(calls))["met"] = meets(calls, goals[goal]);
  }
  return {{"name", contender.name},
          {"met_objectives", contender.missed(goals) == 0},
          {"objectives", std::move(objectives)},
          {"during_fault",
           {{"healthy", json_figures(contender.healthy)},
            {"target", json_figures(contender.target)},
            {"all", json_figures(contender.all)}}},
          {"in_zone_percent", json_or_null(contender.in_zone_percent)},
          {"first_failure", json_or_null(contender.first_failure)},
          {"timeline", std::move(timeline)}};
}

json json_steps(const report& found) {
  json list = json::array();
  for (const planned_step& planned : found.drill.steps) {
    const step_report& done = found.steps[list.size()];
    json nodes = json::array();
    for (const address& node : planned.nodes) nodes.push_back(node.to_string());
    list.push_back({{"fault", planned.fault},
                    {"effect", done.effect},
                    {"nodes", std::move(nodes)},
                    {"shards", planned.shards},
                    {"begin_seconds", in_seconds(planned.when.begin)},
                    {"end_seconds", in_seconds(planned.when.end)},
                    {"count", done.count}});
  }
  return list;
}

json json_objectives(const std::vector<objective>& goals) {
  json list = json::array();
  for (const objective& goal : goals) {
    list.push_back({{"shards", name_of(goal.shards)},
                    {"exempt_shards", goal.exempt},
                    {"percent", goal.percent},
                    {"p99_seconds", seconds_or_null(goal.p99)},
                    {"begin_seconds", in_seconds(goal.when.begin)},
                    {"end_seconds", in_seconds(goal.when.end)}});
  }
  return list;
}

json json_load(const load_shape& load) {
  return {{"rate", load.rate},
          {"threads", load.threads},
          {"write_percent", load.write_percent},
          {"value_bytes", load.value_bytes},
          {"within_seconds", in_seconds(load.within)}};
}

json json_failovers(const std::vector<failover>& failovers) {
  json list = json::array();
  for (const failover& change : failovers) {
    list.push_back({{"shard", change.shard},
                    {"from", change.from.to_string()},
                    {"to", change.to.to_string()},
                    {"forced", change.forced},
                    {"failed_back", change.failed_back},
                    {"command", json_or_null(change.command)}});
  }
  return list;
}

}  // namespace

void print_as_json(const report& found) {
  const scenario& asked = found.drill.asked;
  const bool loaded = !found.contenders.empty();
  json contenders = json::array();
  for (const contender_report& contender : found.contenders) {
    contenders.push_back(json_contender(contender, asked.objectives));
  }
  print_json({{"scenario", asked.name},
              {"engine", found.engine},
              {"passed", found.passed()},
              {"interrupted", found.interrupted},
              {"problems", found.problems},
              {"unchecked", asked.unchecked},
              {"missed_takeovers", found.complete ? json(found.missed_takeovers()) : json()},
              {"load", loaded ? json_load(asked.load) : json()},
              {"steps", json_steps(found)},
              {"objectives", loaded ? json_objectives(asked.objectives) : json::array()},
              {"failovers", found.failovers ? json_failovers(*found.failovers) : json()},
              {"contenders", std::move(contenders)}});
}

}  // namespace slotwise::program::drill
