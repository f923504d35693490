// The fault that lends some of a shard's slots to the next shard, and takes them back.
#include <algorithm>
#include <functional>
#include <set>

#include <fmt/format.h>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "drill/rest.hpp"
#include "drill/schedule.hpp"
#include "drill/slot_mover.hpp"

namespace slotwise::program::drill {
namespace {

struct loan {
  slot_mover move;
  node_info lender;
  node_info borrower;
  std::vector<std::vector<hash_slot>> batches;
  duration length;
};

/// Slots of the load's keys, so that the load feels them move. The shard keeps its first slot, and
/// with it its number and its role.
std::set<hash_slot> slots_to_lend(const fault_site& site, const shard& lender) {
  std::set<hash_slot> slots;
  for (const std::string& key : site.calls.keys()) {
    const hash_slot slot = slot_of(key);
    if (site.drill.map.owner(slot) != &lender || slot == lender.slots.front().first) continue;
    if (slots.size() < site.wanted.slots) slots.insert(slot);
  }
  return slots;
}

/// The batches leave one by one in the first half of the time, and return in the second.
std::uint64_t lend(const loan& terms, const std::stop_token& stop, clock::time_point until) {
  const auto count = static_cast<std::int64_t>(terms.batches.size());
  const auto wait_for_turn = [&](std::int64_t turn) {
    return rest_until(stop, until - terms.length + (terms.length * turn / (2 * count)));
  };
  std::int64_t begun = 0;
  std::string problem;
  try {
    while (begun < count && wait_for_turn(begun)) {
      terms.move(terms.batches[begun++], terms.borrower);
    }
  } catch (const std::exception& failure) {
    problem = failure.what();
  }

  std::uint64_t returned = 0;
  for (std::int64_t batch = 0; batch < begun; ++batch) {
    if (problem.empty()) wait_for_turn(count + batch);
    try {
      terms.move(terms.batches[batch], terms.lender);
      returned += terms.batches[batch].size();
    } catch (const std::exception& failure) {
      problem += problem.empty() ? "these slots" : "; these slots";
      for (const hash_slot slot : terms.batches[batch]) {
        problem += fmt::format(" {}", to_index(slot));
      }
      problem += fmt::format(" may not be back with {}: {}", terms.lender.endpoint.to_string(),
                             failure.what());
    }
  }
  if (!problem.empty()) throw std::runtime_error(problem);
  return returned;
}

}  // namespace

fault make_reshard_fault(const fault_site& site) {
  constexpr std::size_t most_batches = 4;
  const topology& map = site.drill.map;
  const std::size_t borrower = borrower_of(*site.wanted.shard, map);
  const shard& lender = map.shards()[*site.wanted.shard];
  const std::set<hash_slot> slots = slots_to_lend(site, lender);
  if (!map.clustered() || map.shards().size() < 2 || slots.empty()) {
    throw std::runtime_error(
        "resharding needs a cluster of two shards or more, and slots to spare");
  }
  loan terms{.lender = lender.primary,
             .borrower = map.shards()[borrower].primary,
             .batches = std::vector<std::vector<hash_slot>>(std::min(slots.size(), most_batches)),
             .length = site.wanted.when.length()};
  terms.move = make_slot_mover(site.cluster, terms.lender.endpoint, terms.borrower.endpoint);
  for (std::size_t next = 0; const hash_slot slot : slots) {
    terms.batches[next++ % terms.batches.size()].push_back(slot);
  }
  return {fmt::format("lending {} of its slots to shard {}", slots.size(), borrower),
          std::bind_front(&lend, std::move(terms))};
}

}  // namespace slotwise::program::drill
