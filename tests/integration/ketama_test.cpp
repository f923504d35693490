// Independent servers: keys lie where twemproxy puts them, and the rest works as on a cluster.
#include <netdb.h>

#include <deque>
#include <limits>
#include <set>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/twemproxy.hpp>
#include <slotwise/scan_range.hpp>
#include <slotwise/subscriber.hpp>
#include <slotwise/transaction.hpp>
#include <slotwise/watch.hpp>

#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

using config_lines = std::vector<std::string>;

/// Three servers that the tests of a suite share. Each test finds them awake and empty.
class on_independent_servers : public needs_engine {
protected:
  void SetUp() override {
    needs_engine::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    SLOTWISE_SKIP_ON_OUR_SERVER("standalone mode");
    while (servers.size() < 3) servers.emplace_back(local::server_options{.engine = test_engine()});
    for (local::server& each : servers) each.thaw();
    empty_all();
  }
  static void TearDownTestSuite() { servers.clear(); }

  static void empty_all() {
    for (local::server& each : servers) each.call({"FLUSHALL"});
  }

  /// One for twemproxy's `servers`.
  static std::string line(std::size_t server, unsigned weight = 1, const std::string& name = "") {
    return servers.at(server).address().to_string() + ':' + std::to_string(weight) +
           (name.empty() ? "" : ' ' + name);
  }

  static options settings_for(const config_lines& pool, const std::string& more = "") {
    std::string url = "valkey://";
    for (const std::string& each : pool) url += each + ',';
    return patient_options(url + "?sharding=ketama&" + more);
  }

  static inline std::deque<local::server> servers;
};

class beside_twemproxy : public on_independent_servers {
protected:
  void SetUp() override {
    if (!local::twemproxy::program())
      return go_without("twemproxy (Debian: nutcracker) is missing");
    on_independent_servers::SetUp();
  }

  /// Writes `keys` through each and reads them through the other.
  void expect_agreement(const config_lines& pool, const config_lines& theirs = {},
                        const std::string& ours = "") const {
    local::twemproxy proxy(pool, theirs);
    client db = client::connect(settings_for(pool, ours)).value();
    config_lines mset{"MSET"};
    config_lines mget{"MGET"};
    std::vector<std::pair<std::string, std::string>> pairs;
    for (const std::string& key : keys) {
      mset.insert(mset.end(), {key, "theirs"});
      mget.push_back(key);
      pairs.emplace_back(key, "ours");
    }

    empty_all();
    proxy.call(mset);
    const auto read = db.mget(keys);
    for (std::size_t i = 0; i < keys.size(); ++i) ASSERT_TRUE(gave(read[i], "theirs")) << keys[i];

    empty_all();
    ASSERT_TRUE(all_succeeded(db.mset(pairs)));
    const auto proxied = proxy.call(mget);
    for (std::size_t i = 0; i < keys.size(); ++i) ASSERT_EQ(proxied[i].text, "ours") << keys[i];
  }

  /// FNV leaves keys that differ only at their end close together, so these differ at the start.
  static std::vector<std::string> varied_keys() {
    std::vector<std::string> all = {"", "{}", "{", "}{", "{}{a}", "{{a}}", "$$", "$$a$"};
    for (int i = 0; i < 600; ++i) {
      const std::string n = std::to_string(i);
      all.insert(all.end(), {n + ":user:name", "a{" + n + ":tag}b{c}", n + "{}x", n + "$" + n + "$",
                             n + std::string(":\0\r\n ", 5)});
      // Where char is unsigned, twemproxy hashes such keys otherwise than on x86.
      if (std::numeric_limits<char>::is_signed) all.push_back(n + ":gr\xc3\xbc\xc3\x9f\x80\xff");
    }
    return all;
  }

  const std::vector<std::string> keys = varied_keys();
};

TEST_F(beside_twemproxy, keys_agree_by_default) { expect_agreement({line(0), line(1), line(2)}); }

TEST_F(beside_twemproxy, keys_agree_with_names_and_weights) {
  const config_lines pool = {line(0, 7, "Alpha"), line(1, 2, std::string(250, 'b')), line(2, 13)};
  expect_agreement(pool);
  expect_agreement(pool, {"hash: md5"}, "ketama_hash=md5");
}

TEST_F(beside_twemproxy, keys_agree_with_hash_tags) {
  const config_lines pool = {line(0, 1, "a"), line(1, 1, "b"), line(2, 1, "c")};
  expect_agreement(pool, {"hash_tag: \"{}\""}, "ketama_hash_tag={}");
  expect_agreement(pool, {"hash_tag: \"$$\"", "hash: md5"}, "ketama_hash_tag=$$&ketama_hash=md5");
}

TEST_F(beside_twemproxy, keys_agree_where_rounding_costs_each_server_four_points) {
  config_lines pool;
  for (std::size_t i = 0; i < 25; ++i) pool.push_back(line(i % 3, 1, "part" + std::to_string(i)));
  expect_agreement(pool);
}

TEST_F(beside_twemproxy, keys_agree_where_two_servers_have_the_same_point) {
  expect_agreement({line(0, 1, "s705"), line(1, 1, "s272")}, {"hash: md5"}, "ketama_hash=md5");
  expect_agreement({line(0, 1, "s1292"), line(1, 1, "s576")}, {"hash: md5"}, "ketama_hash=md5");
}

TEST_F(beside_twemproxy, keys_agree_when_a_server_is_too_light_for_any) {
  const config_lines pool = {line(0, 1), line(1, 1000), line(2, 2'000)};
  expect_agreement(pool);
  EXPECT_EQ(servers[0].call({"DBSIZE"}).integer, 0);
  EXPECT_EQ(client::connect(settings_for(pool))->topology()->shards().size(), 3U);
}

TEST_F(beside_twemproxy, keys_agree_when_a_host_is_spelled_in_capitals) {
  addrinfo* found = nullptr;
  if (::getaddrinfo("LocalHost", nullptr, nullptr, &found) != 0) {
    GTEST_SKIP() << "twemproxy could not resolve localhost: this system has no /etc/hosts";
  }
  ::freeaddrinfo(found);
  expect_agreement({"LocalHost:" + std::to_string(servers[0].port()) + ":1", line(1)});
}

TEST_F(beside_twemproxy, keys_agree_on_the_port_of_memcached) {
  std::optional<local::reserved_port> port;
  try {
    port.emplace(11211);
  } catch (const local::failure& taken) {
    GTEST_SKIP() << taken.what();
  }
  port.reset();
  servers.emplace_back(local::server_options{.engine = test_engine(), .port = 11211});
  expect_agreement({line(0), line(3)});
  servers.pop_back();
}

class ketama_work : public on_independent_servers {
protected:
  static options named(const std::string& more = "") {
    return settings_for({line(0, 1, "a"), line(1, 1, "b"), line(2, 2, "c")}, more);
  }

  /// The `n`th key of the form `NUMBER` + `ending` that `server` holds.
  static std::string key_on(auto& db, std::size_t server, int n = 0,
                            const std::string& ending = ":key") {
    for (int number = 0;; ++number) {
      std::string key = std::to_string(number) + ending;
      if (db.route(key)->node == servers[server].address() && n-- == 0) return key;
    }
  }
};

TEST_F(ketama_work, transaction_and_watch_need_their_keys_on_one_server) {
  client db = client::connect(named()).value();
  const std::string first = key_on(db, 1);
  const std::string second = key_on(db, 1, 1);
  EXPECT_TRUE(succeeded(db.exec(cmd::transaction(cmd::set(first, "1"), cmd::incr(second)))));
  const auto copy = [&](const std::optional<std::string>& value) {
    return cmd::transaction(cmd::set(second, value.value_or("") + " again"));
  };
  EXPECT_TRUE(succeeded(db.exec(cmd::watch(cmd::get(first)).then(copy))));
  EXPECT_EQ(servers[1].call({"GET", second}).text, "1 again");

  const std::string apart = key_on(db, 2);
  EXPECT_TRUE(failed(db.exec(cmd::transaction(cmd::set(first, "2"), cmd::incr(apart))),
                     errc::cross_slot, delivery::not_sent));
  EXPECT_TRUE(failed(db.exec(cmd::watch(cmd::get(apart)).then(copy)), errc::cross_slot));
}

TEST_F(ketama_work, scan_finds_the_keys_of_every_server) {
  client db = client::connect(named()).value();
  std::set<std::string> missing;
  for (int i = 0; i < 90; ++i) db.set(*missing.insert(key_on(db, i % 3, i)).first, "v").value();
  for (const auto& key : scan_range(db, cmd::scan())) missing.erase(*key);
  EXPECT_EQ(missing.size(), 0U);
}

TEST_F(ketama_work, near_cache_hears_of_a_write_at_the_server_of_its_key) {
  client db = client::connect(named("cache_bytes=1MiB")).value();
  const std::string key = key_on(db, 2);
  const auto read = [&] { return db.exec(cmd::get(key).cached())->value_or(""); };
  servers[2].call({"SET", key, "old"});
  EXPECT_TRUE(eventually([&] { return read() == "old" && db.stats().read().cache.hits > 0; }));
  servers[2].call({"SET", key, "new"});
  EXPECT_TRUE(eventually([&] { return read() == "new"; }));
}

TEST_F(ketama_work, subscriber_hears_a_publisher_that_lists_the_servers_in_another_order) {
  client db = client::connect(named()).value();
  const config_lines reversed = {line(2, 2, "c"), line(1, 1, "b"), line(0, 1, "a")};
  client publisher = client::connect(settings_for(reversed)).value();
  subscriber listener(db);
  const std::string sharded = key_on(db, 1);
  listener.subscribe({topic::channel("news"), topic::sharded(sharded)}).value();
  ASSERT_EQ(publisher.call("PUBLISH", "news", "a")->integer(), 1);
  EXPECT_EQ(listener.receive(30s)->payload, "a");
  ASSERT_EQ(publisher.call("SPUBLISH", sharded, "b")->integer(), 1);
  EXPECT_EQ(listener.receive(30s)->payload, "b");

  for (local::server& each : servers) each.call({"CLIENT", "KILL", "TYPE", "pubsub"});
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(listener.receive(30s)->is_gap());
  EXPECT_EQ(publisher.call("PUBLISH", "news", "c")->integer(), 1);
}

class ketama : public both_clients<ketama_work> {};
SLOTWISE_RUN_ON_BOTH_CLIENTS(ketama);

TEST_P(ketama, route_topology_and_statistics_name_the_server_that_has_the_key) {
  options settings = named();
  settings.io_threads = 2;
  settings.connections = 2;
  settings.zones = {{"127.0.0.1", "az-a"}};
  auto db = connect(settings);
  const auto map = db.topology();
  EXPECT_TRUE(map->independent() && !map->clustered());
  EXPECT_EQ(map->covered_slots(), slot_count);
  EXPECT_NEAR(static_cast<double>(map->shards().at(2).slots.at(0).size()) / slot_count, 0.5, 0.05);
  for (std::size_t i = 0; i < 3; ++i) {
    const std::string key = key_on(db, i);
    ASSERT_TRUE(succeeded(db.set(key, "v")));
    EXPECT_EQ(servers[i].call({"GET", key}).text, "v");
    EXPECT_EQ(map->owner(map->slot_of(key)), &map->shards()[i]);
    EXPECT_EQ(db.stats_of(servers[i].address()).count(outcome::ok), 1U);
    EXPECT_EQ(db.stats_of(servers[i].address()).zone, "az-a");
  }
  EXPECT_TRUE(gave(db.exec(cmd::call<std::int64_t>("DBSIZE")), 3));
}

TEST_P(ketama, command_needs_its_keys_on_one_server_whatever_their_cluster_slots) {
  auto db = connect(named());
  ASSERT_TRUE(succeeded(db.call("MSET", key_on(db, 1), "x", key_on(db, 1, 1), "y")));
  EXPECT_EQ(servers[1].call({"DBSIZE"}).integer, 2);
  EXPECT_TRUE(gave(db.exec(cmd::call<std::string>("EVAL", "return redis.call('GET', KEYS[1])", 1,
                                                  key_on(db, 1, 1))),
                   "y"));

  const auto apart = db.call("MGET", key_on(db, 0, 0, "{tag}"), key_on(db, 1, 0, "{tag}"));
  EXPECT_TRUE(failed(apart, errc::cross_slot, delivery::not_sent));
  EXPECT_TRUE(mentions(apart, "ketama_hash_tag"));
  EXPECT_TRUE(succeeded(connect(named("ketama_hash_tag={}"))
                            .call("MGET", key_on(db, 0, 0, "{tag}"), key_on(db, 1, 0, "{tag}"))));
}

TEST_P(ketama, frozen_server_costs_only_its_own_keys_and_keeps_them) {
  options settings = named();
  settings.stall_after = 50ms;
  auto db = connect(settings);
  const std::vector<std::string> keys = {key_on(db, 0), key_on(db, 1), key_on(db, 2)};
  for (const std::string& key : keys) ASSERT_TRUE(succeeded(db.set(key, "v")));

  servers[1].freeze();
  auto stuck = db.start(cmd::get(keys[1]));
  ASSERT_TRUE(eventually([&] { return db.route(keys[1])->state != node_state::healthy; }));
  EXPECT_TRUE(gave(db.get(keys[0]), "v"));
  EXPECT_TRUE(gave(db.get(keys[2]), "v"));
  EXPECT_EQ(db.route(keys[1])->node, servers[1].address());
  servers[1].thaw();
  EXPECT_TRUE(gave(stuck.get(), "v"));
}

TEST_P(ketama, server_that_is_down_at_the_start_is_used_once_it_is_back) {
  servers[0].kill();
  auto db = connect(named());
  const std::vector<std::string> keys = {key_on(db, 0), key_on(db, 1)};
  const auto read = db.exec(cmd::get_each(keys));
  EXPECT_TRUE(failed(read[0], errc::unavailable, delivery::not_sent));
  EXPECT_TRUE(succeeded(read[1]));
  EXPECT_TRUE(succeeded(db.call("PING")));
  servers[0].restart();
  EXPECT_TRUE(eventually([&] { return db.set(keys[0], "v").has_value(); }));
  EXPECT_EQ(db.stats().refreshes, 1U) << "there is no map to ask for again";
}

TEST_P(ketama, servers_can_be_given_in_code_with_or_without_seeds) {
  auto by_url = connect(settings_for({line(0), line(1)}));
  options seeded = patient_options(servers[0].address());
  seeded.sharding = sharding_scheme::ketama;
  seeded.seeds.push_back(servers[1].address());
  options listed = seeded;
  listed.seeds.clear();
  listed.ketama.servers = {{.endpoint = servers[0].address()}, {.endpoint = servers[1].address()}};
  for (const options& each : {seeded, listed}) {
    EXPECT_EQ(*connect(each).topology(), *by_url.topology());
  }
  listed.seeds = {servers[2].address()};
  EXPECT_TRUE(mentions(try_connect(listed), "a seed is not among ketama.servers"));
}

TEST_P(ketama, connecting_fails_on_a_wrong_password_and_on_a_cluster) {
  options settings = named();
  settings.auth = credentials("nobody", "wrong");
  EXPECT_TRUE(failed(try_connect(settings), errc::auth_failed));

  const local::cluster real({.node = {.engine = test_engine()}, .shards = 2});
  const auto outcome = try_connect(settings_for({real.primary(0).address().to_string()}));
  EXPECT_TRUE(failed(outcome, errc::invalid_options));
  EXPECT_TRUE(mentions(outcome, "remove sharding=ketama"));
}

}  // namespace
}  // namespace slotwise::test
