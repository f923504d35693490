// CLUSTER: the topology, and the keys of a slot.
#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/keyspace.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"
#include "server/node/unavailability.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::commands {
namespace {
namespace cluster {

using server::cluster_view;
using server::node_description;
using server::node_health;
using server::shard_description;

void slots(node_call& call) {
  call.reply.encoded(
      call.node.cluster.view()->slots_reply(call.reply.resp3(), call.client.local.host));
}

// A node knows only its own, and those at the other ends of its links.
std::uint64_t offset_of(const cluster_view& view, const node_description& node,
                        const replication::details& copying) {
  if (&node == &view.myself()) return copying.at.offset;
  if (node.id == copying.source.id) return copying.at.offset + copying.link.lag_bytes;
  const auto found =
      std::ranges::find(copying.followers, node.id, &replication::follower_status::id);
  return found == copying.followers.end() ? 0 : found->offset;
}

void write_node(node_call& call, const cluster_view& view, const node_description& node,
                const replication::details& copying) {
  constexpr std::array<std::string_view, 3> health_names = {"online", "loading", "fail"};
  reply_writer& reply = call.reply;
  reply.map(7 + (node.hostname.empty() ? 0 : 1) + (node.zone.empty() ? 0 : 1));
  reply.key("id").string(node.id.text);
  reply.key(call.node.config.tls_cert.empty() ? "port" : "tls-port").integer(node.endpoint.port);
  reply.key("ip").string(host_of(node, call.client.local.host));
  reply.key("endpoint").string(host_of(node, call.client.local.host));
  if (!node.hostname.empty()) reply.key("hostname").string(node.hostname);
  reply.key("role").string(node.role == node_role::primary ? "master" : "replica");
  reply.key("replication-offset").natural(offset_of(view, node, copying));
  reply.key("health").string(
      health_names.at(static_cast<std::size_t>(health_of(call.node, view, node))));
  if (!node.zone.empty()) reply.key("availability-zone").string(node.zone);
}

void shards(node_call& call) {
  const auto view = call.node.cluster.view();
  const replication::details copying = call.node.replication.details();
  call.reply.array(view->description().shards.size());
  for (const shard_description& shard : view->description().shards) {
    call.reply.map(3);
    call.reply.key("slots").array(2 * shard.slots.size());
    for (const slot_range range : shard.slots) {
      call.reply.natural(to_index(range.first));
      call.reply.natural(to_index(range.last));
    }
    call.reply.key("nodes").array(shard.nodes.size());
    for (const node_description& node : shard.nodes) write_node(call, *view, node, copying);
    call.reply.key("id").string(shard.id);
  }
}

// There is no cluster bus, so its port is 0 and no ping was ever sent on it.
std::string node_line(const node_call& call, const cluster_view& view,
                      const shard_description& shard, const node_description& node) {
  const bool primary = node.role == node_role::primary;
  const bool myself = &node == &view.myself();
  const bool failed = node.health == node_health::failed && !myself;
  std::string line = fmt::format("{} {}:{}@0{}{} {}{}{} {} 0 0 {} {}connected", node.id.text,
                                 host_of(node, call.client.local.host), node.endpoint.port,
                                 node.hostname.empty() ? "" : ",", node.hostname,
                                 myself ? "myself," : "", primary ? "master" : "slave",
                                 failed ? ",fail" : "", primary ? "-" : shard.primary().id.text,
                                 to_number(view.description().epoch), failed ? "dis" : "");
  if (!primary) return line;
  for (const slot_range range : shard.slots) {
    line += fmt::format(" {}", to_index(range.first));
    if (range.size() > 1) line += fmt::format("-{}", to_index(range.last));
  }
  return line;
}

void nodes(node_call& call) {
  const auto view = call.node.cluster.view();
  std::string text;
  const auto add = [&](const shard_description& shard) {
    for (const auto& node : shard.nodes) text += node_line(call, *view, shard, node) + '\n';
  };
  for (const shard_description& shard : view->description().shards) add(shard);
  if (!view->in_a_shard()) add(view->my_shard());
  call.reply.verbatim(text);
}

// The state is `ok` even if some slot has no owner or a failed one, since all others are served.
void info(node_call& call) {
  const auto view = call.node.cluster.view();
  std::size_t known_nodes = view->in_a_shard() ? 0 : 1;
  std::size_t with_slots = 0;
  std::size_t slots_ok = 0;
  std::size_t slots_failed = 0;
  for (const shard_description& shard : view->description().shards) {
    known_nodes += shard.nodes.size();
    with_slots += shard.slots.empty() ? 0 : 1;
    (shard.primary().health == node_health::failed ? slots_failed : slots_ok) += shard.slot_total();
  }
  call.reply.verbatim(
      fmt::format("cluster_state:{0}\r\ncluster_slots_assigned:{1}\r\ncluster_slots_ok:{2}\r\n"
                  "cluster_slots_pfail:0\r\ncluster_slots_fail:{3}\r\ncluster_known_nodes:{4}\r\n"
                  "cluster_size:{5}\r\ncluster_current_epoch:{6}\r\ncluster_my_epoch:{6}\r\n",
                  slots_ok > 0 ? "ok" : "fail", slots_ok + slots_failed, slots_ok, slots_failed,
                  known_nodes, with_slots, to_number(view->description().epoch)));
}

void my_id(node_call& call) { call.reply.string(call.node.cluster.view()->myself().id.text); }

void my_shard_id(node_call& call) { call.reply.string(call.node.cluster.view()->my_shard().id); }

void replicas(node_call& call) {
  const auto view = call.node.cluster.view();
  for (const shard_description& shard : view->description().shards) {
    const auto named = std::ranges::find_if(
        shard.nodes, [&](const node_description& node) { return node.id.text == call.words[2]; });
    if (named == shard.nodes.end()) continue;
    if (named->role != node_role::primary) {
      return call.reply.error("ERR The specified node is not a master");
    }
    call.reply.array(shard.nodes.size() - 1);
    for (const node_description& node : shard.nodes) {
      if (&node != &*named) call.reply.string(node_line(call, *view, shard, node));
    }
    return;
  }
  if (view->myself().id.text == call.words[2]) return call.reply.array(0);
  call.reply.error("ERR Unknown node " + std::string(quotable(call.words[2])));
}

void key_slot(node_call& call) { call.reply.natural(to_index(slot_of(call.words[2]))); }

bool is_slot(std::int64_t number) { return number >= 0 && number < std::int64_t{slot_count}; }

task count_keys_in_slot(node_call& call) {
  const auto number = integer_argument(call.reply, call.words[2]);
  if (!number) co_return;
  if (!is_slot(*number)) co_return call.reply.error("ERR Invalid slot");
  const auto slot = static_cast<hash_slot>(*number);
  co_await call.on_worker(storage::worker_of(slot, call.workers), [&](server::worker_view& worker) {
    call.reply.natural(worker.data->usage(slot).keys);
  });
}

task get_keys_in_slot(node_call& call) {
  const auto number = integer_argument(call.reply, call.words[2]);
  if (!number) co_return;
  const auto count = integer_argument(call.reply, call.words[3]);
  if (!count) co_return;
  if (!is_slot(*number) || *count < 0) {
    co_return call.reply.error("ERR Invalid slot or number of keys");
  }
  co_await reply_with_keys_in_slot(call, static_cast<hash_slot>(*number),
                                   static_cast<std::uint64_t>(*count));
}

// A node that was given no id takes its store's, and the port answers while that is being opened.
template <void (*Describe)(node_call&)>
void once_named(node_call& call) {
  if (call.node.cluster.named()) return Describe(call);
  call.reply.error("LOADING slotwise-server is opening its store");
}

constexpr auto table = std::to_array<node_command>({
    {"cluster|countkeysinslot", 3, count_keys_in_slot},
    {"cluster|getkeysinslot", 4, get_keys_in_slot},
    {"cluster|help", 2, reply_with_help, runs::while_loading},
    {"cluster|info", 2, info, runs::while_loading},
    {"cluster|keyslot", 3, key_slot, runs::while_loading},
    {"cluster|myid", 2, once_named<my_id>, runs::while_loading},
    {"cluster|myshardid", 2, once_named<my_shard_id>, runs::while_loading},
    {"cluster|nodes", 2, once_named<nodes>, runs::while_loading},
    {"cluster|replicas", 3, once_named<replicas>, runs::while_loading},
    {"cluster|shards", 2, once_named<shards>, runs::while_loading},
    {"cluster|slaves", 3, once_named<replicas>, runs::while_loading},
    {"cluster|slots", 2, once_named<slots>, runs::while_loading},
});

}  // namespace cluster
}  // namespace

std::span<const node_command> cluster_commands() noexcept { return cluster::table; }

}  // namespace slotwise::commands
