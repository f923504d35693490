// The typed commands on keys of any type.
#include "integration/typed/scenario.hpp"

#include "support/test_engine.hpp"

#include <slotwise/scan.hpp>
#include <slotwise/wait.hpp>

namespace slotwise::test {
namespace {

SLOTWISE_SCENARIO(keys_expire, everywhere) {
  db.expect(cmd::ttl("k"), {.exists = false});
  db.expect(cmd::expire_time("k"), {.exists = false});
  db.expect(cmd::expire("k", 1h), false);
  db.run(cmd::set("k", "v"));
  db.expect(cmd::expire("k", 1h, expire_if::has_one), false);
  db.expect(cmd::expire("k", 2h, expire_if::has_none), true);
  db.expect(cmd::expire("k", 1h, expire_if::later), false);
  db.expect(cmd::expire("k", 1h, expire_if::earlier), true);
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("k"))));
  db.expect(cmd::persist("k"), true);
  db.expect(cmd::ttl("k"), {.exists = true});
  db.expect(cmd::expire_time("k"), {.exists = true});

  const auto when = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  db.expect(cmd::expire_at("k", when + 1h + 1us), true);
  db.expect(cmd::expire_time("k"), {true, when + 1h + 1ms});
}

SLOTWISE_SCENARIO(keys_are_copied_renamed_and_removed, everywhere) {
  db.run(cmd::set("{t}a", "v"));
  db.expect(cmd::type("{t}a"), "string");
  db.expect(cmd::touch("{t}a"), true);
  db.expect(cmd::copy("{t}a", "{t}b"), true);
  db.expect(cmd::copy("{t}a", "{t}b"), false);
  db.expect(cmd::copy("{t}a", "{t}b", if_exists::replace), true);
  db.expect(cmd::rename_nx("{t}a", "{t}b"), false);
  db.run(cmd::rename("{t}a", "{t}c"));
  db.expect(cmd::exists("{t}a"), false);
  db.expect(cmd::exists({"{t}b", "{t}c"}), 2);
  db.expect(cmd::touch(strings{"{t}a", "{t}b"}), 1);
  db.expect_members(cmd::keys("*"), {"{t}b", "{t}c"});
  db.expect(cmd::unlink("{t}b"), true);
  db.expect(cmd::unlink({"{t}a", "{t}b"}), 0);
  db.expect(cmd::del("{t}b"), false);
  db.expect(cmd::random_key().on(db.home().address()), "{t}c");
  db.expect(cmd::del({"{t}b", "{t}c"}), 1);
  db.expect(cmd::random_key(), nullopt);
}

SLOTWISE_SCENARIO(keys_are_dumped_and_restored, everywhere) {
  db.expect(cmd::dump("a"), nullopt);
  db.run(cmd::set("a", "v"));
  const std::string dumped = db.run(cmd::dump("a")).value();
  db.run(cmd::restore("{t}b", dumped, 1h));
  db.expect(cmd::get("{t}b"), "v");
  EXPECT_TRUE(is_about_an_hour(db.run(cmd::ttl("{t}b"))));
  EXPECT_TRUE(mentions(db.attempt(cmd::restore("{t}b", dumped)), "BUSYKEY"));
  db.run(cmd::restore("{t}b", dumped, 0s, if_exists::replace));
  db.expect(cmd::ttl("{t}b"), {.exists = true});
  EXPECT_GT(db.run(cmd::memory_usage("{t}b")).value(), 0);
}

SLOTWISE_SCENARIO(keys_are_inspected, all_but_our_server) {
  db.run(cmd::set("{t}b", "v"));
  db.expect(cmd::object_encoding("{t}b"), "embstr");
  db.expect(cmd::object_encoding("missing"), nullopt);
  db.expect(cmd::object_ref_count("{t}b"), 1);
  EXPECT_LT(db.run(cmd::object_idle_time("{t}b")).value(), 1h);

  db.home().call({"CONFIG", "SET", "maxmemory-policy", "allkeys-lfu"});
  db.run(cmd::set("{t}c", "v"));
  EXPECT_GT(db.run(cmd::object_freq("{t}c")).value(), 0);
  db.home().call({"CONFIG", "SET", "maxmemory-policy", "noeviction"});
}

SLOTWISE_SCENARIO(keys_are_sorted, all_but_our_server) {
  db.run(cmd::rpush("{t}l", {10, 9, 100}));
  db.expect(cmd::sort("{t}l"), {"9", "10", "100"});
  db.expect(cmd::sort("{t}l", sort_options().alpha().descending().limit(1, -1)), {"100", "10"});
  db.expect(cmd::sort_store("{t}d", "{t}l", sort_options().limit(0, 2)), 2);
  db.expect(cmd::lrange("{t}d", 0, -1), {"9", "10"});
}

SLOTWISE_SCENARIO(keys_are_sorted_by_other_keys, {.standalone_only = true}) {
  db.run(cmd::rpush("l", {1, 2}));
  db.run(cmd::mset({{"weight:1", 20}, {"weight:2", 10}, {"name:1", "one"}}));
  const auto sorted = cmd::sort("l", sort_options().by("weight:*").get("#").get("name:*"));
  db.expect(sorted.as<std::vector<std::optional<std::string>>>(), {"2", nullopt, "1", "one"});
}

SLOTWISE_SCENARIO(keys_are_confirmed_and_scanned, {{7, 2}, {7, 2}, false, true}) {
  auto direct = client::connect(patient_options(db.home().address())).value();
  EXPECT_TRUE(succeeded(direct.exec(cmd::wait(cmd::sadd("s", "m"), 0, 1s)).confirmation));
  EXPECT_TRUE(succeeded(
      direct.exec(cmd::wait_aof(cmd::zadd("z", "m", 2), aof_scope::replicas, 0, 1s)).confirmation));
  db.run(cmd::hset("h", "f", "v"));
  EXPECT_EQ(direct.exec(cmd::scan().type("set"))->items, strings{"s"});
  EXPECT_EQ(direct.exec(cmd::sscan("s"))->items, strings{"m"});
  EXPECT_EQ(direct.exec(cmd::hscan("h"))->items.at(0).second, "v");
  EXPECT_EQ(direct.exec(cmd::zscan("z"))->items.at(0).second, 2);
}

SLOTWISE_SCENARIO(keys_go_to_other_databases_and_servers, {.standalone_only = true}) {
  local::server other({.engine = test_engine(), .password = "secret"});
  const auto options = migrate_options().login("default", "secret").database(2);
  db.run(cmd::mset({{"a", 1}, {"b", 2}}));
  db.expect(cmd::migrate({"a", "b"}, other.address(), 30s, migrate_options(options).copy()), "OK");
  EXPECT_TRUE(mentions(db.attempt(cmd::migrate("a", other.address(), 30s, options)), "BUSYKEY"));
  db.expect(cmd::migrate("a", other.address(), 30s, migrate_options(options).replace()), "OK");
  db.expect(cmd::migrate("a", other.address(), 30s, options), "NOKEY");
  EXPECT_TRUE(other.info("db2").starts_with("keys=2,"));

  db.expect(cmd::move("b", 1), true);
  db.expect(cmd::move("b", 1), false);
  EXPECT_TRUE(db.home().info("db1").starts_with("keys=1,"));
}

}  // namespace
}  // namespace slotwise::test
