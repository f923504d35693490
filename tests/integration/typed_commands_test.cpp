// Every typed command on a real cluster, through both clients and in both protocols.
#include "support/on_cluster.hpp"

#include <algorithm>
#include <tuple>

namespace slotwise::test {
namespace {

using strings = std::vector<std::string>;
using pairs = std::map<std::string, std::string>;
using std::nullopt;

class typed_commands : public on_cluster,
                       public ::testing::WithParamInterface<std::tuple<client_kind, unsigned>> {
protected:
  test_client connect() {
    settings.protocol = std::get<unsigned>(GetParam());
    return test_client::connect(std::get<client_kind>(GetParam()), settings).value();
  }

  static bool expires_in_about_an_hour(test_client& db, std::string_view key) {
    const auto left = db.exec(cmd::ttl(key))->remaining;
    return left > 50min && left < 61min;
  }
};

INSTANTIATE_TEST_SUITE_P(, typed_commands,
                         ::testing::Combine(::testing::Values(client_kind::blocking,
                                                              client_kind::async),
                                            ::testing::Values(2U, 3U)),
                         [](const auto& test) {
                           return ::testing::PrintToString(std::get<0>(test.param)) + "_resp" +
                                  std::to_string(std::get<1>(test.param));
                         });

TEST_P(typed_commands, speak_the_protocol_that_was_asked_for) {
  auto db = connect();
  EXPECT_TRUE(
      mentions(db.call("CLIENT", "INFO")->text(), "resp=" + std::to_string(settings.protocol)));
}

TEST_P(typed_commands, keep_every_byte_of_keys_and_values) {
  auto db = connect();
  std::string bytes;
  for (int i = 0; i < 256; ++i) bytes += static_cast<char>(i);
  const std::string longest_key = "\r\n" + std::string((1 << 20) - 2, 'x');  // On our server.
  for (const std::string& text : {std::string(), bytes, longest_key}) {
    ASSERT_TRUE(succeeded(db.set(text, text)));
    EXPECT_TRUE(gave(db.get(text), text));
    EXPECT_TRUE(primary(cluster().shard_of(text)).call({"GET", text}).text == text);
  }
}

TEST_P(typed_commands, read_and_change_strings) {
  auto db = connect();
  EXPECT_TRUE(gave(db.get("k"), nullopt));
  EXPECT_TRUE(gave(db.exec(cmd::get_set("k", "hello")), nullopt));
  EXPECT_TRUE(gave(db.exec(cmd::append("k", " world")), 11));
  EXPECT_TRUE(gave(db.exec(cmd::set_range("k", 6, "there!")), 12));
  EXPECT_TRUE(gave(db.exec(cmd::get_range("k", 6, -2)), "there"));
  EXPECT_TRUE(gave(db.exec(cmd::strlen("k")), 12));
  EXPECT_TRUE(gave(db.exec(cmd::get_set("k", "new")), "hello there!"));
  EXPECT_TRUE(gave(db.exec(cmd::get_ex("k", 1h)), "new"));
  EXPECT_TRUE(expires_in_about_an_hour(db, "k"));
  EXPECT_TRUE(gave(db.exec(cmd::get_del("k")), "new"));
  EXPECT_TRUE(gave(db.exec(cmd::get_del("k")), nullopt));
}

TEST_P(typed_commands, set_with_conditions_and_expiry) {
  auto db = connect();
  EXPECT_TRUE(gave(db.exec(cmd::set("k", "1", set_options().if_present())), false));
  EXPECT_TRUE(gave(db.exec(cmd::set("k", "2", set_options().if_absent().ttl(1h))), true));
  EXPECT_TRUE(gave(db.exec(cmd::set("k", "3", set_options().if_absent())), false));
  EXPECT_TRUE(gave(db.exec(cmd::set("k", "4", set_options().if_present().keep_ttl())), true));
  EXPECT_TRUE(gave(db.get("k"), "4"));
  EXPECT_TRUE(expires_in_about_an_hour(db, "k"));

  const auto in_an_hour = std::chrono::system_clock::now() + 1h;
  EXPECT_TRUE(gave(db.exec(cmd::set("at", "v", set_options().expire_at(in_an_hour))), true));
  EXPECT_TRUE(expires_in_about_an_hour(db, "at"));
  EXPECT_TRUE(succeeded(db.exec(cmd::set("for", "v", 1h))));
  EXPECT_TRUE(expires_in_about_an_hour(db, "for"));
}

TEST_P(typed_commands, count) {
  auto db = connect();
  EXPECT_TRUE(gave(db.exec(cmd::incr("n")), 1));
  EXPECT_TRUE(gave(db.exec(cmd::incr_by("n", INT64_MAX - 1)), INT64_MAX));
  EXPECT_TRUE(failed(db.exec(cmd::incr("n")), errc::server_error, delivery::rejected));
  EXPECT_TRUE(gave(db.exec(cmd::decr_by("n", INT64_MAX)), 0));
  EXPECT_TRUE(gave(db.exec(cmd::decr("n")), -1));
  EXPECT_TRUE(gave(db.exec(cmd::incr_by_float("n", 0.25)), -0.75));
}

TEST_P(typed_commands, act_on_several_keys_of_one_slot) {
  auto db = connect();
  const strings keys = {"{t}a", "{t}b", "{t}c"};
  EXPECT_TRUE(succeeded(db.exec(cmd::mset(pairs{{"{t}a", "1"}}))));
  EXPECT_TRUE(gave(db.exec(cmd::mset_nx(pairs{{"{t}a", "2"}, {"{t}b", "2"}})), false));
  EXPECT_TRUE(gave(db.exec(cmd::mset_nx(pairs{{"{t}c", "3"}})), true));
  EXPECT_TRUE(gave(db.exec(cmd::mget(keys)), {"1", nullopt, "3"}));
  EXPECT_TRUE(gave(db.exec(cmd::del(keys)), 2));
}

TEST_P(typed_commands, read_and_change_hashes) {
  auto db = connect();
  EXPECT_TRUE(gave(db.exec(cmd::hget_all("h")), pairs{}));
  EXPECT_TRUE(gave(db.exec(cmd::hrand_field("h")), nullopt));
  EXPECT_TRUE(gave(db.exec(cmd::hset("h", "a", "one")), true));
  EXPECT_TRUE(gave(db.exec(cmd::hset("h", "a", "uno")), false));
  EXPECT_TRUE(gave(db.exec(cmd::hrand_field("h")), "a"));
  EXPECT_TRUE(gave(db.exec(cmd::hset("h", pairs{{"b", "2"}, {"c", "3"}})), 2));
  EXPECT_TRUE(gave(db.exec(cmd::hset_nx("h", "b", "no")), false));
  EXPECT_TRUE(gave(db.exec(cmd::hincr_by("h", "b", 5)), 7));
  EXPECT_TRUE(gave(db.exec(cmd::hincr_by_float("h", "c", 0.5)), 3.5));
  EXPECT_TRUE(gave(db.exec(cmd::hget("h", "a")), "uno"));
  EXPECT_TRUE(gave(db.exec(cmd::hget("h", "z")), nullopt));
  EXPECT_TRUE(gave(db.exec(cmd::hmget("h", strings{"z", "b"})), {nullopt, "7"}));
  EXPECT_TRUE(gave(db.exec(cmd::hget_all("h")), {{"a", "uno"}, {"b", "7"}, {"c", "3.5"}}));
  EXPECT_TRUE(gave(db.exec(cmd::hkeys("h")), {"a", "b", "c"}));
  EXPECT_TRUE(gave(db.exec(cmd::hvals("h")), {"uno", "7", "3.5"}));
  EXPECT_TRUE(gave(db.exec(cmd::hlen("h")), 3));
  EXPECT_TRUE(gave(db.exec(cmd::hstrlen("h", "a")), 3));
  EXPECT_TRUE(gave(db.exec(cmd::hexists("h", "a")), true));
  EXPECT_TRUE(gave(db.exec(cmd::hdel("h", "a")), true));
  EXPECT_TRUE(gave(db.exec(cmd::hexists("h", "a")), false));
  EXPECT_TRUE(gave(db.exec(cmd::hdel("h", strings{"a", "b", "c"})), 2));
}

TEST_P(typed_commands, manage_expiry) {
  auto db = connect();
  EXPECT_TRUE(gave(db.exec(cmd::ttl("k")), {.exists = false}));
  EXPECT_TRUE(gave(db.exec(cmd::expire("k", 1h)), false));
  db.set("k", "v");
  EXPECT_TRUE(gave(db.exec(cmd::expire("k", 1h)), true));
  EXPECT_TRUE(expires_in_about_an_hour(db, "k"));
  EXPECT_TRUE(gave(db.exec(cmd::persist("k")), true));
  EXPECT_TRUE(gave(db.exec(cmd::ttl("k")), {.exists = true}));
  EXPECT_TRUE(gave(db.exec(cmd::expire_at("k", std::chrono::system_clock::now() + 1h)), true));
  EXPECT_TRUE(expires_in_about_an_hour(db, "k"));
}

TEST_P(typed_commands, copy_rename_and_remove_keys) {
  auto db = connect();
  db.set("{t}a", "v");
  EXPECT_TRUE(gave(db.exec(cmd::type("{t}a")), "string"));
  EXPECT_TRUE(gave(db.exec(cmd::touch("{t}a")), true));
  EXPECT_TRUE(gave(db.exec(cmd::copy("{t}a", "{t}b")), true));
  EXPECT_TRUE(gave(db.exec(cmd::rename_nx("{t}a", "{t}b")), false));
  EXPECT_TRUE(succeeded(db.exec(cmd::rename("{t}a", "{t}c"))));
  EXPECT_TRUE(gave(db.exec(cmd::exists("{t}a")), false));
  EXPECT_TRUE(gave(db.exec(cmd::unlink("{t}b")), true));
  EXPECT_TRUE(gave(db.exec(cmd::del("{t}b")), false));
  EXPECT_TRUE(gave(db.exec(cmd::del("{t}c")), true));
}

TEST_P(typed_commands, dump_and_restore_keys) {
  SLOTWISE_SKIP_ON_OUR_SERVER("DUMP");
  auto db = connect();
  EXPECT_TRUE(gave(db.exec(cmd::dump("a")), nullopt));
  db.set("a", "v");
  EXPECT_TRUE(succeeded(db.exec(cmd::restore("d", db.exec(cmd::dump("a"))->value(), 1h))));
  EXPECT_TRUE(gave(db.get("d"), "v"));
  EXPECT_TRUE(expires_in_about_an_hour(db, "d"));
}

TEST_P(typed_commands, give_the_same_values_for_replies_whose_type_depends_on_the_protocol) {
  SLOTWISE_SKIP_ON_OUR_SERVER("sorted sets");
  auto db = connect();
  ASSERT_TRUE(succeeded(db.call("ZADD", "z", 1.5, "m")));
  ASSERT_TRUE(succeeded(db.call("SADD", "s", "m")));
  EXPECT_TRUE(gave(db.exec(cmd::call<double>("ZSCORE", "z", "m")), 1.5));
  EXPECT_TRUE(gave(db.exec(cmd::call<strings>("SMEMBERS", "s")), strings{"m"}));
  EXPECT_EQ(db.call("CONFIG", "GET", "appendonly")->find("appendonly")->text(), "no");
  EXPECT_TRUE(db.call("LPOP", "missing", 2)->is_null());
}

TEST_P(typed_commands, report_a_key_of_the_wrong_type_in_the_servers_words) {
  auto db = connect();
  db.set("k", "v");
  const auto outcome = db.exec(cmd::hget("k", "f"));
  ASSERT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
  EXPECT_TRUE(outcome.error().cause().starts_with("WRONGTYPE "));
  EXPECT_EQ(outcome.error().node(), primary(cluster().shard_of("k")).address().to_string());
}

TEST_P(typed_commands, report_a_reply_of_the_wrong_type_as_executed) {
  auto db = connect();
  const auto outcome = db.exec(cmd::incr("k").as<strings>());
  EXPECT_TRUE(failed(outcome, errc::unexpected_reply, delivery::executed));
  EXPECT_TRUE(mentions(outcome, "an integer"));
  EXPECT_TRUE(mentions(outcome, primary(cluster().shard_of("k")).address().to_string()));
  EXPECT_TRUE(gave(db.get("k"), "1"));
}

}  // namespace
}  // namespace slotwise::test
