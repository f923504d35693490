// Commands that the client's table does not have. To a client, a built-in command under another
// name is just like a module's, and the server describes it as fully.
#include "support/on_cluster.hpp"

#include <optional>

namespace slotwise::test {
namespace {

using unlisted_commands = both_clients<on_cluster>;
SLOTWISE_RUN_ON_BOTH_CLIENTS(unlisted_commands);

TEST_P(unlisted_commands, go_where_a_given_key_says) {
  auto db = connect(settings);
  const auto outcome = db.exec(cmd::call("NO.SUCH", key_in(0)).route_by(key_in(2)));
  ASSERT_TRUE(failed(outcome, errc::server_error, delivery::rejected));
  EXPECT_EQ(outcome.error().node(), primary(2).address().to_string());
  EXPECT_EQ(db.exec(cmd::call("CLUSTER", "MYID").route_by(key_in(1)))->text(), primary(1).id());

  EXPECT_TRUE(succeeded(db.exec(cmd::set(key_in(0), "v").route_by(key_in(1)))));
  EXPECT_EQ(db.stats().moved, 0U) << "a command's own key counts for more";
}

TEST_P(unlisted_commands, are_asked_about_once_each_and_only_so_many) {
  auto db = connect(settings);
  for (const char* name : {"no.such", "NO.SUCH", "No.Such"}) EXPECT_FALSE(db.call(name, "k"));
  EXPECT_FALSE(db.call(std::string(100, 'x'), "k"));
  EXPECT_EQ(cluster_calls_of("command|info"), 1);

  batch<reply> typos;
  for (const std::string& name : numbered_keys(600)) typos.add(cmd::call(name, "k"));
  EXPECT_TRUE(mentions(db.exec(typos).back(), "unknown command"));
  EXPECT_EQ(cluster_calls_of("command|info"), 512);
}

class module_commands : public needs_engine, public ::testing::WithParamInterface<client_kind> {
protected:
  void SetUp() override {
    needs_engine::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    SLOTWISE_SKIP_ON_OUR_SERVER("rename-command");
    if (renamed) return;
    local::cluster_options shape{.node = {.engine = test_engine()}, .replicas = 1};
    shape.node_timeout = 5min;
    for (const std::string name : {"zunion", "object", "xread", "strlen", "blpop", "echo"}) {
      shape.node.config.push_back("rename-command " + name + " vendor." + name);
    }
    renamed.emplace(shape);
  }
  static void TearDownTestSuite() { renamed.reset(); }

  // Each protocol gets one of the clients.
  static test_client connect() {
    options settings = patient_options(renamed->url());
    settings.protocol = GetParam() == client_kind::blocking ? 2 : 3;
    return test_client::connect(GetParam(), settings).value();
  }

  static inline std::optional<local::cluster> renamed;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(module_commands);

TEST_P(module_commands, go_straight_to_their_keys_after_the_first_call) {
  auto db = connect();
  const auto ask_about = [&](const std::string& key) {
    EXPECT_TRUE(succeeded(db.call("VENDOR.ZUNION", 2, key, key)));
    EXPECT_TRUE(succeeded(db.call("VENDOR.OBJECT", "encoding", key)));
    EXPECT_TRUE(succeeded(db.call("VENDOR.XREAD", "COUNT", 1, "STREAMS", key, 0)));
  };
  ask_about("first");
  const auto guessed_wrong = db.stats().moved;
  for (const std::string& key : numbered_keys(20)) ask_about(key);
  EXPECT_EQ(db.stats().moved, guessed_wrong);

  EXPECT_TRUE(failed(db.call("VENDOR.ZUNION", 2, "a", "b"), errc::cross_slot, delivery::not_sent));
  for (const char* text : {"guessed", "keyless"})
    EXPECT_EQ(db.call("VENDOR.ECHO", text)->text(), text);
}

TEST_P(module_commands, follow_the_read_policy_if_they_only_read) {
  auto db = connect();
  local::server& replica = *renamed->copies(renamed->shard_of("k")).at(1);
  const std::int64_t before = calls_of(replica, "strlen");
  const auto length = cmd::call("VENDOR.STRLEN", "k").read(read_policy::replica);
  ASSERT_TRUE(succeeded(db.exec(length)));
  EXPECT_EQ(calls_of(replica, "strlen"), before) << "at first it may be a write";
  EXPECT_TRUE(eventually([&] { return db.exec(length) && calls_of(replica, "strlen") > before; }));
}

TEST_P(module_commands, get_a_connection_of_their_own_if_they_block) {
  auto db = connect();
  ASSERT_TRUE(succeeded(db.call("VENDOR.BLPOP", "jobs", 0.01)));
  auto waiting = db.start(cmd::call("VENDOR.BLPOP", "jobs", 0));
  ASSERT_TRUE(succeeded(db.exec(cmd::rpush("jobs", "job"))));
  EXPECT_EQ(waiting.get()->elements().at(1).text(), "job");

  auto limited = db.start(cmd::call("VENDOR.BLPOP", "jobs", 0).timeout(50ms));
  EXPECT_TRUE(failed(limited.get(), errc::timeout));
}

}  // namespace
}  // namespace slotwise::test
