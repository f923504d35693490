// Puts requests and slot moves into words.
#include "cluster/activity.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <slotwise/proto/quantity.hpp>

namespace slotwise::program {

std::vector<move_progress> moves_under_way(const named_cluster& cluster) {
  const control::cluster_state& state = cluster.state();
  std::vector<move_progress> moves;
  for (const std::string& id : state.sources()) {
    const control::shard_record& source = cluster.shard(id);
    const auto* target = find(state.shards(), source.move.value().to);
    if (target == nullptr || !state.move_problem(source).empty()) continue;
    move_progress& move =
        moves.emplace_back(move_progress{.request = source.move->request,
                                         .from = cluster.node_name(source.primary),
                                         .to = cluster.node_name(target->primary),
                                         .from_id = source.primary,
                                         .to_id = target->primary,
                                         .slots = source.move->slots});
    if (const auto* report = state.current_report(source.primary)) {
      move.copied_bytes = report->copied_bytes;
      move.total_bytes = std::max(report->total_bytes, report->copied_bytes);
    }
  }
  return moves;
}

std::string describe(const move_progress& move) {
  std::string text = fmt::format("moving {} from {} to {}",
                                 counted(control::size_of(move.slots), "slot"), move.from, move.to);
  if (move.total_bytes == 0) return text;
  return fmt::format("{}: {}% of {}", text, 100 * move.copied_bytes / move.total_bytes,
                     proto::format_size(move.total_bytes));
}

std::vector<std::string> open_requests(const control::cluster_state& state) {
  std::vector<std::string> names;
  for (const auto& [name, request] : state.requests()) {
    if (request.readable && !request.ended()) names.push_back(name);
  }
  return names;
}

std::string describe(const named_cluster& cluster, const control::request_record& request) {
  using enum control::request_kind;
  const std::string shard = cluster.shard_name(request.shard);
  switch (request.kind) {
    case create: return "create the cluster";
    case add_shards: return "add " + counted(request.shards.size(), "shard");
    case add_node: return "add " + cluster.node_name(request.node);
    case failover: return "fail over " + shard;
    case move:
      return fmt::format("move {} to {}", counted(control::size_of(request.slots), "slot"), shard);
    case remove_node: return "remove " + cluster.node_name(request.node);
    case remove_shard: break;
  }
  return "remove " + shard;
}

bool moves_slots(const control::request_record& request) {
  using enum control::request_kind;
  return request.kind == move || request.kind == remove_shard || request.kind == remove_node;
}

}  // namespace slotwise::program
