// What holds for all typed commands, through both clients and in both protocols.
#include "support/on_cluster.hpp"

#include <tuple>

namespace slotwise::test {
namespace {

using strings = std::vector<std::string>;

class typed_commands : public on_cluster,
                       public ::testing::WithParamInterface<std::tuple<client_kind, unsigned>> {
protected:
  test_client connect() {
    settings.protocol = std::get<unsigned>(GetParam());
    return test_client::connect(std::get<client_kind>(GetParam()), settings).value();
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

TEST_P(typed_commands, give_the_same_values_for_replies_whose_type_depends_on_the_protocol) {
  auto db = connect();
  ASSERT_TRUE(succeeded(db.call("ZADD", "z", 1.5, "m")));
  ASSERT_TRUE(succeeded(db.call("SADD", "s", "m")));
  EXPECT_TRUE(gave(db.exec(cmd::call<double>("ZSCORE", "z", "m")), 1.5));
  EXPECT_TRUE(gave(db.exec(cmd::call<strings>("SMEMBERS", "s")), strings{"m"}));
  EXPECT_EQ(db.call("CONFIG", "GET", "cluster-enabled")->find("cluster-enabled")->text(), "yes");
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
