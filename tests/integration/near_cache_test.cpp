// Cached reads on real servers, and on scripted ones where two events must come in one order.
#include "integration/on_pushing_cluster.hpp"
#include "support/scripted_cluster.hpp"

#include <slotwise/wait.hpp>
#include <slotwise/watch.hpp>

#include <atomic>
#include <thread>

namespace slotwise::test {
namespace {

constexpr std::size_t roomy_cache = std::size_t{8} << 20U;

std::string cached_value(test_client& db, std::string_view key) {
  const auto got = db.exec(cmd::get(key).cached());
  return got ? got->value_or("nothing") : got.error().message();
}

/// Reads until a read is a hit, and gives its value.
std::string warm(test_client& db, std::string_view key) {
  std::string value;
  EXPECT_TRUE(eventually([&] {
    const auto hits = db.stats().cache.hits;
    value = cached_value(db, key);
    return db.stats().cache.hits > hits;
  }));
  return value;
}

class near_cache : public both_clients<on_pushing_cluster> {
protected:
  test_client connect_caching() {
    if (settings.cache_bytes == 0) settings.cache_bytes = roomy_cache;
    settings.cache_max_age = 1h;  // So that only what a test is about can end an entry.
    return connect(settings);
  }

  void write(const std::string& key, const std::string& value) const {
    owner_of(key).call({"SET", key, value});
  }

  void expect_to_follow_changes(test_client& db, const std::string& key) const {
    for (const char* value : {"newer", "newest"}) {
      write(key, value);
      EXPECT_TRUE(eventually([&] { return cached_value(db, key) == value; })) << value;
      EXPECT_EQ(warm(db, key), value);
    }
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(near_cache);

TEST_P(near_cache, a_hit_asks_no_server_and_a_change_ends_it) {
  auto db = connect_caching();
  EXPECT_EQ(cached_value(db, "k"), "nothing");
  owner_of("k").freeze();
  EXPECT_EQ(cached_value(db, "k"), "nothing");
  owner_of("k").thaw();
  EXPECT_TRUE(succeeded(db.get("k")));
  EXPECT_EQ(cluster_calls_of("get"), 2) << "a read that does not ask for the cache is sent";
  expect_to_follow_changes(db, "k");
  EXPECT_EQ(db.stats().cache.invalidations, 2U);

  owner_of("k").call({"FLUSHALL"});
  EXPECT_TRUE(eventually([&] { return cached_value(db, "k") == "nothing"; }));
  expect_to_follow_changes(db, "k");
}

TEST_P(near_cache, keeps_any_reply_and_drops_all_of_a_key_together) {
  owner_of("h").call({"HSET", "h", "a", "1", "b", ""});
  auto db = connect_caching();
  const auto whole = cmd::call("HGETALL", "h").cached();
  const auto some = cmd::call("HMGET", "h", "b", "none", "a").cached();
  const auto length = cmd::call("HLEN", "h").cached();
  for (const auto& read : {whole, some, length}) {
    const reply missed = db.exec(read).value();
    EXPECT_TRUE(db.exec(read).value() == missed);
  }
  EXPECT_EQ(db.stats().cache.hits, 3U);
  ASSERT_TRUE(succeeded(db.call("HSET", "h", "c", "3")));
  EXPECT_EQ(db.stats().cache.entries, 0U);
  EXPECT_EQ(db.exec(length)->integer(), 3);

  EXPECT_TRUE(mentions(db.exec(cmd::get("h").cached()), "WRONGTYPE"));
  for (const auto& refused : {cmd::call("TTL", "h"), cmd::call("SET", "h", "v"), cmd::call("PING"),
                              cmd::call("MGET", "{h}1", "{h}2")}) {
    EXPECT_TRUE(failed(db.exec(command(refused).cached()), errc::invalid_command));
  }
}

TEST_P(near_cache, own_writes_are_seen_at_once) {
  settings.read = read_policy::replica;
  settings.io_threads = 2;
  auto db = connect_caching();
  for (int round = 0; round < 30; ++round) {
    const std::string value = std::to_string(round);
    warm(db, "k");
    if (round % 3 == 0) {  // Not even waited for.
      const auto writing = db.start(cmd::set("k", value));
    } else if (round % 3 == 1) {  // On some other loop and connection.
      std::thread([&] { db.call("MSET", "{k}other", "", "k", value).value(); }).join();
    } else {
      const auto both = db.exec(batch().add(cmd::set("k", value)).add(cmd::get("k")).cached());
      EXPECT_EQ(both.at(1)->text(), value);
    }
    ASSERT_EQ(cached_value(db, "k"), value);
  }
  warm(db, "k");
  ASSERT_TRUE(succeeded(db.call("FLUSHALL")));
  EXPECT_EQ(cached_value(db, "k"), "nothing");
}

TEST_P(near_cache, own_writes_of_every_kind_end_an_entry_before_they_are_sent) {
  auto db = connect_caching();
  // With writes paused, no invalidation can come.
  const auto expect_to_end_entry = [&](auto work, const std::string& value) {
    warm(db, "k");
    owner_of("k").call({"CLIENT", "PAUSE", "60000", "WRITE"});
    auto writing = db.start(std::move(work));
    EXPECT_TRUE(eventually([&] { return db.stats().cache.entries == 0; })) << value;
    owner_of("k").call({"CLIENT", "UNPAUSE"});
    writing.wait();
    EXPECT_EQ(cached_value(db, "k"), value);
  };
  const auto extend = [](const std::optional<std::string>& old) {
    return cmd::transaction(cmd::set("k", old.value_or("") + '+'));
  };
  expect_to_end_entry(cmd::transaction(cmd::get("{k}2"), cmd::set("k", "multi")), "multi");
  expect_to_end_entry(cmd::watch(cmd::get("k").cached()).then(extend), "multi+");
  expect_to_end_entry(cmd::wait(cmd::set("k", "wait"), 0, 1s), "wait");
  expect_to_end_entry(cmd::call("EVAL", "redis.call('SET', KEYS[1], 'lua')", 1, "k"), "lua");
}

TEST_P(near_cache, concurrent_misses_make_one_request_and_keep_their_own_deadlines) {
  write("k", "v");
  auto db = connect_caching();
  ASSERT_TRUE(succeeded(db.call("EXISTS", "k")));
  owner_of("k").freeze();
  auto hasty = db.start(cmd::get("k").cached().timeout(1s));
  std::vector<std::future<result<std::optional<std::string>>>> patient;
  patient.reserve(20);
  for (int i = 0; i < 20; ++i) patient.push_back(db.start(cmd::get("k").cached()));
  EXPECT_TRUE(failed(hasty.get(), errc::timeout));
  owner_of("k").thaw();
  for (auto& each : patient) EXPECT_TRUE(gave(each.get(), "v"));
  EXPECT_EQ(cluster_calls_of("get"), 1);
  EXPECT_EQ(db.stats().cache.misses, 21U);
}

TEST_P(near_cache, a_fan_out_asks_only_for_what_it_lacks) {
  const auto keys = numbered_keys(60);
  for (const auto& key : keys) write(key, "of " + key);
  auto db = connect_caching();
  ASSERT_TRUE(all_succeeded(db.exec(cmd::get_each(std::span(keys).first(20)).cached())));
  for (int round = 0; round < 2; ++round) {
    const auto values = db.exec(cmd::get_each(keys).cached());
    for (std::size_t i = 0; i < keys.size(); ++i) EXPECT_TRUE(gave(values[i], "of " + keys[i]));
    EXPECT_EQ(cluster_calls_of("get"), 60);
  }
}

TEST_P(near_cache, stays_within_its_bytes) {
  settings.cache_bytes = 16 * 1024;
  auto db = connect_caching();
  write("huge", std::string(settings.cache_bytes, 'x'));
  EXPECT_EQ(cached_value(db, "huge").size(), settings.cache_bytes);
  EXPECT_EQ(db.stats().cache.discarded_fills, 1U);
  for (const auto& key : numbered_keys(200)) {
    EXPECT_EQ(cached_value(db, key) + cached_value(db, "hot"), "nothingnothing");
    ASSERT_LE(db.stats().cache.bytes, settings.cache_bytes);
  }
  EXPECT_GT(db.stats().cache.evictions, 100U);
  EXPECT_EQ(db.stats().cache.hits, 199U) << "what is in use stays";
}

TEST_P(near_cache, a_lost_connection_takes_its_entries_along_and_the_next_one_tracks) {
  const std::string kept = key_in(0);
  const std::string lost = key_in(1);
  auto db = connect_caching();
  warm(db, kept);
  warm(db, lost);
  owner_of(lost).call({"CLIENT", "KILL", "TYPE", "normal"});
  expect_to_follow_changes(db, lost);
  EXPECT_EQ(cached_value(db, kept), "nothing");
  EXPECT_EQ(calls_of(owner_of(kept), "get"), 1);
}

TEST_P(near_cache, follows_a_key_through_resharding) {
  settings.refresh_interval =
      200ms;  // No server tells of a key that is absent when its slot moves.
  write("{k}present", "v");
  auto db = connect_caching();
  warm(db, "{k}present");
  warm(db, "{k}absent");
  move_on("k");
  expect_to_follow_changes(db, "{k}present");
  expect_to_follow_changes(db, "{k}absent");
}

TEST_P(near_cache, keeps_nothing_that_it_was_asked_elsewhere_for) {
  SLOTWISE_SKIP_ON_OUR_SERVER("key-by-key migration");
  write("k", "v");
  auto db = connect_caching();
  const std::size_t heir = (cluster().shard_of("k") + 1) % 3;
  cluster().begin_migration(slot_of("k"), heir);
  cluster().migrate_keys({"k"}, heir);
  EXPECT_EQ(cached_value(db, "k") + cached_value(db, "k"), "vv");
  EXPECT_EQ(db.stats().asked, 2U);
  cluster().finish_migration(slot_of("k"), heir);
  cluster().wait_until_ready();
  expect_to_follow_changes(db, "k");
}

TEST_P(near_cache, follows_a_key_through_a_failover) {
  auto db = connect_caching();
  warm(db, "k");
  GetParam() == client_kind::blocking ? fail_over(cluster().shard_of("k"))
                                      : kill_and_replace(owner_of("k"));
  expect_to_follow_changes(db, "k");
}

class scripted_cache : public both_clients<on_scripted_cluster> {
protected:
  scripted_cache() {
    settings.cache_bytes = roomy_cache;
    settings.cache_max_age = 1h;
    a.on("CLIENT", "+OK\r\n");
    a.on("PTTL", ":-1\r\n");
  }

  /// How many of three cached reads reach the server.
  std::size_t sent_of_three() {
    auto db = connect(settings);
    const std::size_t before = a.count("GET");
    for (int i = 0; i < 3; ++i) EXPECT_EQ(cached_value(db, key_of_a), "a");
    return a.count("GET") - before;
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(scripted_cache);

TEST_P(scripted_cache, a_fill_that_an_invalidation_overtakes_is_discarded) {
  EXPECT_EQ(sent_of_three(), 1U);
  a.on_next(1, "GET", ">2\r\n" + bulk("invalidate") + array_of({bulk(key_of_a)}) + bulk("a"));
  EXPECT_EQ(sent_of_three(), 2U);
  a.on_next(1, "GET", ">2\r\n" + bulk("invalidate") + "_\r\n" + bulk("a"));
  EXPECT_EQ(sent_of_three(), 2U);
}

TEST_P(scripted_cache, nothing_is_kept_that_the_server_has_not_agreed_to_track) {
  a.on_next(3, "PTTL", "-NOPERM no\r\n");
  EXPECT_EQ(sent_of_three(), 3U);
  for (const char* refused : {"CACHING", "TRACKING"}) {
    a.on("CLIENT", [refused](const scripted_node::request& asked) -> std::string {
      return asked.words.at(1) == refused ? "-NOPERM no\r\n" : "+OK\r\n";
    });
    EXPECT_EQ(sent_of_three(), 3U) << refused;
  }
  a.on("CLIENT", "+OK\r\n");
  a.on("HELLO", "-ERR unknown command\r\n");
  EXPECT_EQ(sent_of_three(), 3U) << "RESP2 has no pushes";
}

TEST_P(scripted_cache, that_is_off_leaves_reads_as_they_are_and_says_so_once) {
  std::atomic<int> warnings = 0;
  settings.on_log = [&](const log_event& event) {
    if (mentions(event.message, "cache_bytes")) ++warnings;
  };
  settings.cache_bytes = 0;
  EXPECT_EQ(sent_of_three(), 3U);
  EXPECT_EQ(a.count("CLIENT") + a.count("PTTL"), 0U);
  EXPECT_EQ(warnings, 1);
}

}  // namespace
}  // namespace slotwise::test
