// A planned failover, and three shards grown to four and back, while clients keep working.
#include <array>
#include <atomic>
#include <functional>
#include <map>

#include "operated_cluster.hpp"
#include "support/checked_load.hpp"

namespace slotwise::test {
namespace {

class reshaping : public operated_cluster {
protected:
  void SetUp() override {
    operated_cluster::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    ASSERT_TRUE(up({"--replicas", "1", "--spares", "2"}));
  }

  void reshape(const std::function<void(const std::string& step)>& after_each) const {
    ASSERT_TRUE(does({"failover", "--shard", "1"}));
    after_each("failover");
    ASSERT_TRUE(does({"add-node", "--new-shard"}));
    ASSERT_TRUE(does({"rebalance"}));
    EXPECT_GT(node(6).call({"DBSIZE"}).integer, 0);
    after_each("growing");
    ASSERT_TRUE(does({"remove-node", address_of(6), address_of(7)}));
    EXPECT_EQ(status()["shards"].size(), 3U);
    after_each("shrinking");
  }

  /// Strings and hashes, small and large, with and without a TTL.
  static void store_keys_to_keep(client& db) {
    batch<reply> writes;
    for (std::size_t n = 0; n < 600; ++n) {
      const std::string key = "kept:" + std::to_string(n);
      const std::string value = key + std::string(n % 25 < 2 ? 50'000 : n, '.');
      writes.add(n % 2 == 0 ? cmd::call("SET", key, value)
                            : cmd::call("HSET", key, "field", value));
      if (n % 3 == 0) writes.add(cmd::call("EXPIRE", key, 3600 + n));
    }
    for (const auto& written : db.exec(writes)) written.value();
  }

  static std::multimap<std::string, std::pair<std::string, std::int64_t>> kept_keys(client& db) {
    std::multimap<std::string, std::pair<std::string, std::int64_t>> found;
    const reply keys = db.call("KEYS", "kept:*").value();
    for (const reply& name : keys.elements()) {
      const std::string& key = name.text();
      const bool is_hash = (key.back() - '0') % 2 == 1;
      const reply value = (is_hash ? db.call("HGET", key, "field") : db.call("GET", key)).value();
      found.emplace(key, std::pair(value.text(), db.call("PEXPIRETIME", key)->integer()));
    }
    return found;
  }
};

TEST_F(reshaping, fails_no_call_and_keeps_every_write_value_and_ttl) {
  using std::chrono::steady_clock;
  const options settings =
      options::parse(url() + "&connect_timeout=30s&stall_after=10s&slow_factor=0").value();
  client db = client::connect(settings).value();
  store_keys_to_keep(db);
  const auto before = kept_keys(db);
  ASSERT_EQ(before.size(), 600U);

  checked_load load(settings);
  ASSERT_TRUE(load.runs_cleanly());
  batch<void> probes;
  for (int n = 0; n < 50; ++n) probes.add(cmd::set("probe:" + std::to_string(n), "v"));
  std::atomic<std::int64_t> longest_ms = 0;
  repeating prober(1, [&](std::size_t) {
    const auto start = steady_clock::now();
    for (const auto& stored : db.exec(probes)) EXPECT_TRUE(stored) << stored.error().message();
    longest_ms =
        std::max(longest_ms.load(), (steady_clock::now() - start) / std::chrono::milliseconds(1));
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  });

  reshape([&](const std::string& step) {
    EXPECT_TRUE(load.runs_cleanly()) << step;
    std::cout << "The longest wait for a write during " << step << ": " << longest_ms.exchange(0)
              << " ms\n";
    client newcomer = client::connect(settings).value();
    EXPECT_TRUE(kept_keys(newcomer) == before) << step;
  });
  prober.stop();
  load.stop_and_audit();
  EXPECT_EQ(load.failures(), std::set<std::string>());
  EXPECT_GT(load.redirects(), 0U);
}

TEST_F(reshaping, is_followed_by_ioredis_and_valkey_glide) {
  const std::filesystem::path modules = local::cache_directory() / "js-clients/node_modules";
  const auto node_js = local::find_program("node");
  if (!node_js || !exists(modules)) {
    return go_without(
        "the JavaScript clients are not installed: run tools/dev test, with npm on PATH");
  }
  const auto start = [&](const std::string& library) {
    return std::make_unique<background_program>(
        words{*node_js, SLOTWISE_COUNTING_CLIENT, library, std::to_string(port)},
        words{"NODE_PATH=" + modules.string()});
  };
  const std::array clients = {start("ioredis"), start("glide")};
  client db = client::connect(url()).value();
  const auto all_see = [&](const std::string& step) {
    db.set("step", step).value();
    for (const auto& each : clients) each->wait_for_output("counted after " + step);
  };
  all_see("starting");
  reshape(all_see);
  db.set("step", "stop").value();
  for (const auto& each : clients) EXPECT_TRUE(exited_with(each->finish(), 0));
}

}  // namespace
}  // namespace slotwise::test
