// `slotwise import` between engines: awkward values, conflicts, resuming, verifying and refusing.
#include <csignal>

#include <slotwise/local/wait.hpp>

#include "transfer/ledger.hpp"
#include "transfers.hpp"

namespace slotwise::test {
namespace {

TEST(ledger, knows_what_was_added_in_any_run_and_after_reopening) {
  const local::temporary_directory folder;
  const auto fingerprint = [](std::uint64_t n) { return n * 0x9e3779b97f4a7c15U; };
  for (std::uint64_t added = 0; added < 60; added += 3) {
    program::transfer::ledger own(folder.path() / "keys", "taken", 4);
    own.add(std::vector{fingerprint(added), fingerprint(added + 1), fingerprint(added + 2)});
    for (std::uint64_t n = 0; n < 70; ++n) EXPECT_EQ(own.has(fingerprint(n)), n < added + 3) << n;
  }
}

class importing : public with_transfers {
protected:
  void start(const local::server_options& from, const local::server_options& to) {
    source.emplace(from);
    target.emplace(to);
  }

  words command() const { return import_command(url_of(*source), url_of(*target)); }
  transfer_run run(const words& flags = {}) const { return transfer(command(), flags); }

  /// With entries that are pending though they were trimmed or deleted.
  static void add_worked_stream(client& db, const std::string& key, int entries) {
    batch<> steps;
    for (int n = 1; n <= entries; ++n) steps.add(cmd::call("XADD", key, n, "n", n, "n", "again"));
    steps.add(cmd::call("XGROUP", "CREATE", key, "workers", 0));
    steps.add(cmd::call("XGROUP", "CREATE", key, "late", "$"));
    steps.add(cmd::call("XGROUP", "CREATECONSUMER", key, "late", "idle"));
    steps.add(cmd::call("XREADGROUP", "GROUP", "workers", "ada", "STREAMS", key, ">"));
    steps.add(cmd::call("XCLAIM", key, "workers", "bob", 0, 4, "RETRYCOUNT", 9));
    steps.add(cmd::call("XACK", key, "workers", 5));
    steps.add(cmd::call("XTRIM", key, "MINID", 3));
    if (entries > 6) steps.add(cmd::call("XDEL", key, 6, entries));
    for (const result<reply>& each : db.exec(steps)) each.value();
  }

  static void add_awkward_values(client& db) {
    db.set("", "").value();
    db.set(std::string("{\0\xff}{", 5), std::string("\0\r\n", 3)).value();
    db.call("RPUSH", "}{", "a", "", "a").value();
    db.call("ZADD", "scores", "inf", "a", "-inf", "b", "-0", "c", 0.1, "d", 1e300, "e", 5e-324, "f")
        .value();
    fill(db, "RPUSH", "long list", 1500, {"#"});
    fill(db, "SADD", "long set", 1500, {"#"});
    fill(db, "ZADD", "long ranking", 1500, {"#.5", "#"});
    fill(db, "HSET", "long hash", 1500, {"#", "value"});
    db.call("EXPIRE", "long hash", 86'400).value();
    add_worked_stream(db, "trimmed stream", 6);
    add_worked_stream(db, "stream with holes", 9);
    add_worked_stream(db, "long stream", 1100);
    add_worked_stream(db, "emptied stream", 6);
    db.call("XTRIM", "emptied stream", "MAXLEN", 0).value();
    db.call("XGROUP", "CREATE", "unused stream", "workers", "$", "MKSTREAM").value();
  }

  /// Leaves `a` and `b` copied, and `slow` half way.
  local::finished_process stop_an_import(int signal) {
    source->call({"MSET", "a", "1", "b", "1"});
    client db = connect(url_of(*source));
    fill(db, "RPUSH", "slow", 2000, {std::string(1000, 'x')});
    background_program slow(followed_by(followed_by({"slotwise"}, command()), {"--rate", "16KiB"}));
    EXPECT_TRUE(local::eventually([&] { return target->call({"DBSIZE"}).integer == 3; },
                                  std::chrono::minutes(1)));
    EXPECT_TRUE(contains(run().errors, "another import is using"));
    slow.signal(signal);
    return slow.finish();
  }

  std::optional<local::server> source;
  std::optional<local::server> target;
};

TEST_F(importing, carries_awkward_values_through_every_engine) {
  start(engine_named("redis8"), engine_named("redis7"));
  client first = connect(url_of(*source));
  add_awkward_values(first);
  const local::server valkey(engine_named("valkey"));
  const local::server ours({.engine = our_engine()});
  const words chain{url_of(*source), url_of(valkey) + "?protocol=2", url_of(ours), url_of(*target)};
  for (std::size_t hop = 1; hop < chain.size(); ++hop) {
    ASSERT_TRUE(exited_with(transfer(import_command(chain[hop - 1], chain[hop])), 0));
  }

  EXPECT_TRUE(exited_with(run({"--verify"}), 0));
  client last = connect(url_of(*target));
  // The two spell these scores differently, also in their digests.
  const auto take_scores =
      cmd::call<std::vector<std::pair<std::string, double>>>("ZPOPMIN", "scores", 10);
  EXPECT_EQ(*last.exec(take_scores), *first.exec(take_scores));
  EXPECT_EQ(target->call({"DEBUG", "DIGEST"}).text, source->call({"DEBUG", "DIGEST"}).text);
  for (const char* key : {"trimmed stream", "stream with holes", "long stream", "emptied stream"}) {
    EXPECT_EQ(*last.call("XPENDING", key, "workers"), *first.call("XPENDING", key, "workers"));
    EXPECT_EQ(*last.call("XINFO", "GROUPS", key), *first.call("XINFO", "GROUPS", key)) << key;
    const reply claimed = *last.call("XPENDING", key, "workers", "-", "+", 1, "bob");
    EXPECT_EQ(claimed.elements().at(0).elements().at(3).integer(), 9);
  }
}

TEST_F(importing, keeps_the_expiry_of_fields_and_needs_only_to_read_the_source) {
  start(engine_named("redis8", {"user reader on >hunter2 ~* +@read +@connection"}),
        engine_named("valkey", {"user writer on >hunter3 ~* +@all"}));
  client db = connect(url_of(*source));
  for (const std::string key : {"3", "1500"}) {
    fill(db, "HSET", key, std::stoul(key), {"#", "value"});
    source->call({"HPEXPIREAT", key, "4000000000000", "FIELDS", "1", "2"});
  }
  const transfer_run copied = transfer(import_command("-", "-"), {},
                                       {"SLOTWISE_FROM_URL=reader:hunter2@" + url_of(*source),
                                        "SLOTWISE_TO_URL=writer:hunter3@" + url_of(*target)});
  EXPECT_TRUE(exited_with(copied, 0));
  EXPECT_FALSE(contains(copied.output + copied.errors, "hunter"));
  EXPECT_TRUE(contains(copied.warnings(), "unchecked commands"));
  for (const char* key : {"3", "1500"}) {
    const auto times = target->call({"HPEXPIRETIME", key, "FIELDS", "2", "1", "2"}).elements;
    EXPECT_EQ(times.at(0).integer, -1);
    EXPECT_EQ(times.at(1).integer, 4'000'000'000'000);
  }
}

TEST_F(importing, warns_of_what_the_target_lacks_and_lists_each_key_that_it_cannot_take) {
  start(engine_named("redis8"), engine_named("redis7", {"rename-command XLEN \"\""}));
  source->call({"SET", "plain", "1"});
  source->call({"HSETEX", "fading\x1b[2J", "EX", "1000", "FIELDS", "1", "a", "1"});
  source->call({"XADD", "events", "*", "a", "1"});
  source->call({"VADD", "vectors", "VALUES", "2", "1", "0", "east"});
  source->call({"COPY", "plain", "elsewhere", "DB", "3"});
  source->call({"FUNCTION", "LOAD",
                "#!lua name=billing\nredis.register_function('f', function() return 1 end)"});

  const transfer_run checked = run({"--dry-run"});
  EXPECT_TRUE(exited_with(checked, 1));
  EXPECT_EQ(checked.totals(), json::parse(R"({"done": true, "passed": false})"));
  for (const char* warning : {"command hsetex", "type stream", "type vectorset",
                              "field-expiry hash", "database 3", "function billing"}) {
    EXPECT_TRUE(contains(checked.warnings(), warning));
  }
  EXPECT_EQ(target->call({"DBSIZE"}).integer, 0);

  const auto copied = run_slotwise(command());
  EXPECT_TRUE(exited_with(copied, 1));
  EXPECT_TRUE(contains(copied.output, R"(failed "fading\x1b[2J": some of its fields expire)"));
  EXPECT_TRUE(contains(copied.output, R"(failed "events": the target lacks the type stream)"));
  EXPECT_TRUE(contains(copied.output, R"(failed "vectors": )"));
  EXPECT_TRUE(contains(copied.output, "Keys: 1 copied, 3 failed."));
  EXPECT_EQ(target->call({"DBSIZE"}).integer, 1);
}

TEST_F(importing, overwrites_only_when_asked) {
  start(engine_named("redis7"), engine_named("valkey"));
  source->call({"MSET", "new", "1", "equal", "1", "taken", "1"});
  source->call({"SADD", "set", "1"});
  target->call({"MSET", "equal", "1", "taken", "theirs", "set", "theirs"});

  const transfer_run careful = run();
  EXPECT_TRUE(exited_with(careful, 1));
  EXPECT_EQ(careful.listed(), (listed_keys{{"set", "conflict"}, {"taken", "conflict"}}));
  EXPECT_EQ(careful.totals()["copied"], 1);
  EXPECT_EQ(careful.totals()["done"], true);
  EXPECT_EQ(careful.totals()["passed"], false);
  EXPECT_EQ(target->call({"GET", "taken"}).text, "theirs");
  EXPECT_EQ(target->call({"GET", "set"}).text, "theirs");

  EXPECT_TRUE(exited_with(run({"--replace"}), 0));
  EXPECT_EQ(target->call({"DEBUG", "DIGEST"}).text, source->call({"DEBUG", "DIGEST"}).text);
}

TEST_F(importing, verifies_both_ways_and_repairs_what_differs) {
  start(engine_named("redis7"), engine_named("valkey"));
  source->call({"MSET", "missing", "1", "value", "1", "ttl", "1", "type", "1", "fine", "1"});
  source->call({"RPUSH", "order", "a", "b"});
  source->call({"ZADD", "score", "1", "a"});
  source->call({"XGROUP", "CREATE", "group", "workers", "0", "MKSTREAM"});
  ASSERT_TRUE(exited_with(run(), 0));
  for (const words& change : std::vector<words>{{"DEL", "missing", "type"},
                                                {"MSET", "value", "2", "extra", "1"},
                                                {"EXPIRE", "ttl", "1000"},
                                                {"SADD", "type", "1"},
                                                {"RPOPLPUSH", "order", "order"},
                                                {"ZINCRBY", "score", "1e-15", "a"},
                                                {"XGROUP", "SETID", "group", "workers", "5"}}) {
    target->call(change);
  }
  listed_keys planted;
  for (const char* key : {"missing", "value", "ttl", "type", "order", "score", "group", "extra"}) {
    planted[key] = "different";
  }
  EXPECT_EQ(run({"--verify"}).listed(), planted);

  const transfer_run repaired = run({"--verify", "--repair"});
  EXPECT_TRUE(exited_with(repaired, 1));
  EXPECT_EQ(repaired.totals()["repaired"], 7);
  const transfer_run pruned = run({"--verify", "--repair", "--delete-extra"});
  EXPECT_TRUE(exited_with(pruned, 0));
  EXPECT_EQ(pruned.listed(), (listed_keys{{"extra", "repaired"}}));
  EXPECT_EQ(target->call({"DEBUG", "DIGEST"}).text, source->call({"DEBUG", "DIGEST"}).text);
}

TEST_F(importing, verifies_values_that_a_careless_digest_would_confuse) {
  start(engine_named("redis7"), engine_named("valkey"));
  source->call({"ZADD", "member", "17", "user:00"});
  target->call({"ZADD", "member", "16", "user:10"});
  source->call({"ZADD", "scores", "16", "user:00", "18", "user:10"});
  target->call({"ZADD", "scores", "19", "user:00", "17", "user:10"});
  source->call({"SET", "text", "HYLL-id-00000001"});
  target->call({"SET", "text", "HYLL-id-99999999"});
  source->call({"PFADD", "counted", "a"});
  ASSERT_EQ(run().totals()["conflict"], 3);
  source->call({"PFCOUNT", "counted"});

  EXPECT_EQ(run({"--verify"}).listed(),
            (listed_keys{{"member", "different"}, {"scores", "different"}, {"text", "different"}}));
}

TEST_F(importing, a_repair_sweeps_up_after_an_earlier_one_and_never_empties_the_target) {
  start(engine_named("redis7"), engine_named("valkey"));
  source->call({"SADD", "set", "1"});
  target->call({"ACL", "SETUSER", "default", "-rename", "-unlink"});
  EXPECT_TRUE(exited_with(run({"--verify", "--repair"}), 1));
  EXPECT_EQ(target->call({"KEYS", "slotwise-staging:*"}).elements.size(), 1U);
  target->call({"ACL", "SETUSER", "default", "+@all"});
  EXPECT_TRUE(exited_with(run({"--verify", "--repair"}), 0));

  source->call({"FLUSHALL"});
  const transfer_run refused = run({"--verify", "--repair", "--delete-extra"});
  EXPECT_TRUE(exited_with(refused, 2));
  EXPECT_TRUE(contains(refused.errors, "the source has no keys"));
  EXPECT_EQ(target->call({"DBSIZE"}).integer, 1);
}

TEST_F(importing, lists_the_streams_that_it_cannot_make_the_same) {
  start(engine_named("redis8"), engine_named("valkey"));
  client db = connect(url_of(*source));
  for (const std::string key : {"small", "large"}) {
    add_worked_stream(db, key, key == "small" ? 6 : 1100);
    db.call("XTRIM", key, "MAXLEN", 0).value();
  }
  db.call("XSETID", "small", "2-0").value();
  db.call("XSETID", "large", "1100-0").value();
  db.call("XADD", "large", "2000-0", "a", "b").value();
  db.call("XREADGROUP", "GROUP", "workers", "ada", "STREAMS", "large", ">").value();
  db.call("XTRIM", "large", "MAXLEN", 0).value();
  db.call("XSETID", "large", "1100-0").value();
  listed_keys expected{{"small", "failed"}, {"large", "different"}};
  add_worked_stream(db, "ownerless", 6);
  // Only the newest versions of Redis have XNACK.
  const bool is_ownerless =
      db.call("XNACK", "ownerless", "workers", "FAIL", "IDS", 1, 3).has_value();
  expected["ownerless"] = is_ownerless ? "failed" : "repaired";

  const transfer_run repaired = run({"--verify", "--repair"});
  EXPECT_TRUE(exited_with(repaired, 1));
  EXPECT_EQ(repaired.listed(), expected);
}

TEST_F(importing, carries_a_group_that_has_read_as_many_entries_as_can_be_counted) {
  start({.engine = our_engine()}, engine_named("valkey"));
  client db = connect(url_of(*source));
  ASSERT_TRUE(
      local::eventually([&] { return db.set("ready", "1").has_value(); }, std::chrono::minutes(1)));
  for (const int id : {1, 2}) db.call("XADD", "s", id, "a", "b").value();
  db.call("XGROUP", "CREATE", "s", "g", 1, "ENTRIESREAD", "9223372036854775807").value();
  db.call("XREADGROUP", "GROUP", "g", "ada", "STREAMS", "s", ">").value();
  EXPECT_TRUE(db.call("RESTORE", "copy", 0, db.call("DUMP", "s")->text()).has_value());
  EXPECT_TRUE(exited_with(run(), 0));
}

TEST_F(importing, lists_a_key_that_is_not_on_the_server_that_it_hashes_to) {
  start(engine_named("redis7"), engine_named("valkey"));
  local::server other(engine_named("redis7"));
  const std::string ring = url_of(*source) + ',' + url_of(other) + "?sharding=ketama";
  client db = connect(ring);
  db.set("stray", "1").value();
  db.set("home", "1").value();
  const bool is_on_other = other.call({"DEL", "stray"}).integer == 1;
  source->call({"DEL", "stray"});
  (is_on_other ? *source : other).call({"SET", "stray", "1"});

  const transfer_run copied = transfer(import_command(ring, url_of(*target)));
  EXPECT_TRUE(exited_with(copied, 1));
  EXPECT_EQ(copied.listed(), (listed_keys{{"stray", "failed"}}));
  EXPECT_TRUE(contains(copied.output, "but hashes to"));
  EXPECT_EQ(copied.totals()["copied"], 1);
}

TEST_F(importing, fails_if_the_target_restarts_and_then_starts_over) {
  start(engine_named("redis7"), engine_named("valkey"));
  source->call({"SET", "a", "1"});
  target->call({"CLIENT", "PAUSE", "600000", "WRITE"});
  background_program held(followed_by({"slotwise"}, command()));
  ASSERT_TRUE(local::eventually([&] { return target->info("blocked_clients") != "0"; },
                                std::chrono::minutes(1)));
  target->kill();
  target->restart();
  const auto ended = held.finish();
  EXPECT_TRUE(exited_with(ended, 1));
  EXPECT_TRUE(contains(ended.errors, "may have lost keys"));

  const auto again = run_slotwise(command());
  EXPECT_TRUE(exited_with(again, 0));
  EXPECT_TRUE(contains(again.errors, "restarted or changed since: starting over"));
  EXPECT_EQ(target->call({"GET", "a"}).text, "1");
}

TEST_F(importing, after_a_kill_tells_its_own_keys_from_foreign_ones) {
  start(engine_named("redis7"), engine_named("valkey"));
  stop_an_import(SIGKILL);
  source->call({"SET", "a", "newer"});
  target->call({"SET", "b", "foreign"});

  EXPECT_EQ(run().listed(), (listed_keys{{"b", "conflict"}}));
  EXPECT_EQ(target->call({"GET", "a"}).text, "newer");
  EXPECT_EQ(target->call({"GET", "b"}).text, "foreign");
  EXPECT_EQ(target->call({"LLEN", "slow"}).integer, 2000);
  EXPECT_EQ(target->call({"DBSIZE"}).integer, 3);
}

TEST_F(importing, when_interrupted_leaves_no_half_key_and_a_state_for_these_servers_only) {
  start(engine_named("redis7"), engine_named("valkey"));
  const auto stopped = stop_an_import(SIGINT);
  EXPECT_TRUE(exited_with(stopped, 1));
  EXPECT_TRUE(contains(stopped.errors, "the same command goes on"));
  EXPECT_EQ(target->call({"DBSIZE"}).integer, 2);

  EXPECT_TRUE(contains(transfer(import_command(url_of(*target), url_of(*source))).errors,
                       "between other servers"));
  local::write_file(state_file, R"({"format": "slotwise-import-state", "version": 2})");
  EXPECT_TRUE(contains(run().errors, "another version"));
  local::write_file(state_file, "{");
  EXPECT_TRUE(contains(run().errors, "is damaged"));
}

TEST_F(importing, refuses_to_copy_a_server_onto_itself_under_another_name) {
  source.emplace(engine_named("valkey"));
  const std::string alias = "localhost:" + std::to_string(source->port());
  const transfer_run refused = transfer(import_command(url_of(*source), alias), {"--replace"});
  EXPECT_TRUE(exited_with(refused, 2));
  EXPECT_TRUE(contains(refused.errors, "the same cluster"));
}

}  // namespace
}  // namespace slotwise::test
