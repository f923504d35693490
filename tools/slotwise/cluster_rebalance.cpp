// `slotwise cluster rebalance`: measures the slots, and moves some so that the shards are even.
#include <algorithm>

#include <fmt/core.h>

#include <slotwise/proto/quantity.hpp>

#include "cluster/access.hpp"
#include "cluster/activity.hpp"
#include "cluster/balance.hpp"
#include "cluster/change_plan.hpp"
#include "survey/ask_each.hpp"
#include "survey/slot_stats.hpp"
#include "terminal.hpp"

namespace slotwise::program {
namespace {

struct load_measure {
  std::string_view name;
  std::optional<std::uint64_t> slot_figures::* figure = nullptr;  ///< Null to count slots.
  load_kind kind = load_kind::volume;  ///< `heat` is a rate, of counters that only rise.
  std::string (*show)(double figure) = nullptr;
};

const load_measure& measure_named(std::string_view name) {
  static const std::vector<load_measure> all = {
      {"bytes", &slot_figures::bytes, load_kind::volume,
       [](double bytes) { return proto::format_size(static_cast<std::uint64_t>(bytes)); }},
      {"keys", &slot_figures::keys, load_kind::volume,
       [](double keys) { return counted(static_cast<std::size_t>(keys), "key"); }},
      {"slots", nullptr, load_kind::volume,
       [](double slots) { return counted(static_cast<std::size_t>(slots), "slot"); }},
      {"cpu", &slot_figures::cpu_usec, load_kind::heat,
       [](double usec) { return fmt::format("{:.2f}% of a core", usec / 1e4); }},
      {"network", &slot_figures::network_bytes, load_kind::heat,
       [](double bytes) { return proto::format_size(static_cast<std::uint64_t>(bytes)) + "/s"; }}};
  return *std::ranges::find(all, name, &load_measure::name);
}

/// Of the primaries only: what a replica serves is not counted.
slot_weights read_slot_stats(const named_cluster& cluster, const options& settings,
                             const load_measure& measure) {
  std::vector<address> primaries;
  for (const auto& [id, shard] : cluster.state().shards()) {
    if (!shard.slots.empty()) primaries.push_back(cluster.state().info(shard.primary).endpoint);
  }
  slot_weights weights(slot_count);
  std::size_t reported = 0;
  for (const auto& answer : ask_each(settings, primaries, slot_stats_question())) {
    if (!answer) throw std::runtime_error("cannot measure the slots: " + explain(answer.error()));
    for (const slot_figures& row : *answer) {
      ++reported;
      const auto figure = row.*measure.figure;
      if (!figure) throw std::runtime_error(fmt::format("a node reports no {}", measure.name));
      weights[to_index(row.slot)] += static_cast<double>(*figure);
    }
  }
  if (reported != slot_count) {
    throw std::runtime_error("the cluster changed while its slots were measured: try again");
  }
  return weights;
}

slot_weights measure_slots(cluster_change& change, const cluster_rebalance_arguments& arguments,
                           const options& settings, const load_measure& measure) {
  if (measure.figure == nullptr) return slot_weights(slot_count, 1.0);
  const auto start = std::chrono::steady_clock::now();
  slot_weights first = read_slot_stats(change.cluster(), settings, measure);
  if (measure.kind == load_kind::volume) return first;

  if (!arguments.json) {
    print_line(fmt::format("Sampling for {}.", format_duration(arguments.sample)));
  }
  change.pause(arguments.sample);
  const std::chrono::duration<double> interval = std::chrono::steady_clock::now() - start;
  slot_weights rates = read_slot_stats(change.cluster(), settings, measure);
  for (std::size_t slot = 0; slot < slot_count; ++slot) {
    // A counter that fell was reset, and holds what has come since.
    if (rates[slot] >= first[slot]) rates[slot] -= first[slot];
    rates[slot] /= interval.count();
  }
  return rates;
}

void require_quiet(const named_cluster& cluster) {
  for (const std::string& name : open_requests(cluster.state())) {
    const control::request_record& request = cluster.state().requests().at(name);
    if (!moves_slots(request)) continue;
    throw std::runtime_error(
        fmt::format("the request to {} is under way: wait for it, or use `slotwise cluster cancel`",
                    describe(cluster, request)));
  }
  for (const auto& [id, shard] : cluster.state().shards()) {
    if (cluster.state().primary_is_live(shard)) continue;
    throw std::runtime_error(fmt::format("the primary of {} is down: see `slotwise cluster status`",
                                         cluster.shard_name(id)));
  }
}

change_plan plan_moves(const named_cluster& cluster, const cluster_rebalance_arguments& arguments,
                       const load_measure& measure, const slot_weights& weights) {
  const std::vector<std::string>& ids = cluster.shard_ids();
  std::vector<control::slot_set> before;
  before.reserve(ids.size());
  for (const std::string& id : ids) before.push_back(cluster.shard(id).slots);
  const auto moves = plan_balance(before, weights, measure.kind, arguments.tolerance_percent / 100);
  const auto after = after_moves(before, moves);

  change_plan plan{.details = {{"by", measure.name}, {"moves", json::array()}}};
  std::map<std::size_t, control::slot_set> arriving;
  for (const slot_move& move : moves) {
    const double load = weight_of(move.slots, weights);
    plan.steps.push_back(fmt::format("Move {}{} from shard {} to shard {}: {}.",
                                     counted(control::size_of(move.slots), "slot"),
                                     measure.figure == nullptr ? "" : " with " + measure.show(load),
                                     move.from, move.to, slots_in_brief(move.slots)));
    plan.details["moves"].push_back({{"from_shard", move.from},
                                     {"to_shard", move.to},
                                     {"slots", json_slots(move.slots)},
                                     {"load", load}});
    arriving[move.to] = control::joined(arriving[move.to], move.slots);
  }
  if (moves.empty()) plan.steps.emplace_back("No move would even out the shards.");
  for (std::size_t shard = 0; shard < ids.size(); ++shard) {
    const double now = weight_of(before[shard], weights);
    const double then = weight_of(after[shard], weights);
    plan.steps.push_back(fmt::format("Shard {} has {}{}.", shard, measure.show(now),
                                     now == then ? "" : ", and will have " + measure.show(then)));
    plan.details["loads"].push_back({{"shard", shard}, {"before", now}, {"after", then}});
  }
  for (auto& [shard, slots] : arriving) {
    plan.stages.resize(1);
    plan.stages.front().push_back({.kind = control::request_kind::move,
                                   .shard = ids[shard],
                                   .slots = std::move(slots),
                                   .bytes_per_second = arguments.bytes_per_second});
  }
  return plan;
}

}  // namespace

exit_status run(const cluster_rebalance_arguments& arguments) {
  const options settings = node_options(arguments.url, std::chrono::seconds(30));
  cluster_change change(arguments);
  change.cluster().require_created();
  require_quiet(change.cluster());

  const load_measure* measure = &measure_named(arguments.by);
  slot_weights weights = measure_slots(change, arguments, settings, *measure);
  if (measure->kind == load_kind::volume && std::ranges::max(weights) == 0) {
    print_notice("the cluster is empty, so it is balanced by slots");
    measure = &measure_named("slots");
    weights = measure_slots(change, arguments, settings, *measure);
  }
  return change.carry_out(plan_moves(change.cluster(), arguments, *measure, weights));
}

}  // namespace slotwise::program
