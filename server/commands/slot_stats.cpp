// CLUSTER SLOT-STATS: what each slot holds and costs.
#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"
#include "server/node/worker_counters.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::commands {
namespace {
namespace slot_stats {

constexpr std::array<std::string_view, 5> metrics = {"key-count", "cpu-usec", "network-bytes-in",
                                                     "network-bytes-out", "stored-bytes"};

struct row {
  hash_slot slot;
  std::array<std::uint64_t, metrics.size()> values{};
};

struct query {
  std::int64_t first = 0;
  std::int64_t last = slot_count - 1;
  std::optional<std::size_t> order_by;  // An index of `metrics`.
  bool ascending = false;
  std::size_t limit = slot_count;
};

std::optional<query> read_range(node_call& call) {
  query asked;
  const auto first = parse_integer(call.words[3]);
  const auto last = parse_integer(call.words[4]);
  if (!first || !last || std::min(*first, *last) < 0 || std::max(*first, *last) > asked.last) {
    return refuse(call.reply, "ERR Invalid or out of range slot");
  }
  if (*first > *last) {
    return refuse(
        call.reply,
        fmt::format("ERR Start slot number {} is greater than end slot number {}", *first, *last));
  }
  asked.first = *first;
  asked.last = *last;
  return asked;
}

std::optional<query> read_order(node_call& call) {
  const auto metric = std::ranges::find_if(
      metrics, [&](std::string_view name) { return is_keyword(call.words[3], name); });
  if (metric == metrics.end()) {
    return refuse(call.reply, "ERR Unrecognized sort metric for ORDERBY.");
  }

  query asked{.order_by = metric - metrics.begin()};
  int limits = 0;
  int directions = 0;
  for (std::size_t i = 4; i < call.words.size(); ++i) {
    const std::string_view word = call.words[i];
    if (is_keyword(word, "limit") && i + 1 < call.words.size()) {
      const std::int64_t limit = parse_integer(call.words[++i]).value_or(0);
      if (limit < 1 || limit > std::int64_t{slot_count}) {
        return refuse(call.reply,
                      "ERR Limit has to lie in between 1 and 16384 (maximum number of slots).");
      }
      asked.limit = static_cast<std::size_t>(limit);
      ++limits;
    } else if (is_keyword(word, "asc") || is_keyword(word, "desc")) {
      asked.ascending = is_keyword(word, "asc");
      ++directions;
    } else {
      return refuse(call.reply, errors::syntax);
    }
    if (limits > 1 || directions > 1) {
      return refuse(call.reply, "ERR Multiple filters of the same type are disallowed.");
    }
  }
  return asked;
}

std::optional<query> read_query(node_call& call) {
  if (is_keyword(call.words[2], "slotsrange") && call.words.size() == 5) return read_range(call);
  if (is_keyword(call.words[2], "orderby")) return read_order(call);
  return refuse(call.reply, subcommand_usage_error(call));
}

void add_share(row& total, server::worker_view& worker, std::size_t workers) {
  const server::slot_counters& counted = worker.counters.of(total.slot);
  const bool holds = storage::worker_of(total.slot, workers) == worker.index;
  const storage::slot_usage usage = holds ? worker.data->usage(total.slot) : storage::slot_usage{};
  const decltype(total.values) share = {
      usage.keys, static_cast<std::uint64_t>(counted.cpu / std::chrono::microseconds(1)),
      counted.network_in_bytes, counted.network_out_bytes, usage.stored_bytes};
  for (std::size_t i = 0; i < share.size(); ++i) total.values[i] += share[i];
}

void keep_leaders(std::vector<row>& rows, const query& asked) {
  const auto comes_first = [&](const row& a, const row& b) {
    const std::uint64_t left = a.values[*asked.order_by];
    const std::uint64_t right = b.values[*asked.order_by];
    return left == right ? a.slot < b.slot : (left < right) == asked.ascending;
  };
  const auto end = rows.begin() + static_cast<std::ptrdiff_t>(std::min(asked.limit, rows.size()));
  std::ranges::partial_sort(rows, end, comes_first);
  rows.erase(end, rows.end());
}

void write_rows(reply_writer& reply, const std::vector<row>& rows) {
  reply.array(rows.size());
  for (const row& each : rows) {
    reply.array(2);
    reply.natural(to_index(each.slot));
    reply.map(metrics.size());
    for (std::size_t i = 0; i < metrics.size(); ++i) {
      reply.key(metrics[i]).natural(each.values[i]);
    }
  }
}

task report(node_call& call) {
  const auto asked = read_query(call);
  if (!asked) co_return;
  std::vector<row> rows;
  for (std::int64_t number = asked->first; number <= asked->last; ++number) {
    const auto slot = static_cast<hash_slot>(number);
    if (call.node.cluster.holds(slot)) rows.push_back({slot});
  }
  co_await call.on_every_worker([&](server::worker_view& worker) {
    for (row& each : rows) add_share(each, worker, call.workers);
  });
  if (asked->order_by) keep_leaders(rows, *asked);
  write_rows(call.reply, rows);
}

constexpr auto table = std::to_array<node_command>({{"cluster|slot-stats", -4, report}});

}  // namespace slot_stats
}  // namespace

std::span<const node_command> slot_stats_commands() noexcept { return slot_stats::table; }

}  // namespace slotwise::commands
