// ROLE and WAIT: what a client can learn of a shard's copies.
#include <algorithm>
#include <array>
#include <chrono>

#include "server/commands/arguments.hpp"
#include "server/commands/blocking.hpp"
#include "server/commands/node_command.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace roles {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using replication::link_state;
using server::node_place;

void role(node_call& call) {
  const auto view = call.node.cluster.view();
  const replication::details now = call.node.replication.details();
  const auto offset = static_cast<std::int64_t>(now.at.offset);
  reply_writer& reply = call.reply;
  if (view->place() == node_place::replica) {
    constexpr std::array<std::string_view, 4> states = {"connect", "connecting", "sync",
                                                        "connected"};
    reply.array(5);
    reply.string("slave");
    reply.string(view->my_shard().primary().endpoint.host);
    reply.integer(view->my_shard().primary().endpoint.port);
    reply.string(states.at(static_cast<std::size_t>(now.link.state)));
    return reply.integer(now.link.state == link_state::streaming ? offset : -1);
  }
  const auto streams = [](const auto& each) { return each.link.state == link_state::streaming; };
  reply.array(3);
  reply.string("master");
  reply.integer(offset);
  reply.array(static_cast<std::size_t>(std::ranges::count_if(now.followers, streams)));
  for (const replication::follower_details& each : now.followers) {
    if (!streams(each)) continue;
    reply.array(3);
    reply.string(each.endpoint.host);
    reply.string(std::to_string(each.endpoint.port));
    reply.string(std::to_string(each.offset));
  }
}

std::optional<clock::time_point> deadline_argument(reply_writer& reply, std::string_view word) {
  const auto timeout = timeout_in_milliseconds(reply, word);
  if (!timeout) return std::nullopt;
  const clock::time_point now = clock::now();
  const auto longest =
      std::chrono::floor<std::chrono::milliseconds>(clock::time_point::max() - now);
  return *timeout == 0ms || *timeout >= longest ? clock::time_point::max() : now + *timeout;
}

// Sleeps until `count` followers may be at `place`, or until anything else wakes the call.
task sleep_for_followers(node_call& call, replication::position place, std::size_t count,
                         clock::time_point deadline) {
  const replication::wait_id wait =
      call.node.replication.await_followers(place, count, call.waker());
  co_await call.sleep_until(deadline);
  call.node.replication.cancel(wait);
}

task wait(node_call& call) {
  const auto is_replica = [&] { return call.node.cluster.place() == node_place::replica; };
  if (is_replica()) {
    co_return call.reply.error(
        "ERR WAIT cannot be used with replica instances. Please also note that if a replica is "
        "configured to be writable (which is not the default) writes to replicas are just local "
        "and are not propagated.");
  }
  const auto number = integer_argument(call.reply, call.words[1]);
  if (!number) co_return;
  const auto deadline = deadline_argument(call.reply, call.words[2]);
  if (!deadline) co_return;
  const auto wanted = static_cast<std::size_t>(std::max<std::int64_t>(*number, 0));

  const replication::service& copies = call.node.replication;
  write_trail& writes = call.client.writes;
  std::size_t confirmed = 0;
  for (bool led = false;;) {
    const bool leading = copies.gate().leading();
    const auto place = writes.target(copies.written());
    if (is_replica() || (led && !leading)) {
      co_return call.reply.error(
          "UNBLOCKED force unblock from blocking operation, instance state changed (master -> "
          "replica?)");
    }
    if (!place || (leading ? !copies.still_leads(*place) : !writes.empty())) {
      writes.answered();
      co_return call.reply.integer(0);
    }
    led = leading;
    confirmed = leading ? copies.followers_at(*place) : 0;
    const clock::time_point now = clock::now();
    if (call.client.unblocked == server::unblock_reason::error) {
      co_return call.reply.error(server::unblocked_error);
    }
    const bool may_sleep = !call.client.hung_up && !call.client.in_exec && !call.client.unblocked &&
                           !call.node.stopping();
    if (confirmed >= wanted || now >= *deadline || !may_sleep) break;
    if (leading) {
      co_await sleep_for_followers(call, *place, wanted, *deadline);
    } else {  // Nothing tells of the start of a term.
      co_await call.sleep_until(std::min(*deadline, now + 10ms));
    }
  }
  if (confirmed > 0 && confirmed >= wanted) writes.answered();
  call.reply.natural(confirmed);
}

constexpr auto table = std::to_array<node_command>({
    {"role", 1, role, runs::while_loading},
    {"wait", 3, wait},
});

}  // namespace roles
}  // namespace

std::span<const node_command> role_commands() noexcept { return roles::table; }

}  // namespace slotwise::commands
