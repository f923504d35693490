// A cluster of slotwise-servers, which learn their slots from one file.
#include <slotwise/local/cluster.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/wait.hpp>

#include <algorithm>
#include <csignal>

#include "server/cluster/description.hpp"

namespace slotwise::local {
namespace {

namespace fs = std::filesystem;
using slotwise::server::cluster_description;
using slotwise::server::cluster_epoch;

cluster_description read_description(const fs::path& file) try {
  return slotwise::server::parse_description(read_file(file));
} catch (const slotwise::server::topology_error& flaw) {
  throw failure(file.string() + ": " + flaw.what());
}

void write_next_epoch(const fs::path& file, cluster_description described) {
  described.epoch = cluster_epoch(static_cast<std::uint64_t>(described.epoch) + 1);
  write_file(file, to_json(described));
}

}  // namespace

fs::path topology_file_in(const fs::path& directory) {
  return fs::absolute(directory / "topology.json");
}

void cluster::form_from_file() {
  if (options_.node.directory.empty()) options_.node.directory = scratch_.emplace().path();
  fs::create_directories(options_.node.directory);
  const fs::path file = topology_file_in(options_.node.directory);

  // The keys of an earlier cluster are where its file says, so the slots stay as they were.
  const bool resumed = fs::exists(file);
  cluster_description described = resumed ? read_description(file) : cluster_description{{}};
  if (resumed && (described.shards.size() != shard_count() ||
                  std::ranges::any_of(described.shards, [&](const auto& shard) {
                    return shard.nodes.size() != options_.replicas + 1;
                  }))) {
    throw failure(options_.node.directory.string() + " holds the data of a cluster of " +
                  std::to_string(described.shards.size()) + " shards, with " +
                  std::to_string(described.shards.front().nodes.size() - 1) +
                  " replicas a shard: ask for the same again, or use another directory");
  }
  described.shards.resize(shard_count());

  std::vector<reserved_port> ports;
  for (std::size_t number = 0; number < options_.node_count(); ++number) {
    const std::size_t shard = number % shard_count();
    const std::size_t copy = number / shard_count();
    const std::size_t first = options_.node.port;
    ports.emplace_back(static_cast<std::uint16_t>(first == 0 ? 0 : first + number));
    auto& entry = described.shards[shard];
    if (!resumed) {
      entry.slots = {equal_share(shard)};
      entry.nodes.emplace_back().zone = zone_of(shard, copy);
      entry.nodes.back().role = copy == 0 ? node_role::primary : node_role::replica;
    }
    entry.nodes[copy].endpoint = ports.back().address();
  }
  write_next_epoch(file, described);

  for (std::size_t number = 0; number < options_.node_count(); ++number) {
    const std::size_t shard = number % shard_count();
    server_options node = next_node_in(described.shards[shard].nodes[number / shard_count()].zone);
    node.port = ports[number].number();
    node.flags.insert(node.flags.end(), {"--topology", file});
    start_node(shard, std::move(node));
  }
}

void cluster::reassign(slot_range slots, std::size_t to) {
  const fs::path file = topology_file_in(options_.node.directory);
  cluster_description described = read_description(file);
  for (auto& shard : described.shards) shard.slots.clear();
  for (std::size_t index = 0; index < slot_count; ++index) {
    const auto slot = static_cast<hash_slot>(index);
    const bool moves = slots.first <= slot && slot <= slots.last;
    auto& owned = described.shards.at(moves ? to : shard_of(slot)).slots;
    if (owned.empty() || to_index(owned.back().last) + 1 != index) owned.push_back({slot, slot});
    owned.back().last = slot;
  }
  write_next_epoch(file, described);

  for (const auto& node : nodes_) node->signal(SIGHUP);
  const bool adopted = eventually([&] {
    wait_until_ready();
    return std::all_of(owners_.begin() + to_index(slots.first),
                       owners_.begin() + to_index(slots.last) + 1,
                       [&](std::size_t owner) { return owner == to; });
  });
  if (!adopted) throw failure("the nodes did not take up the new " + file.string());
}

}  // namespace slotwise::local
