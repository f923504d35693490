// Starts the clusters that the client's work needs, and has the contenders take turns on them.
#include "clients/client_work.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "clients/incidents.hpp"
#include "clients/workloads.hpp"

namespace slotwise::bench {
namespace {

std::vector<std::string> names_of_incidents(bool usual) {
  std::vector<std::string> names;
  for (const incident& each : all_incidents()) {
    if (each.usual == usual) names.push_back(each.name);
  }
  return names;
}

// They take turns, so that a slow minute of the machine costs all of them alike.
comparison compare(const workload& work, const data_set& data, const client_conditions& given) {
  comparison results{work.name, work.description, work.deciding};
  for (std::size_t round = 0; round < given.rounds; ++round) {
    for (const contender& who : all_contenders()) {
      if (std::ranges::count(given.contenders, who.name) == 0) continue;
      if (auto measured = work.run(who, data, given.round_time)) {
        results.add(who.name, std::move(*measured));
      }
    }
  }
  return results;
}

}  // namespace

std::vector<std::string> usual_client_work() {
  std::vector<std::string> names;
  for (const workload& each : all_workloads()) names.push_back(each.name);
  for (const std::string& name : names_of_incidents(true)) names.push_back(name);
  return names;
}

std::vector<std::string> further_client_work() { return names_of_incidents(false); }

void measure_clients(const client_conditions& given, const chosen_work& work, report& out) {
  if (!work.has_any(usual_client_work()) && !work.has_any(further_client_work())) return;
  out.say(fmt::format("Clients: {}, 3 shards, {}-byte values, rounds: {}; {}.",
                      local::require_engine().name(), given.value_bytes, given.rounds,
                      given.cpus.all_cpus.size() == 1 ? "ONE CPU for everything"
                                                      : "the client has one CPU to itself"));
  std::optional<data_set> data;
  for (const workload& each : all_workloads()) {
    if (!work.has(each.name)) continue;
    const data_shape shape{each.value_bytes.value_or(given.value_bytes), 0, each.tls};
    if (!data || data->shape() != shape) data.emplace(given.cpus, shape);
    out.publish(compare(each, *data, given));
  }
  data.reset();
  for (const incident& each : all_incidents()) {
    if (!work.has(each.name)) continue;
    comparison results{each.name, each.description};
    each.run(given, results);
    if (results.rows.empty()) out.say("WITHOUT " + each.name + ", which needs " + each.needs + '.');
    out.publish(std::move(results));
  }
}

}  // namespace slotwise::bench
