// SCAN, KEYS, RANDOMKEY, DBSIZE and FLUSHALL, which visit the workers in turn.
#include "server/commands/keyspace.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <string>

#include "server/commands/arguments.hpp"
#include "server/commands/key_walk.hpp"
#include "server/commands/scan_options.hpp"
#include "server/commands/stored_values.hpp"
#include "server/node/node_report.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::commands {
namespace {
namespace keyspace {

constexpr std::uint64_t all_keys = std::numeric_limits<std::uint64_t>::max();

// A SCAN stops early at the first, and the others fail at the second.
constexpr std::size_t enough_scanned_bytes = std::size_t{16} << 20U;
constexpr std::size_t max_listed_bytes = std::size_t{256} << 20U;

class key_list {
public:
  std::size_t size() const noexcept { return size_; }
  std::size_t bytes() const noexcept { return encoded_.size(); }

  void add(std::string_view key) {
    resp::append_string(encoded_, key);
    ++size_;
  }

  void write(reply_writer& reply) const {
    reply.array(size_);
    reply.encoded(encoded_);
  }

private:
  std::string encoded_;
  std::size_t size_ = 0;
};

task list_keys(node_call& call, std::optional<hash_slot> only_slot, glob pattern,
               std::uint64_t count, key_walk::reach within) {
  key_walk walk(call, 0, only_slot, within);
  key_list found;
  while (!walk.over() && found.size() < count) {
    co_await walk.advance(count - found.size());
    for (const listed_key& key : walk.slice()) {
      if (found.size() < count && pattern.matches(key.name)) found.add(key.name);
    }
    if (pattern.gave_up()) co_return call.reply.error(costly_pattern_error);
    if (found.bytes() > max_listed_bytes) {
      co_return call.reply.error("ERR the keys would take more than 256 MiB: list them with SCAN");
    }
  }
  walk.failed() ? call.reply.error(walk.error()) : found.write(call.reply);
}

task keys(node_call& call) {
  const glob pattern(call.words[1]);
  return list_keys(call, pattern.only_slot(), pattern, all_keys, key_walk::reach::shard);
}

task scan(node_call& call) {
  const auto cursor = cursor_argument(call.reply, call.words[1]);
  if (!cursor) co_return;
  auto options = parse_scan_options(call.reply, call.words.subspan(2), scan_of::keys);
  if (!options) co_return;

  key_walk walk(call, *cursor, options->pattern.only_slot());
  key_list found;
  for (std::uint64_t seen = 0;
       !walk.over() && seen < options->count && found.bytes() < enough_scanned_bytes;
       seen += walk.slice().size()) {
    co_await walk.advance(options->count - seen);
    for (const listed_key& key : walk.slice()) {
      if (!options->type.empty() && options->type != name_of(key.type)) continue;
      if (options->pattern.matches(key.name)) found.add(key.name);
    }
    if (options->pattern.gave_up()) co_return call.reply.error(costly_pattern_error);
  }
  if (walk.failed()) co_return call.reply.error(walk.error());
  start_scan_reply(call.reply, walk.cursor());
  found.write(call.reply);
}

std::uint64_t random_below(std::uint64_t end) {
  thread_local std::mt19937_64 random(std::random_device{}());
  return std::uniform_int_distribution<std::uint64_t>(0, end - 1)(random);
}

std::uint64_t keys_of_shard(const node_call& call, const server::worker_view& worker) {
  return worker.data->stats().keys - server::foreign_keys(call.node, worker);
}

// Chooses among the slots of the workers that it is shown, by their numbers of keys.
struct slot_lottery {
  hash_slot slot{};
  std::uint64_t slot_keys = 0;
  std::uint64_t entered_keys = 0;

  void enter(const node_call& call, const server::worker_view& worker) {
    const std::uint64_t keys = keys_of_shard(call, worker);
    if (keys == 0) return;
    entered_keys += keys;
    std::uint64_t rank = random_below(entered_keys);
    if (rank >= keys) return;
    for (std::size_t index = worker.index; index < slot_count; index += call.workers) {
      slot = static_cast<hash_slot>(index);
      slot_keys = call.node.cluster.holds(slot) ? worker.data->usage(slot).keys : 0;
      if (rank < slot_keys) return;
      rank -= slot_keys;
    }
  }
};

// Takes one of a few keys that follow a random place, which evens out the gaps between digests.
task randomkey(node_call& call) {
  constexpr std::uint64_t few = 8;
  slot_lottery drawn;
  co_await call.on_every_worker([&](server::worker_view& worker) { drawn.enter(call, worker); });
  storage::scan_position place{.slot = drawn.slot};
  if (drawn.slot_keys > few) {
    place.digest = random_below(std::uint64_t{1} << storage::scan_position::digest_bits);
  }
  const std::array starts{key_walk::cursor_of(place), std::uint64_t{0}};
  for (const std::uint64_t start : starts) {
    key_walk walk(call, start, std::nullopt);
    while (!walk.over()) {
      co_await walk.advance(std::clamp<std::uint64_t>(drawn.slot_keys, 1, few));
      if (const auto& found = walk.slice(); !found.empty()) {
        co_return call.reply.string(found[random_below(found.size())].name);
      }
    }
    if (walk.failed()) co_return call.reply.error(walk.error());
  }
  call.reply.null();
}

task dbsize(node_call& call) {
  std::uint64_t count = 0;
  co_await call.on_every_worker(
      [&](server::worker_view& worker) { count += keys_of_shard(call, worker); });
  call.reply.natural(count);
}

// SYNC or ASYNC, the keys are gone at once and their space comes back later.
task flushall(node_call& call) {
  if (!is_flush_mode(call.words.subspan(1))) co_return call.reply.error(errors::syntax);
  const messages::tracker_board::flush_scope told_as_one(call.node.messages.trackers);
  for (std::size_t worker = 0; worker < call.workers; ++worker) {
    const storage::outcome outcome = co_await call.attempt_on(
        worker, [](storage_attempt& attempt) { return attempt.data.flush(attempt.loaded); });
    if (outcome != storage::outcome::done) co_return call.reply.error(error_for(outcome));
  }
  call.node.messages.trackers.flush();
  call.reply.ok();
}

constexpr auto table = std::to_array<node_command>({
    {"dbsize", 1, dbsize},
    {"flushall", -1, flushall},
    {"flushdb", -1, flushall},
    {"keys", 2, keys},
    {"randomkey", 1, randomkey},
    {"scan", -2, scan},
});

}  // namespace keyspace
}  // namespace

task reply_with_keys_in_slot(node_call& call, hash_slot slot, std::uint64_t count) {
  return keyspace::list_keys(call, slot, glob("*"), count, key_walk::reach::store);
}

std::span<const node_command> keyspace_commands() noexcept { return keyspace::table; }

}  // namespace slotwise::commands
