// The crash simulation of paged values: real commands, several to a transaction as in EXEC.
// SLOTWISE_CRASH_VALUE_SEEDS is how many seeds to run, from SLOTWISE_CRASH_FIRST.
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <iostream>
#include <map>

#include "server/commands/every_type.hpp"
#include "server/commands/registry.hpp"
#include "server/storage/crash_run.hpp"
#include "server/storage/running_store.hpp"
#include "server/values/encoding.hpp"
#include "server/values/tree_node.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {
namespace value_crashes {

using event_counts = std::map<std::string, std::uint64_t>;

const std::string tag = "{values}";
const std::string counter_key = tag + "commits";
constexpr std::array tree_types = {"hash", "set", "zset", "list", "stream"};

struct tree_shape {
  storage::object_id object = storage::object_id::none;
  std::uint64_t leaves = 0;
};
using tree_shapes = std::map<std::string, tree_shape>;

tree_shape shape_under(storage::transaction& data, const std::string& key) {
  const auto stored = data.read(key);
  if (!stored || stored->info.object == storage::object_id::none) return {};
  tree_shape shape{stored->info.object};
  for (auto left = values::decoder(stored->value).fixed<values::page_number>(); left > 0; --left) {
    const auto node = values::tree_node::check(data.read_page(shape.object, left - 1).value_or(""));
    shape.leaves += node && node->level() == 0 ? 1 : 0;
  }
  return shape;
}

// There were at least so many splits, or if it is negative, joins.
std::int64_t leaves_gained(tree_shape before, tree_shape after) {
  if (before.leaves == 0 || before.object != after.object) return 0;
  return static_cast<std::int64_t>(after.leaves - before.leaves);
}

// A small store, in which the cleaner is seldom idle.
class commanded_store {
public:
  static constexpr std::uint64_t capacity_bytes = 3 << 20;

  explicit commanded_store(std::uint64_t seed) : random(seed), disk(random.any()) {
    disk.add_file();
    open();
  }

  void open() {
    storage::store_options options;
    options.capacity_bytes = capacity_bytes;
    options.segment_bytes = 64 << 10;
    options.workers = random.between(1, 2);
    options.cache_bytes = random.one_in(2) ? 0 : 200'000;
    options.seed = random.any();
    disk.max_delay = random.below(4);
    store.emplace(disk, options, clock_).load();
  }

  void transact(const running_store::command& body) {
    const storage::outcome result = store->run(slot_of(tag), body);
    if (result != storage::outcome::done) throw broken_promise(std::string(name_of(result)));
  }

  // In one transaction. Gives their replies, none of which is an error.
  std::vector<std::string> run(const std::vector<command_words>& all) {
    std::vector<std::string> replies;
    transact([&](storage::transaction& data) {
      replies.clear();
      for (std::size_t at = 0; at < all.size() && !data.incomplete(); ++at) {
        const std::vector<std::string_view> words(all[at].begin(), all[at].end());
        commands::reply_writer reply(replies.emplace_back(), commands::protocol::resp2);
        commands::data_call call{words, data, reply};
        commands::command_for(words)->data->run(call);
      }
    });
    for (const std::string& reply : replies) {
      if (reply.starts_with('-')) throw broken_promise(reply);
    }
    return replies;
  }

  void expect(const every_type& model) {
    const std::string difference = model.difference([this](const auto& all) { return run(all); });
    if (!difference.empty()) throw broken_promise(difference);
  }

  tree_shapes shapes() {
    tree_shapes all;
    transact([&](storage::transaction& data) {
      for (const char* type : tree_types) all[type] = shape_under(data, tag + type);
    });
    return all;
  }

  dice random;
  simulated_disk disk;
  std::optional<running_store> store;

private:
  storage::unix_ms clock_ = 1'000'000;
};

// Each transaction also counts itself in a key, which after a crash says what the others must hold.
class value_crash_run : commanded_store {
public:
  value_crash_run(std::uint64_t seed, event_counts& counts)
      : commanded_store(seed), counts_(counts), model_(tag, seed), durable_model_(model_) {}

  void live_and_crash() {
    const tree_shapes at_start = shapes();
    for (auto left = random.between(5, 20); left > 0; --left) {
      commit();
      if (random.one_in(10)) make_durable();
      if (random.one_in(3)) store->turns(random.below(30));
    }
    const tree_shapes at_end = shapes();
    for (const std::string type : tree_types) {
      const std::int64_t growth = leaves_gained(at_start.at(type), at_end.at(type));
      counts_[(growth > 0 ? "splits in a " : "joins in a ") + type] += std::abs(growth);
    }
    const std::uint64_t commits_at_end = durable_commits_ + undurable_sizes_.size();
    if (random.one_in(2)) commit();
    // Half of the crashes wait for a write that they can tear.
    for (int left = random.one_in(2) ? 200 : 0; left > 0 && !disk.has_unsynced_writes(); --left) {
      store->turn();
    }
    counts_["cleaned segments"] += store->stats().cleaned_segments;

    crash_and_recover();
    if (durable_commits_ >= commits_at_end) return;
    for (const auto& [type, kept] : shapes()) {
      counts_["splits and joins undone"] += std::abs(leaves_gained(kept, at_end.at(type)));
    }
  }

  void finish() {
    counts_["torn writes"] += disk.counted().torn_writes;
    counts_["lost writes"] += disk.counted().lost_writes;
  }

private:
  void commit() {
    std::vector<command_words> all = model_.write(random.between(1, 8));
    undurable_sizes_.push_back(all.size());
    all.insert(all.begin() + static_cast<std::ptrdiff_t>(random.below(all.size() + 1)),
               {"incr", counter_key});
    run(all);
    ++counts_["commits"];
  }

  void make_durable() {
    if (store->sync() != storage::outcome::done) throw broken_promise("a sync failed");
    note_durable(undurable_sizes_.size());
  }

  void note_durable(std::size_t commits) {
    for (std::size_t at = 0; at < commits; ++at) durable_model_.write(undurable_sizes_[at]);
    durable_commits_ += commits;
    undurable_sizes_.clear();
  }

  void crash_and_recover() {
    store.reset();
    const bool power = !random.one_in(4);
    if (power) disk.cut_power();
    ++counts_[power ? "power cuts" : "kills"];
    open();

    const raw_reply counter = parse_reply(run({{"get", counter_key}}).at(0));
    const std::uint64_t kept = counter.text.empty() ? 0 : std::stoull(counter.text);
    const std::uint64_t made = durable_commits_ + undurable_sizes_.size();
    if (kept < durable_commits_ || kept > made) {
      throw broken_promise(std::to_string(kept) + " commits were kept, of " + std::to_string(made) +
                           " of which " + std::to_string(durable_commits_) + " were durable");
    }
    note_durable(kept - durable_commits_);
    model_ = durable_model_;
    expect(model_);
    counts_["lost commits"] += made - kept;
  }

  event_counts& counts_;
  every_type model_;
  every_type durable_model_;
  std::uint64_t durable_commits_ = 0;
  std::vector<std::size_t> undurable_sizes_;  // Of each later commit, in writes.
};

TEST(crashes, leave_paged_values_as_some_transaction_left_them) {
  constexpr std::uint64_t usual_seeds = 3;
  const std::uint64_t first = test_setting("SLOTWISE_CRASH_FIRST", 1);
  const std::uint64_t seeds = test_setting("SLOTWISE_CRASH_VALUE_SEEDS", usual_seeds);
  event_counts counts{{"splits and joins undone", 0}, {"kills", 0}};
  for (const std::string type : tree_types) {
    counts.insert({{"splits in a " + type, 0}, {"joins in a " + type, 0}});
  }
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    try {
      value_crash_run run(seed, counts);
      for (int life = 0; life < 16; ++life) run.live_and_crash();
      run.finish();
    } catch (const std::exception& failure) {
      ADD_FAILURE() << failure.what() << "\nto see it again: SLOTWISE_CRASH_FIRST=" << seed
                    << " SLOTWISE_CRASH_VALUE_SEEDS=1";
    }
  }
  for (const auto& [name, count] : counts) {
    std::cout << name << ": " << count << '\n';
    EXPECT_TRUE(count > 0 || seeds < usual_seeds) << "the simulation no longer reaches " << name;
  }
}

TEST(huge_values, are_deleted_without_a_read_and_their_space_comes_back) {
  const std::string element(1000, 'e');
  const auto add_to = [&](const std::string& type, int number) -> command_words {
    const std::string name = std::to_string(number) + element;
    if (type == "string") return {"append", tag, name};
    if (type == "hash") return {"hset", tag, std::to_string(number), element};
    if (type == "stream") return {"xadd", tag, "*", "field", element};
    if (type == "zset") return {"zadd", tag, std::to_string(number), name.substr(0, 500)};
    return {type == "set" ? "sadd" : "rpush", tag, name};
  };

  // Together they are more than the store holds.
  commanded_store node(1);
  for (const std::string type : {"string", "hash", "set", "zset", "list", "stream"}) {
    SCOPED_TRACE(type);
    for (int number = 0; node.store->whole().space().live_bytes < node.capacity_bytes / 4;) {
      std::vector<command_words> batch(20);
      for (command_words& command : batch) command = add_to(type, number++);
      node.run(batch);
    }
    const storage::partition_stats before = node.store->stats();
    EXPECT_EQ(node.run({{"del", tag}}).at(0), ":1\r\n");
    EXPECT_EQ(node.store->stats().cache_misses, before.cache_misses);
    EXPECT_LT(node.store->stats().payload_bytes, before.payload_bytes + 100);
    node.store->turn_until("the space to come back",
                           [&] { return node.store->whole().space().live_bytes == 0; });
  }
}

}  // namespace value_crashes
}  // namespace
}  // namespace slotwise::test
