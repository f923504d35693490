// What the differential test cannot show of streams: waiting readers, and ids from the clock.
#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

class streams : public ::testing::Test {
protected:
  // Returns once the command is blocked.
  raw_client waiting_in(const command_words& command) {
    const std::size_t before = node.number("blocked_clients");
    raw_client waiter = node.connect();
    waiter.send(command);
    EXPECT_TRUE(local::eventually([&] { return node.number("blocked_clients") > before; }));
    return waiter;
  }

  // Of the first stream in a reply to XREAD.
  static std::string ids_in(const raw_reply& reply) {
    std::string ids;
    for (const raw_reply& entry : reply[0][1].elements) ids += entry[0].text + ' ';
    return ids;
  }

  test_node node{{.flags = {"--client-memory", "8MiB"}}};
  raw_client client = node.connect();
};

TEST_F(streams, every_waiting_reader_gets_what_came_after_it_began_to_wait) {
  client.call({"xadd", "s", "1", "a", "b"});
  raw_client far = waiting_in({"xread", "block", "0", "streams", "s", "5"});
  raw_client first = waiting_in({"xread", "block", "0", "streams", "s", "$"});
  raw_client second = waiting_in({"xread", "block", "0", "streams", "{s}none", "s", "$", "$"});
  client.pipeline(
      {{"multi"}, {"xadd", "s", "2", "a", "b"}, {"xadd", "s", "3", "a", "b"}, {"exec"}});
  EXPECT_EQ(ids_in(first.read_parsed()), "2-0 3-0 ");
  EXPECT_EQ(ids_in(second.read_parsed()), "2-0 3-0 ");

  client.pipeline({{"set", "s", "text"}, {"del", "s"}, {"xadd", "s", "6", "a", "b"}});
  EXPECT_EQ(ids_in(far.read_parsed()), "6-0 ");
  EXPECT_EQ(client.call({"xread", "block", "1", "streams", "s", "$"}), "*-1\r\n");
}

TEST_F(streams, an_entry_goes_to_one_waiting_consumer_and_the_other_learns_that_the_group_is_gone) {
  client.call({"xgroup", "create", "s", "g", "$", "mkstream"});
  std::vector<raw_client> consumers;
  for (const char* name : {"ann", "bob"}) {
    consumers.push_back(
        waiting_in({"xreadgroup", "group", "g", name, "block", "0", "streams", "s", ">"}));
  }
  EXPECT_EQ(client.call_parsed({"xinfo", "consumers", "s", "g"}).elements.size(), 2U);
  client.call({"xadd", "s", "1", "a", "b"});
  EXPECT_EQ(ids_in(consumers[0].read_parsed()), "1-0 ");
  EXPECT_EQ(client.call_parsed({"xpending", "s", "g"})[3][0][0].text, "ann");
  client.call({"xgroup", "destroy", "s", "g"});
  EXPECT_TRUE(has(consumers[1].read(), "-NOGROUP"));
}

TEST_F(streams, ids_follow_the_clock_and_never_go_back) {
  const auto seconds = [&] { return std::stoull(client.call_parsed({"time"})[0].text); };
  const auto before = seconds();
  const auto chosen = std::stoull(client.call_parsed({"xadd", "s", "*", "a", "b"}).text) / 1000;
  EXPECT_GE(chosen + 60, before);
  EXPECT_LE(chosen, seconds() + 60);
  client.call({"xsetid", "s", "99999999999999-18446744073709551615"});
  EXPECT_EQ(client.call({"xadd", "s", "*", "a", "b"}), bulk("100000000000000-0"));
  EXPECT_EQ(client.call({"xadd", "s", "*", "a", "b"}), bulk("100000000000000-1"));
}

TEST_F(streams, a_reply_that_is_too_large_delivers_nothing) {
  for (int count = 0; count < 9; ++count) client.call({"xadd", "s", "1-*", "a", value_of(0, mib)});
  client.call({"xgroup", "create", "s", "g", "0"});
  const std::string before = client.call({"xinfo", "groups", "s"});
  EXPECT_TRUE(has(client.call({"xreadgroup", "group", "g", "ann", "streams", "s", ">"}),
                  "ask for less at a time"));
  EXPECT_EQ(client.call({"xinfo", "groups", "s"}), before);

  // Nor does naming the key again deliver more.
  const raw_reply once = client.call_parsed(
      {"xreadgroup", "group", "g", "ann", "count", "1", "streams", "s", "s", ">", ">"});
  EXPECT_EQ(once.elements.size(), 1U);
  EXPECT_EQ(ids_in(once), "1-0 ");
}

}  // namespace
}  // namespace slotwise::test
