// CLUSTER: the topology, and the keys of a slot.
#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/keyspace.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::commands {
namespace {
namespace cluster {

using server::node_description;
using server::shard_description;

void slots(node_call& call) {
  call.reply.encoded(
      call.node.cluster.view()->slots_reply(call.reply.resp3(), call.client.local.host));
}

void write_node(node_call& call, const node_description& node, bool loading) {
  reply_writer& reply = call.reply;
  const auto field = [&](std::string_view name, std::string_view text) {
    reply.string(name);
    reply.string(text);
  };
  reply.map(7 + (node.host_name.empty() ? 0 : 1) + (node.zone.empty() ? 0 : 1));
  field("id", node.id.text);
  reply.string(call.node.config.tls_cert.empty() ? "port" : "tls-port");
  reply.integer(node.endpoint.port);
  field("ip", host_of(node, call.client.local.host));
  field("endpoint", host_of(node, call.client.local.host));
  if (!node.host_name.empty()) field("hostname", node.host_name);
  field("role", "master");
  reply.string("replication-offset");
  reply.integer(0);
  field("health", loading ? "loading" : "online");
  if (!node.zone.empty()) field("availability-zone", node.zone);
}

void shards(node_call& call) {
  const auto view = call.node.cluster.view();
  const bool loading = call.node.phase() == server::node_phase::loading;
  call.reply.array(view->description().shards.size());
  for (const shard_description& shard : view->description().shards) {
    call.reply.map(3);
    call.reply.string("slots");
    call.reply.array(2 * shard.slots.size());
    for (const slot_range range : shard.slots) {
      call.reply.integer(static_cast<std::int64_t>(range.first));
      call.reply.integer(static_cast<std::int64_t>(range.last));
    }
    call.reply.string("nodes");
    call.reply.array(1);
    write_node(call, shard.primary(), loading && &shard == &view->my_shard());
    call.reply.string("id");
    call.reply.string(shard.id);
  }
}

void nodes(node_call& call) {
  const auto view = call.node.cluster.view();
  std::string text;
  for (const shard_description& shard : view->description().shards) {
    // There is no cluster bus, so its port is 0 and no ping was ever sent on it.
    const node_description& node = shard.primary();
    text += fmt::format("{} {}:{}@0{}{} {}master - 0 0 {} connected", node.id.text,
                        host_of(node, call.client.local.host), node.endpoint.port,
                        node.host_name.empty() ? "" : ",", node.host_name,
                        &shard == &view->my_shard() ? "myself," : "",
                        to_number(view->description().epoch));
    for (const slot_range range : shard.slots) {
      text += fmt::format(" {}", to_index(range.first));
      if (range.size() > 1) text += fmt::format("-{}", to_index(range.last));
    }
    text += '\n';
  }
  call.reply.verbatim(text);
}

/// The state is `ok` even if some slot has no owner, since all others are still served.
void info(node_call& call) {
  const auto view = call.node.cluster.view();
  const auto& all = view->description().shards;
  const auto with_slots = std::ranges::count_if(
      all, [](const shard_description& shard) { return !shard.slots.empty(); });
  call.reply.verbatim(
      fmt::format("cluster_state:{0}\r\ncluster_slots_assigned:{1}\r\ncluster_slots_ok:{1}\r\n"
                  "cluster_slots_pfail:0\r\ncluster_slots_fail:0\r\ncluster_known_nodes:{2}\r\n"
                  "cluster_size:{3}\r\ncluster_current_epoch:{4}\r\ncluster_my_epoch:{4}\r\n",
                  with_slots > 0 ? "ok" : "fail", view->covered_slots(), all.size(), with_slots,
                  to_number(view->description().epoch)));
}

void my_id(node_call& call) { call.reply.string(call.node.cluster.view()->myself().id.text); }

void my_shard_id(node_call& call) { call.reply.string(call.node.cluster.view()->my_shard().id); }

void replicas(node_call& call) {
  const auto view = call.node.cluster.view();
  const auto is_named = [&](const shard_description& shard) {
    return shard.primary().id.text == call.words[2];
  };
  if (std::ranges::any_of(view->description().shards, is_named)) return call.reply.array(0);
  call.reply.error("ERR Unknown node " + std::string(quotable(call.words[2])));
}

void key_slot(node_call& call) {
  call.reply.integer(static_cast<std::int64_t>(slot_of(call.words[2])));
}

bool is_slot(std::int64_t number) { return number >= 0 && number < std::int64_t{slot_count}; }

task count_keys_in_slot(node_call& call) {
  const auto number = integer_argument(call.reply, call.words[2]);
  if (!number) co_return;
  if (!is_slot(*number)) co_return call.reply.error("ERR Invalid slot");
  const auto slot = static_cast<hash_slot>(*number);
  co_await call.on_worker(storage::worker_of(slot, call.workers), [&](server::worker_view& worker) {
    call.reply.integer(static_cast<std::int64_t>(worker.data->usage(slot).keys));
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

constexpr auto table = std::to_array<node_command>({
    {"cluster|countkeysinslot", 3, count_keys_in_slot},
    {"cluster|getkeysinslot", 4, get_keys_in_slot},
    {"cluster|help", 2, reply_with_help, runs::while_loading},
    {"cluster|info", 2, info, runs::while_loading},
    {"cluster|keyslot", 3, key_slot, runs::while_loading},
    {"cluster|myid", 2, my_id, runs::while_loading},
    {"cluster|myshardid", 2, my_shard_id, runs::while_loading},
    {"cluster|nodes", 2, nodes, runs::while_loading},
    {"cluster|replicas", 3, replicas, runs::while_loading},
    {"cluster|shards", 2, shards, runs::while_loading},
    {"cluster|slaves", 3, replicas, runs::while_loading},
    {"cluster|slots", 2, slots, runs::while_loading},
});

}  // namespace cluster
}  // namespace

std::span<const node_command> cluster_commands() noexcept { return cluster::table; }

}  // namespace slotwise::commands
