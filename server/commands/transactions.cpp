// MULTI, EXEC, DISCARD, WATCH and UNWATCH. The queueing is in net/connection_transactions.cpp.
#include <array>

#include "server/commands/command_keys.hpp"
#include "server/commands/command_queue.hpp"
#include "server/commands/nested.hpp"
#include "server/commands/watches.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace transactions {

void multi(node_call& call) {
  call.client.queue = std::make_shared<command_queue>();
  call.reply.ok();
}

void unwatch(node_call& call) {
  call.client.watches.reset();
  call.reply.ok();
}

void discard(node_call& call) {
  if (!call.client.queue) return call.reply.error("ERR DISCARD without MULTI");
  call.client.queue.reset();
  unwatch(call);
}

// Needs no device and writes nothing, so its first attempt is its only one.
void watch(data_call& call) {
  const call_scope& scope = *call.scope;
  const auto keys = call.words.subspan(1);
  if (scope.watches->keys + keys.size() > watch_set::max_keys) {
    return call.reply.error("ERR a client may watch at most 1048576 keys");
  }
  for (const std::string_view key : keys) {
    scope.watched_keys->add(*scope.watches, scope.slot.value(), key, call.data.find(key));
  }
  call.reply.ok();
}

void run_queued(data_call& call, command_queue& queue) {
  const std::size_t start = call.reply.written().size();
  const auto reply_bytes = [&] { return call.reply.written().size() - start; };
  call.reply.array(queue.commands().size());
  for (const queued_command& each : queue.commands()) {
    if (each.deferred()) {
      queue.gaps.push_back(reply_bytes());
      continue;
    }
    run_nested(call, *each.what, each.words, call.reply);
    if (reply_bytes() > call.max_reply_bytes) {
      call.scope->refusal =
          "ERR the replies would be larger than 1 GiB or --client-memory: ask for less at a time";
      return;
    }
    // Stopping at a miss would take an attempt for each command that needs the device.
    if (call.scope->moves_to || !call.scope->refusal.empty() || !call.data.go_on_guessing()) return;
  }
}

void exec(data_call& call) {
  command_queue* const queue = call.scope->queue;
  if (queue == nullptr) return call.reply.error("ERR EXEC without MULTI");
  queue->gaps.clear();
  if (queue->aborted()) {
    return call.reply.error("EXECABORT Transaction discarded because of previous errors.");
  }
  const watch_set* const watches = call.scope->watches;
  if (watches != nullptr &&
      (watches->broken_at(call.data.now()) || !watches->held_by(call.scope->node.cluster))) {
    return call.reply.null_array();
  }
  if (queue->crosses_slots()) return call.reply.error(cross_slot_error);
  run_queued(call, *queue);
}

constexpr auto on_connection = std::to_array<node_command>({
    {"discard", 1, discard, runs::while_loading | runs::unqueued},
    {"multi", 1, multi, runs::while_loading | runs::outside_transactions},
    {"unwatch", 1, unwatch, runs::while_loading},
});

constexpr auto on_slot = std::to_array<data_command>({
    {"exec", exec, false},
    {"watch", watch, false},
});

}  // namespace transactions
}  // namespace

std::span<const node_command> transaction_commands() noexcept {
  return transactions::on_connection;
}

std::span<const data_command> exec_and_watch_commands() noexcept { return transactions::on_slot; }

}  // namespace slotwise::commands
