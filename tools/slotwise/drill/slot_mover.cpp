// Moves slots by a request to the controller, by Valkey's atomic migration, or key by key.
#include "drill/slot_mover.hpp"

#include <algorithm>
#include <iterator>
#include <string>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "drill/schedule.hpp"
#include "server/control/slot_set.hpp"

namespace slotwise::program::drill {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_move = 2min;

void move_by_controller(drilled_cluster& cluster, const std::vector<hash_slot>& slots,
                        const node_info& member) {
  std::vector<slot_range> ranges;
  ranges.reserve(slots.size());
  for (const hash_slot slot : slots) ranges.push_back({slot, slot});
  local::cluster_keys keys = cluster.controller("moving slots");
  keys.carry_out({.kind = control::request_kind::move,
                  .shard = std::string(keys.state().shard_of(member.id.text)),
                  .slots = control::joined(std::move(ranges))},
                 longest_move);
}

/// Between two primaries of a Valkey or Redis cluster.
class gossiped_move {
public:
  gossiped_move(drilled_cluster& cluster, node_info from, node_info to)
      : cluster_(cluster), from_(std::move(from)), to_(std::move(to)) {}

  void atomically(const std::vector<hash_slot>& slots) {
    std::vector<std::pair<std::size_t, std::size_t>> ranges;
    ranges.reserve(slots.size());
    for (const hash_slot slot : slots) ranges.emplace_back(to_index(slot), to_index(slot));
    order(from_,
          cmd::call<void>("CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", ranges, "NODE", to_.id.text));
    await_agreement(slots.back());
  }

  void key_by_key(hash_slot slot) {
    order(to_, set_slot(slot, "IMPORTING", from_.id.text));
    try {
      order(from_, set_slot(slot, "MIGRATING", to_.id.text));
      drain(slot, from_, to_);
    } catch (const std::exception&) {
      order(from_, set_slot(slot, "STABLE"));
      drain(slot, to_, from_);
      order(to_, set_slot(slot, "STABLE"));
      throw;
    }
    // The target first: were the source first, each would send clients to the other.
    order(to_, set_slot(slot, "NODE", to_.id.text));
    order(from_, set_slot(slot, "NODE", to_.id.text));
    await_agreement(slot);
  }

  template <class... Words>
  static command<void> set_slot(hash_slot slot, const Words&... words) {
    return cmd::call<void>("CLUSTER", "SETSLOT", to_index(slot), words...);
  }

private:
  void order(const node_info& node, command<void> what) {
    cluster_.ask(node.endpoint, std::move(what)).value();
  }

  void drain(hash_slot slot, const node_info& giver, const node_info& taker) {
    const options login = cluster_.load_options();
    std::vector<std::string> auth;
    if (login.auth) {
      auth = {"AUTH2", login.auth->user.empty() ? "default" : login.auth->user,
              login.auth->password};
    }
    const auto list =
        cmd::call<std::vector<std::string>>("CLUSTER", "GETKEYSINSLOT", to_index(slot), 100);
    while (true) {
      const std::vector<std::string> keys = cluster_.ask(giver.endpoint, list).value();
      if (keys.empty()) return;
      order(giver, cmd::call<void>("MIGRATE", taker.endpoint.host, taker.endpoint.port, "", 0,
                                   10'000, auth, "KEYS", keys)
                       .timeout(longest_move));
    }
  }

  bool sees_new_owner(const node_info& node, hash_slot slot) {
    const auto entries = cluster_.ask(node.endpoint, cmd::call("CLUSTER", "SLOTS"));
    const auto number = static_cast<std::int64_t>(to_index(slot));
    return entries && std::ranges::any_of(entries->elements(), [&](const reply& entry) {
             const std::vector<reply>& parts = entry.elements();
             return parts.at(0).integer() <= number && number <= parts.at(1).integer() &&
                    parts.at(2).elements().at(2).text() == to_.id.text;
           });
  }

  std::string epoch_at(const node_info& node) {
    const auto info = cluster_.ask(node.endpoint, cmd::call<std::string>("CLUSTER", "INFO"));
    return info ? std::string(proto::info_field(*info, "cluster_current_epoch")) : "";
  }

  // Were the slot to go back before the giver has heard of the taker's new epoch, the taker's old
  // claim could outrank the giver's new one.
  void await_agreement(hash_slot slot) {
    const auto agree = [&] {
      return sees_new_owner(to_, slot) && sees_new_owner(from_, slot) &&
             epoch_at(to_) == epoch_at(from_);
    };
    if (comes_true(agree, longest_move)) return;
    throw std::runtime_error(fmt::format("slot {} did not get from {} to {}: see their logs",
                                         to_index(slot), from_.endpoint.to_string(),
                                         to_.endpoint.to_string()));
  }

  drilled_cluster& cluster_;
  node_info from_;
  node_info to_;
};

void move_by_gossip(drilled_cluster& cluster, bool atomic, const std::vector<hash_slot>& slots,
                    const node_info& member) {
  const auto map = cluster.map_now();
  const shard* const taker = map ? shard_with(member.endpoint, *map) : nullptr;
  if (taker == nullptr) {
    throw std::runtime_error(member.endpoint.to_string() + " has left the cluster");
  }
  for (const shard& giver : map->shards()) {
    std::vector<hash_slot> its;
    std::ranges::copy_if(slots, std::back_inserter(its),
                         [&](hash_slot slot) { return map->owner(slot) == &giver; });
    if (&giver == taker || its.empty()) continue;
    gossiped_move move(cluster, giver.primary, taker->primary);
    if (atomic) {
      move.atomically(its);
    } else {
      for (const hash_slot slot : its) move.key_by_key(slot);
    }
  }
}

void require_key_by_key(drilled_cluster& cluster, const address& node) {
  const std::string nodes = cluster.ask(node, cmd::call<std::string>("CLUSTER", "NODES")).value();
  if (nodes.find("->-") != std::string::npos || nodes.find("-<-") != std::string::npos) {
    throw std::runtime_error(node.to_string() +
                             " is moving slots already: wait until that is over");
  }
  const hash_slot any = shard_with(node, cluster.map())->slots.front().first;
  require_done(cluster.ask(node, gossiped_move::set_slot(any, "STABLE")), "CLUSTER SETSLOT");
  const std::string absent = absent_key_in(*shard_with(node, cluster.map()), cluster.map());
  require_done(cluster.ask(node, cmd::call<void>("MIGRATE", node.host, node.port, absent, 0, 1000)),
               "MIGRATE");
}

}  // namespace

slot_mover make_slot_mover(drilled_cluster& cluster, const address& first, const address& second) {
  if (cluster.is_slotwise()) {
    cluster.controller("moving slots");
    return std::bind_front(&move_by_controller, std::ref(cluster));
  }
  const auto is_atomic = [&](const address& node) {
    return static_cast<bool>(cluster.ask(node, cmd::call<void>("CLUSTER", "GETSLOTMIGRATIONS")));
  };
  const bool atomic = is_atomic(first) && is_atomic(second);
  if (!atomic) {
    require_key_by_key(cluster, first);
    require_key_by_key(cluster, second);
  }
  return std::bind_front(&move_by_gossip, std::ref(cluster), atomic);
}

}  // namespace slotwise::program::drill
