// A drill as one JSON document.
#include <nlohmann/json.hpp>

#include "drill/output.hpp"
#include "json_output.hpp"

namespace slotwise::program::drill {
namespace {

double milliseconds(duration time) {
  return std::chrono::duration<double, std::milli>(time).count();
}

json or_null(std::optional<double> number) { return number ? json(*number) : json(); }

json json_figures(const figures& calls) {
  return {{"calls", calls.calls},
          {"answered", calls.answered},
          {"percent", or_null(calls.percent())},
          {"p99_ms", calls.p99 ? json(milliseconds(*calls.p99)) : json()}};
}

json json_score(const window_score& score) {
  return {{"healthy", json_figures(score.healthy)},
          {"target", json_figures(score.target)},
          {"all", json_figures(score.all)}};
}

json json_contender(const contender_report& contender, double objective_percent) {
  json seconds = json::array();
  for (const auto& second : contender.seconds) {
    json& shards = seconds.emplace_back(json::array());
    for (const figures& shard : second) shards.push_back(json_figures(shard));
  }
  return {{"name", contender.name},
          {"met_objective", contender.met(objective_percent)},
          {"during_fault", json_score(contender.during_fault)},
          {"after_first_second", json_score(contender.after_first_second)},
          {"in_zone_percent", or_null(contender.in_zone_percent)},
          {"first_healthy_failure", json_or_null(contender.first_healthy_failure)},
          {"seconds", std::move(seconds)}};
}

json json_failovers(const std::vector<failover>& failovers) {
  json list = json::array();
  for (const failover& change : failovers) {
    list.push_back({{"shard", change.shard},
                    {"from", change.from.to_string()},
                    {"to", change.to.to_string()}});
  }
  return list;
}

}  // namespace

void print_as_json(const report& found) {
  const settings& wanted = found.wanted;
  json contenders = json::array();
  for (const contender_report& contender : found.contenders) {
    contenders.push_back(json_contender(contender, wanted.objective_percent));
  }
  print_json({{"scenario", wanted.scenario},
              {"passed", found.passed()},
              {"interrupted", found.interrupted},
              {"objective",
               {{"percent", wanted.objective_percent}, {"within_ms", milliseconds(wanted.within)}}},
              {"load", {{"rate", wanted.rate}, {"threads", wanted.threads}}},
              {"fault",
               {{"kind", wanted.fault},
                {"shard", wanted.shard},
                {"node", found.primaries[wanted.shard].to_string()},
                {"begin_ms", milliseconds(found.fault.begin)},
                {"end_ms", milliseconds(found.fault.end)}}},
              {"failovers", found.failovers ? json_failovers(*found.failovers) : json()},
              {"contenders", std::move(contenders)}});
}

}  // namespace slotwise::program::drill
