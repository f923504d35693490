// Scripts by hash, and functions.
#include <slotwise/script.hpp>
#include <slotwise/transaction.hpp>

#include "integration/on_changing_cluster.hpp"

namespace slotwise::test {
namespace {

class scripts : public both_clients<on_changing_cluster> {
protected:
  auto add(const std::string& key, int amount) const {
    return cmd::eval<std::int64_t>(adder, key, amount);
  }
  void forget_scripts() const {
    for (local::server* node : cluster().nodes()) node->call({"SCRIPT", "FLUSH"});
  }

  const script adder{"return redis.call('INCRBY', KEYS[1], ARGV[1])"};
  const script reader{"return redis.call('GET', KEYS[1])"};
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(scripts);

TEST_P(scripts, travel_once_and_keep_their_place_among_other_commands) {
  forget_scripts();
  auto db = connect(settings);
  const std::string key = key_in(0);
  batch<std::int64_t> mixed;
  mixed.add(add(key, 10)).add(cmd::incr(key)).add(add(key, 100));
  const auto counts = db.exec(mixed);
  EXPECT_TRUE(gave(counts[0], 10));
  EXPECT_TRUE(gave(counts[1], 11));
  EXPECT_TRUE(gave(counts[2], 111));
  EXPECT_EQ(calls_of(primary(0), "eval"), 1);
  EXPECT_EQ(calls_of(primary(0), "evalsha"), 1);
}

TEST_P(scripts, that_write_and_return_what_looks_like_a_refusal_run_once) {
  auto db = connect(settings);
  const script refuser("redis.call('INCR', KEYS[1]) return redis.error_reply(ARGV[1])");
  for (const std::string code : {"BUSY", "TRYAGAIN", "LOADING", "READONLY", "NOAUTH"}) {
    const auto outcome = db.exec(cmd::eval<reply>(refuser, code, code + " says the script"));
    EXPECT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
    EXPECT_TRUE(gave(db.get(code), "1"));
  }
}

TEST_P(scripts, are_sent_again_when_the_server_has_forgotten_them) {
  settings.retry_budget = 0;
  settings.retry_reserve = 0;
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(gave(db.exec(add(key, 1)), 1));
  forget_scripts();
  EXPECT_TRUE(gave(db.exec(add(key, 1)), 2));
  forget_scripts();
  EXPECT_TRUE(gave(db.exec(add(key, 1).on(primary(0).address())), 3));
  forget_scripts();
  EXPECT_TRUE(gave(std::get<1>(db.exec(cmd::transaction(cmd::incr(key), add(key, 1))).value()), 5));
  forget_scripts();
  EXPECT_TRUE(mentions(db.call("EVALSHA", adder.hash(), 1, key, 1), "NOSCRIPT"));
}

TEST_P(scripts, follow_a_resharding_and_a_failover) {
  forget_scripts();
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(gave(db.exec(add(key, 1)), 1));
  move_slot_of(key, 2);
  EXPECT_TRUE(gave(db.exec(add(key, 1)), 2));
  fail_over(2);
  EXPECT_TRUE(gave(db.exec(add(key, 1)), 3));
}

TEST_P(scripts, take_any_number_of_keys_in_one_slot) {
  auto db = connect(settings);
  const script counter("return #KEYS * 10 + #ARGV");
  const std::vector<std::string> keys{"{t}a", "{t}b", "{t}c"};
  EXPECT_TRUE(gave(db.exec(cmd::eval<std::int64_t>(counter, no_keys)), 0));
  EXPECT_TRUE(gave(db.exec(cmd::eval<std::int64_t>(counter, {"{t}a", "{t}b"}, 1.5)), 21));
  EXPECT_TRUE(gave(db.exec(cmd::eval<std::int64_t>(counter, keys, keys, "more")), 34));
  EXPECT_TRUE(
      failed(db.exec(cmd::eval(counter, {"a", "b"})), errc::cross_slot, delivery::not_sent));
}

TEST_P(scripts, that_do_not_compile_say_so_every_time) {
  auto db = connect(settings);
  const script broken("retrun 1");
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(mentions(db.exec(cmd::eval(broken, "k")), "compiling"));
}

TEST_P(scripts, that_only_read_follow_the_read_policy) {
  settings.read = read_policy::replica;
  auto db = connect(settings);
  const std::string key = key_in(0);
  ASSERT_TRUE(gave(db.exec(add(key, 7)), 7));
  await_replica(0);
  for (int i = 0; i < 2; ++i)
    EXPECT_TRUE(gave(db.exec(cmd::eval_ro<std::string>(reader, key)), "7"));
  EXPECT_EQ(calls_of(replica(0), "eval_ro"), 1);
  EXPECT_EQ(calls_of(replica(0), "evalsha_ro"), 1);
  EXPECT_EQ(calls_of(primary(0), "eval_ro"), 0);
}

TEST_P(scripts, are_loaded_and_flushed_on_replicas_too) {
  auto db = connect(settings);
  const auto holders = [&] {
    std::int64_t count = 0;
    for (local::server* node : cluster().nodes())
      count += node->call({"SCRIPT", "EXISTS", reader.hash()})[0].integer;
    return count;
  };
  EXPECT_TRUE(gave(db.exec(cmd::script_load(reader)), reader.hash()));
  EXPECT_EQ(holders(), 6);
  EXPECT_TRUE(succeeded(db.exec(cmd::script_flush())));
  EXPECT_EQ(holders(), 0);
}

TEST_P(scripts, as_functions_are_loaded_on_every_shard_and_read_from_replicas) {
  SLOTWISE_SKIP_ON_OUR_SERVER("functions");
  settings.read = read_policy::replica;
  auto db = connect(settings);
  const std::string library = R"(#!lua name=counting
    redis.register_function('bump', function(keys, args) return redis.call('INCRBY', keys[1], args[1]) end)
    redis.register_function{function_name='peek', flags={'no-writes'},
                            callback=function(keys) return redis.call('GET', keys[1]) end})";
  for (int i = 0; i < 2; ++i) ASSERT_TRUE(gave(db.exec(cmd::function_load(library)), "counting"));
  for (const std::size_t shard : {0, 1, 2}) {
    EXPECT_TRUE(gave(db.exec(cmd::fcall<std::int64_t>("bump", key_in(shard), 5)), 5));
    await_replica(shard);
    EXPECT_TRUE(gave(db.exec(cmd::fcall_ro<std::string>("peek", key_in(shard))), "5"));
    EXPECT_EQ(calls_of(replica(shard), "fcall_ro"), 1);
  }
  EXPECT_TRUE(succeeded(db.exec(cmd::function_delete("counting"))));
  EXPECT_TRUE(mentions(db.exec(cmd::fcall("bump", "k", 1)), "not found"));
}

}  // namespace
}  // namespace slotwise::test
