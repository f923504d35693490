// The planned changes that an operator makes to a running cluster.
#include <slotwise/local/cluster.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

#include <algorithm>

namespace slotwise::local {
namespace {

std::string text_of(hash_slot slot) { return std::to_string(to_index(slot)); }

std::vector<std::string> some_keys_in(server& node, hash_slot slot) {
  std::vector<std::string> keys;
  for (admin_reply& key : node.call({"CLUSTER", "GETKEYSINSLOT", text_of(slot), "100"}).elements) {
    keys.push_back(std::move(key.text));
  }
  return keys;
}

bool serves(server& node, hash_slot slot) {
  const auto number = static_cast<std::int64_t>(to_index(slot));
  return std::ranges::any_of(node.call({"CLUSTER", "SLOTS"}).elements, [&](const auto& entry) {
    return entry[0].integer <= number && number <= entry[1].integer &&
           entry[2][2].text == node.id();
  });
}

}  // namespace

void cluster::fail_over(server& successor) {
  if (options_.node.engine.is_slotwise()) {
    order_failover(successor);
  } else {
    // It refuses while its gossip link to the primary is being made again.
    admin_reply answer;
    const bool accepted = eventually([&] {
      answer = successor.try_call({"CLUSTER", "FAILOVER"});
      return answer.type != admin_reply::kind::error;
    });
    if (!accepted) throw failure(successor.address().to_string() + " refuses: " + answer.text);
  }
  const bool promoted = eventually([&] {
    if (successor.info("role") != "master") return false;
    wait_until_ready();
    return std::ranges::any_of(shards_, [&](auto& shard) { return shard.front() == &successor; });
  });
  if (!promoted) throw failure(successor.address().to_string() + " was not promoted");
}

void cluster::begin_migration(hash_slot slot, std::size_t to) {
  server& source = primary(shard_of(slot));
  primary(to).call({"CLUSTER", "SETSLOT", text_of(slot), "IMPORTING", source.id()});
  source.call({"CLUSTER", "SETSLOT", text_of(slot), "MIGRATING", primary(to).id()});
}

void cluster::migrate_keys(const std::vector<std::string>& keys, std::size_t to) {
  std::vector<std::string> command = {"MIGRATE", "127.0.0.1", std::to_string(primary(to).port()),
                                      "",        "0",         "10000"};
  if (!options_.node.password.empty()) {
    command.insert(command.end(), {"AUTH", options_.node.password});
  }
  command.emplace_back("KEYS");
  command.insert(command.end(), keys.begin(), keys.end());
  primary(shard_of(keys.at(0))).call(command);
}

void cluster::finish_migration(hash_slot slot, std::size_t to) {
  server& source = primary(shard_of(slot));
  for (auto keys = some_keys_in(source, slot); !keys.empty(); keys = some_keys_in(source, slot)) {
    migrate_keys(keys, to);
  }
  // The target first: were the source first, each would send clients to the other.
  const std::vector<std::string> assign = {"CLUSTER", "SETSLOT", text_of(slot), "NODE",
                                           primary(to).id()};
  primary(to).call(assign);
  source.call(assign);
  for (const auto& shard : shards_) {
    server& other = *shard.front();
    if (&other != &source && &other != &primary(to) && other.awake()) other.call(assign);
  }
  owners_[to_index(slot)] = to;
}

void cluster::migrate(slot_range slots, std::size_t to) {
  if (options_.node.engine.is_slotwise()) return migrate_atomically(slots, to);
  for (std::size_t index = to_index(slots.first); index <= to_index(slots.last); ++index) {
    const auto slot = static_cast<hash_slot>(index);
    if (shard_of(slot) == to) continue;
    begin_migration(slot, to);
    finish_migration(slot, to);
  }
  wait_until_ready();
}

void cluster::migrate_atomically(slot_range slots, std::size_t to) {
  server& source = primary(shard_of(slots.first));
  if (options_.node.engine.is_slotwise()) {
    order_move({slots}, to);
  } else {
    source.call({"CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", text_of(slots.first), text_of(slots.last),
                 "NODE", primary(to).id()});
  }
  if (!eventually([&] { return serves(primary(to), slots.last); })) {
    throw failure("the slots did not leave " + source.address().to_string());
  }
  wait_until_ready();
}

std::size_t cluster::add_shard() {
  const std::size_t shard = shard_count();
  shards_.emplace_back();
  if (options_.node.engine.is_slotwise()) {
    order_new_shard(shard);
  } else {
    for (std::size_t copy = 0; copy <= options_.replicas; ++copy) start_gossiping_node(shard);
    introduce_nodes();
    attach_replicas(shard);
  }
  wait_until_ready();
  return shard;
}

void cluster::remove_shard(std::size_t shard, std::size_t heir) {
  if (shard == heir) throw failure("a shard cannot be its own heir");
  if (options_.node.engine.is_slotwise()) {
    const std::vector<server*> leaving = copies(shard);
    order_removal(shard, heir);
    wait_until_ready();
    std::erase_if(nodes_,
                  [&](const auto& node) { return std::ranges::count(leaving, node.get()) != 0; });
    return;
  }
  for (std::size_t index = 0; index < slot_count; ++index) {
    const auto slot = static_cast<hash_slot>(index);
    if (shard_of(slot) != shard) continue;
    begin_migration(slot, heir);
    finish_migration(slot, heir);
  }
  wait_until_ready();

  std::vector<std::string> ids;
  for (const server* leaving : copies(shard)) {
    ids.push_back(leaving->id());
    std::erase_if(nodes_, [&](const auto& node) { return node.get() == leaving; });
  }
  shards_.erase(shards_.begin() + static_cast<std::ptrdiff_t>(shard));
  for (const auto& node : nodes_) {
    // Newer engines pass the news on, so a node may have forgotten already.
    for (const auto& id : ids) {
      if (node->awake()) node->try_call({"CLUSTER", "FORGET", id});
    }
  }
  wait_until_ready();
}

}  // namespace slotwise::local
