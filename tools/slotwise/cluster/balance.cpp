// Levels the shards' loads with runs of slots, and with single heavy ones.
#include "cluster/balance.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

namespace slotwise::program {
namespace {

using control::slot_set;

/// A slot with this much of a shard's fair load is worth moving by itself.
constexpr double heavy_share = 0.02;

slot_range only(std::size_t slot) {
  return {static_cast<hash_slot>(slot), static_cast<hash_slot>(slot)};
}

std::vector<std::size_t> numbers_in(const slot_set& slots) {
  std::vector<std::size_t> numbers;
  for (const slot_range range : slots) {
    for (std::size_t n = to_index(range.first); n <= to_index(range.last); ++n) {
      numbers.push_back(n);
    }
  }
  return numbers;
}

class balancer {
public:
  balancer(const std::vector<slot_set>& shards, const slot_weights& weights, load_kind kind,
           double tolerance)
      : weights_(weights), kind_(kind), movable_(shards), owner_(slot_count, shards.size()) {
    for (std::size_t shard = 0; shard < shards.size(); ++shard) {
      loads_.push_back(weight_of(shards[shard], weights));
      for (const std::size_t slot : numbers_in(shards[shard])) owner_[slot] = shard;
    }
    total_ = std::accumulate(loads_.begin(), loads_.end(), 0.0);
    mean_ = total_ / static_cast<double>(shards.size());
    slack_ = mean_ * tolerance;
  }

  std::vector<slot_move> plan() {
    const auto is_even = [&](double load) { return std::abs(load - mean_) <= slack_; };
    if (std::ranges::all_of(loads_, is_even)) return {};
    if (kind_ == load_kind::heat) {
      move_heavy_slots();
      move_runs();
    } else {
      move_runs();
      move_heavy_slots();
    }
    std::vector<slot_move> moves;
    moves.reserve(moved_.size());
    for (auto& [ends, slots] : moved_) {
      moves.push_back({ends.first, ends.second, control::joined(std::move(slots))});
    }
    return moves;
  }

private:
  void move(std::size_t from, std::size_t to, const std::vector<std::size_t>& slots) {
    std::vector<slot_range> ranges;
    for (const std::size_t slot : slots) {
      loads_[from] -= weights_[slot];
      loads_[to] += weights_[slot];
      owner_[slot] = to;
      ranges.push_back(only(slot));
      moved_[{from, to}].push_back(only(slot));
    }
    movable_[from] = control::without(movable_[from], control::joined(std::move(ranges)));
  }

  /// From each shard with too much, the heaviest first, but never the very heaviest. Those that
  /// stay are no longer movable.
  void move_heavy_slots() {
    std::vector<std::size_t> order(loads_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::size_t n) { return std::pair(-loads_[n], n); });
    for (const std::size_t from : order) {
      std::vector<std::size_t> slots = numbers_in(movable_[from]);
      std::ranges::sort(slots, {}, [&](std::size_t n) { return std::pair(-weights_[n], n); });
      for (const std::size_t slot : slots) {
        const double weight = weights_[slot];
        if (weight < mean_ * heavy_share) break;
        const auto to = static_cast<std::size_t>(std::ranges::min_element(loads_) - loads_.begin());
        const double gain = loads_[from] - (loads_[to] + weight);
        if (slot != slots.front() && loads_[from] > mean_ + slack_ && gain > 0 &&
            gain >= std::min(weight, slack_)) {
          move(from, to, {slot});
        } else {
          movable_[from] = control::without(movable_[from], {only(slot)});
        }
      }
    }
  }

  /// How much each shard should give; less than 0 if it should take. A shard that cannot get down
  /// to the mean leaves less for the others to share.
  std::vector<double> surpluses() const {
    std::vector<double> fixed = loads_;
    for (std::size_t n = 0; n < fixed.size(); ++n) fixed[n] -= weight_of(movable_[n], weights_);
    std::vector<double> sorted = fixed;
    std::ranges::sort(sorted, std::greater());
    double shared = total_;
    double level = mean_;
    for (std::size_t n = 0; n + 1 < sorted.size() && sorted[n] > level; ++n) {
      shared -= sorted[n];
      level = shared / static_cast<double>(sorted.size() - n - 1);
    }
    std::vector<double> surplus = loads_;
    for (std::size_t n = 0; n < fixed.size(); ++n) surplus[n] -= std::max(level, fixed[n]);
    return surplus;
  }

  /// Each round settles the greatest surplus or the greatest lack, whichever is less.
  void move_runs() {
    std::vector<double> surplus = surpluses();
    while (true) {
      const auto from =
          static_cast<std::size_t>(std::ranges::max_element(surplus) - surplus.begin());
      const auto to = static_cast<std::size_t>(std::ranges::min_element(surplus) - surplus.begin());
      const double amount = std::min(surplus[from], -surplus[to]);
      if (amount <= 0 || std::max(surplus[from], -surplus[to]) <= slack_ / 2) return;
      const std::size_t done = surplus[from] <= -surplus[to] ? from : to;
      const double before = loads_[to];
      const std::vector<std::size_t> run = run_of(from, to, amount);
      move(from, to, run.empty() && done == from ? one_slot_of(from, to, -surplus[to]) : run);
      surplus[from] = std::max(0.0, surplus[from] - (loads_[to] - before));
      surplus[to] = std::min(0.0, surplus[to] + (loads_[to] - before));
      surplus[done] = 0;
    }
  }

  /// The movable slots of `from` in the order to give them away: from a border with `to` if there
  /// is one, and small ranges before large ones, which keeps the number of ranges down.
  std::vector<std::size_t> giving_order(std::size_t from, std::size_t to) const {
    const auto follows = [&](slot_range range) {
      return to_index(range.first) > 0 && owner_[to_index(range.first) - 1] == to;
    };
    const auto precedes = [&](slot_range range) {
      return to_index(range.last) + 1 < slot_count && owner_[to_index(range.last) + 1] == to;
    };
    slot_set ranges = movable_[from];
    std::ranges::sort(ranges, {}, [&](slot_range range) {
      return std::tuple(!follows(range) && !precedes(range), range.size(), range.first);
    });
    std::vector<std::size_t> order;
    for (const slot_range range : ranges) {
      std::vector<std::size_t> slots = numbers_in({range});
      if (!follows(range)) std::ranges::reverse(slots);
      order.insert(order.end(), slots.begin(), slots.end());
    }
    return order;
  }

  std::vector<std::size_t> run_of(std::size_t from, std::size_t to, double amount) const {
    std::vector<std::size_t> run;
    std::size_t useful = 0;
    for (const std::size_t slot : giving_order(from, to)) {
      const double weight = weights_[slot];
      // A cold slot may well be a large one.
      if (kind_ == load_kind::heat && run.empty() && weight == 0) continue;
      if (weight < 2 * amount) {
        run.push_back(slot);
        amount -= weight;
        if (weight > 0) useful = run.size();
      } else if (amount <= slack_ / 2 || amount <= 0) {
        break;
      }
    }
    run.resize(useful);
    return run;
  }

  /// Among hundreds of shards, none may have even half a slot too much while one lacks dozens.
  std::vector<std::size_t> one_slot_of(std::size_t from, std::size_t to, double lack) const {
    const double most = std::min(lack, (loads_[from] - loads_[to]) / 2);
    for (const std::size_t slot : giving_order(from, to)) {
      if (weights_[slot] > 0 && weights_[slot] <= most) return {slot};
    }
    return {};
  }

  const slot_weights& weights_;
  load_kind kind_;
  std::vector<slot_set> movable_;
  std::vector<std::size_t> owner_;
  std::vector<double> loads_;
  double total_ = 0;
  double mean_ = 0;
  double slack_ = 0;
  std::map<std::pair<std::size_t, std::size_t>, std::vector<slot_range>> moved_;
};

}  // namespace

double weight_of(const slot_set& slots, const slot_weights& weights) {
  double total = 0;
  for (const std::size_t slot : numbers_in(slots)) total += weights[slot];
  return total;
}

std::vector<slot_move> plan_balance(const std::vector<slot_set>& shards,
                                    const slot_weights& weights, load_kind kind, double tolerance) {
  if (shards.empty()) return {};
  return balancer(shards, weights, kind, tolerance).plan();
}

std::vector<slot_set> after_moves(std::vector<slot_set> shards,
                                  const std::vector<slot_move>& moves) {
  for (const slot_move& move : moves) {
    shards[move.from] = control::without(shards[move.from], move.slots);
    shards[move.to] = control::joined(shards[move.to], move.slots);
  }
  return shards;
}

}  // namespace slotwise::program
