// The whole story of a move: from a Redis 7 cluster to slotwise, through a backup, and back into
// Valkey. SLOTWISE_MOVE_KEYS and SLOTWISE_MOVE_HASH_BYTES give its size.
#include <csignal>
#include <iostream>

#include <slotwise/local/wait.hpp>

#include "support/test_setting.hpp"
#include "transfers.hpp"

namespace slotwise::test {
namespace {

class fleet_move : public with_transfers {
protected:
  static std::string key_number(std::size_t n) { return "key:" + std::to_string(n); }

  static void add_mixed_key(batch<>& out, std::size_t n) {
    const std::string key = key_number(n);
    const std::string text = std::string(n % 200, 'v') + std::to_string(n);
    switch (n % 10) {
      case 0: out.add(cmd::call("HSET", key, "name", text, "visits", n)); break;
      case 1: out.add(cmd::call("RPUSH", key, text, n, text)); break;
      case 2: out.add(cmd::call("SADD", key, n, n + 1, n % 4 == 0 ? text : "7")); break;
      case 3: out.add(cmd::call("ZADD", key, static_cast<double>(n) / 4, text, -1, "low")); break;
      case 4:
        out.add(cmd::call("XADD", key, "1-1", "event", text));
        out.add(cmd::call("XADD", key, "2-1", "event", n));
        if (n % 100 != 4) break;
        out.add(cmd::call("XGROUP", "CREATE", key, "workers", 0));
        out.add(
            cmd::call("XREADGROUP", "GROUP", "workers", "ada", "COUNT", 1, "STREAMS", key, ">"));
        break;
      case 5: out.add(cmd::call("PFADD", key, text, n)); break;
      default: out.add(cmd::call("SET", key, text));
    }
    if (n % 3 == 0) out.add(cmd::call("EXPIRE", key, 86'400 + n));
  }

  void populate(client& db) const {
    for (std::size_t next = 0; next < keys - 1;) {
      batch<> some;
      while (next < keys - 1 && some.size() < 5000) add_mixed_key(some, next++);
      for (const result<reply>& each : db.exec(some)) each.value();
    }
    fill(db, "HSET", "big", hash_bytes / 500, {"#", "#" + std::string(494, 'x')});
  }

  /// Runs a step that must succeed, and prints what it took.
  static json step(const std::string& name, const words& command, const words& flags = {}) {
    const transfer_run run = transfer(command, flags);
    EXPECT_TRUE(exited_with(run, 0)) << name;
    const json totals = run.totals();
    std::cout << name << ": " << totals.value("seconds", 0.0) << " s, peak memory "
              << totals.value("peak_memory_bytes", 0.0) / (1 << 20) << " MiB" << std::endl;
    return totals;
  }

  void expect_same(const std::string& from, const std::string& to) const {
    EXPECT_EQ(step("verify", import_command(from, to), {"--verify"})["same"], keys);
  }

  void expect_planted_difference_found(const std::string& from, const std::string& to) const {
    connect(to).call("HSET", "big", "1", "planted").value();
    const transfer_run run = transfer(import_command(from, to), {"--verify"});
    EXPECT_TRUE(exited_with(run, 1));
    EXPECT_EQ(run.listed(), (listed_keys{{"big", "different"}}));
  }

  void kill_an_import(const std::string& from, const std::string& to) const {
    background_program slow(followed_by(followed_by({"slotwise"}, import_command(from, to)),
                                        {"--rate", std::to_string((keys / 60) + 1)}));
    const auto is_under_way = [&] {
      const std::string state = local::read_file(state_file);
      return !state.empty() && json::parse(state)["keys_done"] >= (keys > 100'000 ? keys / 4 : 1);
    };
    ASSERT_TRUE(local::eventually(is_under_way, std::chrono::minutes(2)));
    slow.signal(SIGKILL);
    EXPECT_TRUE(exited_with(slow.finish(), 128 + SIGKILL));
  }

  /// By the servers' own digests, which owe nothing to the program.
  void expect_same_digests(local::cluster& source, local::server& target) const {
    words sample{"big"};
    for (std::size_t n = 0; n < std::min<std::size_t>(keys - 1, 120); ++n) {
      sample.push_back(key_number(n));
    }
    for (const std::string& key : sample) {
      local::server& owner = source.primary(source.shard_of(key));
      EXPECT_EQ(target.call({"DEBUG", "DIGEST-VALUE", key}).elements.at(0).text,
                owner.call({"DEBUG", "DIGEST-VALUE", key}).elements.at(0).text)
          << key;
      EXPECT_EQ(target.call({"PEXPIRETIME", key}).integer,
                owner.call({"PEXPIRETIME", key}).integer);
    }
  }

  const std::size_t keys = test_setting("SLOTWISE_MOVE_KEYS", 2000);
  const std::size_t hash_bytes = test_setting("SLOTWISE_MOVE_HASH_BYTES", 1'000'000);
};

TEST_F(fleet_move, from_redis_to_slotwise_through_a_backup_and_back_into_valkey) {
  local::cluster old(
      {.node = engine_named("redis7"), .shards = 6, .node_timeout = std::chrono::minutes(5)});
  client db = connect(old.url());
  populate(db);
  const local::cluster_options one_shard{
      .node = {.engine = our_engine()}, .shards = 1, .topology_file = true};

  const local::cluster ours(one_shard);
  EXPECT_EQ(step("import", import_command(old.url(), ours.url()))["copied"], keys);
  expect_same(old.url(), ours.url());
  expect_planted_difference_found(old.url(), ours.url());

  connect(ours.url()).exec(cmd::flush_all()).value();
  kill_an_import(old.url(), ours.url());
  const json rest = step("resumed import", import_command(old.url(), ours.url()));
  EXPECT_LT(rest.value("copied", keys) + rest.value("same", keys), keys);
  EXPECT_FALSE(std::filesystem::exists(state_file));
  expect_same(old.url(), ours.url());

  EXPECT_EQ(step("backup", {"backup", "--from", ours.url(), "--to", backup_file})["copied"], keys);
  local::cluster_options two_shards = one_shard;
  two_shards.shards = 2;
  const local::cluster restored(two_shards);
  step("restore", {"restore", "--from", backup_file, "--to", restored.url()});
  expect_same(old.url(), restored.url());

  local::server valkey(engine_named("valkey"));
  step("import into Valkey", import_command(restored.url(), url_of(valkey)));
  expect_same(old.url(), url_of(valkey));
  expect_same_digests(old, valkey);
  expect_planted_difference_found(restored.url(), url_of(valkey));
}

}  // namespace
}  // namespace slotwise::test
