// Working out rates, lag and rankings from two surveys.
#include "top/overview.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "seconds.hpp"

namespace slotwise::program::top {
namespace {

constexpr std::size_t ranking_length = 5;

traffic traffic_between(const info_report& before, const info_report& after) {
  const double seconds = in_seconds(after.arrived - before.arrived);
  const command_totals now = after.commands();
  const bool restarted = before.field("run_id") != after.field("run_id");
  const command_totals then = restarted ? command_totals() : before.commands();
  return {static_cast<double>(rise(then.calls, now.calls)) / seconds,
          static_cast<double>(rise(then.usec, now.usec)) / 1e6 / seconds,
          static_cast<double>(rise(then.errors, now.errors)) / seconds};
}

std::optional<replica_lag> lag_behind(const surveyed_node& primary, const surveyed_node& replica) {
  if (!primary.info) return std::nullopt;
  const auto lags = primary.info->lags();
  if (const auto found = lags.find(replica.endpoint); found != lags.end()) return found->second;
  // The primary may know it by another address than clients do.
  if (!replica.info || replica.info->field("master_link_status") != "up") return std::nullopt;
  const std::uint64_t written = primary.info->number("master_repl_offset");
  return replica_lag{written - std::min(written, replica.info->number("slave_repl_offset"))};
}

node_row row_for(const surveyed_node& node, const surveyed_node* earlier) {
  node_row row{static_cast<const node_info&>(node), node.shard, node.role};
  row.answers = !node.silence;
  if (node.round_trip) row.ping_seconds = in_seconds(*node.round_trip);
  if (node.info) {
    row.trouble = node.info->replication_trouble();
    if (node.info->fails_to_write()) row.trouble = "cannot write to its disk";
    row.space = node.info->space();
    row.keys = node.info->keys().all;
    row.clients = node.info->number("connected_clients");
    if (earlier != nullptr && earlier->info) row.load = traffic_between(*earlier->info, *node.info);
  }
  if (node.silence) row.trouble = "does not answer: " + std::string(node.silence->cause());
  return row;
}

template <class Row>
void keep_first(std::vector<Row>& rows, const auto& rank) {
  std::ranges::sort(rows, std::greater(), rank);
  rows.resize(std::min(rows.size(), ranking_length));
}

std::vector<slow_row> latest_slow_commands(const survey& taken, bool with_keys) {
  std::vector<slow_row> rows;
  for (const surveyed_node& node : taken.nodes) {
    if (!node.slow_commands) continue;
    const auto now = node.info ? node.info->time() : std::chrono::system_clock::now();
    for (const slow_command& entry : *node.slow_commands) {
      const auto age = std::chrono::floor<std::chrono::seconds>(now - entry.when);
      rows.push_back({entry, node.name(), std::max(age, std::chrono::seconds(0))});
      if (!with_keys) rows.back().key.reset();
    }
  }
  keep_first(rows, [](const slow_row& row) { return std::tuple(-row.age, row.took); });
  return rows;
}

}  // namespace

traffic& traffic::operator+=(const traffic& more) noexcept {
  commands += more.commands;
  busy_seconds += more.busy_seconds;
  errors += more.errors;
  return *this;
}

std::optional<double> traffic::mean_seconds() const noexcept {
  return commands > 0 ? std::optional(busy_seconds / commands) : std::nullopt;
}

void group_row::add(const node_row& node) {
  ++nodes;
  if (node.answers) ++answering;
  if (node.role == node_role::primary) ++primaries;
  if (node.load) load += *node.load;
  worst_ping_seconds = std::max(worst_ping_seconds, node.ping_seconds);
}

overview overview_between(const survey& before, const survey& after, bool with_keys) {
  overview seen{.time = std::chrono::system_clock::now(),
                .shards = std::vector<group_row>(after.shard_count),
                .absent = after.absent,
                .hot_slots = slot_loads(before, after),
                .slow_commands = latest_slow_commands(after, with_keys)};
  for (std::size_t primary = 0; const surveyed_node& node : after.nodes) {
    if (node.role == node_role::primary) primary = seen.nodes.size();
    node_row& row = seen.nodes.emplace_back(row_for(node, before.find(node.endpoint)));
    if (node.role == node_role::replica) row.lag = lag_behind(after.nodes[primary], node);
    seen.total.add(row);
    seen.shards[node.shard].add(row);
    seen.zones[node.zone].add(row);
  }
  std::erase_if(seen.hot_slots, [](const slot_load& load) { return load.cpu_percent == 0; });
  keep_first(seen.hot_slots, &slot_load::cpu_percent);

  if (const std::string cause = why_no_slot_costs(after); !cause.empty()) {
    seen.gaps.push_back("Hot slots may be missing, since " + cause);
  }
  for (const auto& [question, refusal] : after.refusals) {
    if (question != "CLUSTER SLOT-STATS") seen.gaps.push_back(after.refusal_of(question));
  }
  return seen;
}

}  // namespace slotwise::program::top
