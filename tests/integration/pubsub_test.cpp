// Subscribers on real servers: what they hear, and what they are told when they cannot.
#include "integration/on_pushing_cluster.hpp"
#include "integration/test_subscriber.hpp"

#include <slotwise/async_subscriber.hpp>

#include <asio/bind_cancellation_slot.hpp>
#include <asio/co_spawn.hpp>
#include <asio/detached.hpp>
#include <asio/io_context.hpp>
#include <asio/use_awaitable.hpp>

#include <future>
#include <set>

namespace slotwise::test {
namespace {

/// A message's payload, or what kind of notice or error it is.
std::string told(const result<message>& next) {
  if (!next) return "error: " + std::string(to_string(next.error().kind()));
  if (next->kind == message_kind::interrupted) return "gap in " + next->topic.name();
  return next->is_gap() ? std::to_string(next->dropped) + " dropped" : next->payload;
}

std::int64_t subscribers_at(local::server& node, const topic& which) {
  const bool sharded = which.kind() == topic_kind::sharded;
  return node.call({"PUBSUB", sharded ? "SHARDNUMSUB" : "NUMSUB", which.name()})[1].integer;
}

// For a channel. What an earlier test published may still be on its way between the nodes.
std::string fresh_name() {
  static int made = 0;
  return "channel-" + std::to_string(++made);
}

class pubsub : public both_clients<on_pushing_cluster> {
protected:
  local::server* node_hearing(const topic& which) const {
    for (local::server* node : cluster().nodes()) {
      if (node->awake() && subscribers_at(*node, which) > 0) return node;
    }
    return nullptr;
  }

  // A change may interrupt a topic more than once, so this publishes until it gets through.
  void expect_gap_and_then_messages(test_subscriber& listener, const topic& which) const {
    ASSERT_EQ(told(listener.receive()), "gap in " + which.name());
    const bool sharded = which.kind() == topic_kind::sharded;
    EXPECT_TRUE(eventually([&] {
      owner_of(which.name()).call({sharded ? "SPUBLISH" : "PUBLISH", which.name(), "after"});
      const auto next = listener.try_receive();
      return next && next->payload == "after";
    }));
  }

  const topic news = topic::channel(fresh_name());
  const topic orders = topic::sharded("orders");
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(pubsub);

TEST_P(pubsub, every_kind_of_topic_is_heard_in_both_protocols) {
  for (const unsigned protocol : {2U, 3U}) {
    const std::string log = fresh_name();
    const std::string binary = std::string("a\0\r\nb", 5) + log;
    settings.protocol = protocol;
    auto db = connect(settings);
    test_subscriber listener(db);
    ASSERT_TRUE(succeeded(
        listener.subscribe({topic::channel(binary), topic::pattern(log + ".*"), orders, orders})));

    ASSERT_TRUE(succeeded(db.exec(cmd::publish(binary, binary))));
    const message classic = listener.receive().value();
    EXPECT_TRUE(classic.topic == topic::channel(binary) && !classic.is_gap());
    EXPECT_EQ(classic.channel + classic.payload, binary + binary);

    ASSERT_TRUE(succeeded(db.exec(cmd::publish(log + ".disk", ""))));
    const message matched = listener.receive().value();
    EXPECT_TRUE(matched.topic == topic::pattern(log + ".*"));
    EXPECT_EQ(matched.channel + '=' + matched.payload, log + ".disk=");

    EXPECT_TRUE(succeeded(db.exec(cmd::spublish("orders", "1"))));
    EXPECT_TRUE(succeeded(db.exec(cmd::spublish("orders", "2"))));
    EXPECT_EQ(told(listener.receive()), "1");
    EXPECT_EQ(told(listener.receive()), "2") << "a topic that is named twice is heard once";
    EXPECT_EQ(db.stats().pubsub.messages, 4U);
    EXPECT_EQ(db.stats().pubsub.topics, 3U);
  }
}

TEST_P(pubsub, subscribers_share_a_topic_until_the_last_one_leaves) {
  for (const unsigned protocol : {2U, 3U}) {
    settings.protocol = protocol;
    auto db = connect(settings);
    test_subscriber first(db);
    test_subscriber second(db);
    ASSERT_TRUE(succeeded(first.subscribe({orders, news})));
    ASSERT_TRUE(succeeded(second.subscribe({orders})));
    owner_of("orders").call({"SPUBLISH", "orders", "both"});
    EXPECT_EQ(told(first.receive()) + told(second.receive()), "bothboth");
    EXPECT_EQ(db.stats().pubsub.messages, 1U);

    ASSERT_TRUE(succeeded(first.unsubscribe({orders, news})));
    owner_of("orders").call({"SPUBLISH", "orders", "one"});
    EXPECT_EQ(told(second.receive()), "one");
    EXPECT_FALSE(first.try_receive());

    second.close();
    EXPECT_EQ(told(second.receive()), "error: closed");
    EXPECT_TRUE(eventually([&] { return !node_hearing(orders) && !node_hearing(news); }));
    ASSERT_TRUE(succeeded(first.subscribe({orders})));
    owner_of("orders").call({"SPUBLISH", "orders", "again"});
    EXPECT_EQ(told(first.receive()), "again");
  }
}

TEST_P(pubsub, a_sharded_channel_follows_its_slot_and_tells_of_the_gap) {
  settings.protocol = GetParam() == client_kind::blocking ? 2 : 3;
  auto db = connect(settings);
  test_subscriber listener(db);
  ASSERT_TRUE(succeeded(listener.subscribe({orders})));
  move_on("orders");
  expect_gap_and_then_messages(listener, orders);
  EXPECT_TRUE(eventually([&] { return node_hearing(orders) == &owner_of("orders"); }));
  EXPECT_GE(db.stats().pubsub.interruptions, 1U);
}

TEST_P(pubsub, a_sharded_channel_follows_a_failover) {
  settings.refresh_every = 200ms;  // The old primary, now a replica, may never say a word.
  auto db = connect(settings);
  test_subscriber listener(db);
  ASSERT_TRUE(succeeded(listener.subscribe({orders})));
  fail_over(cluster().shard_of("orders"));
  expect_gap_and_then_messages(listener, orders);
  EXPECT_TRUE(eventually([&] { return node_hearing(orders) == &owner_of("orders"); }));
}

TEST_P(pubsub, topics_outlive_the_node_that_they_were_heard_at) {
  auto db = connect(settings);
  test_subscriber classic(db);
  test_subscriber sharded(db);
  ASSERT_TRUE(succeeded(classic.subscribe({news})));
  local::server& victim = *node_hearing(news);
  std::string name = "c";
  while (&owner_of(name) != &victim) name += 'c';
  ASSERT_TRUE(succeeded(sharded.subscribe({topic::sharded(name)})));

  kill_and_replace(victim);
  expect_gap_and_then_messages(classic, news);
  expect_gap_and_then_messages(sharded, topic::sharded(name));
  EXPECT_TRUE(eventually([&] { return db.stats().pubsub.topics_interrupted == 0; }));
}

TEST_P(pubsub, a_full_queue_follows_its_policy_and_holds_up_nobody) {
  auto db = connect(settings);
  const auto with = [](overflow_policy policy) {
    return subscriber_options{.max_messages = 2, .overflow = policy};
  };
  test_subscriber oldest(db, with(overflow_policy::drop_oldest));
  test_subscriber newest(db, with(overflow_policy::drop_newest));
  test_subscriber closing(db, with(overflow_policy::close));
  test_subscriber roomy(db);
  for (auto* each : {&oldest, &newest, &closing, &roomy}) {
    ASSERT_TRUE(succeeded(each->subscribe({orders})));
  }
  for (const char* payload : {"1", "2", "3", "4", "5"}) {
    owner_of("orders").call({"SPUBLISH", "orders", payload});
    ASSERT_EQ(told(roomy.receive()), payload);
  }

  const auto three_from = [](test_subscriber& listener) {
    std::string all = told(listener.receive());
    for (int i = 0; i < 2; ++i) all += ", " + told(listener.receive());
    return all;
  };
  EXPECT_EQ(three_from(oldest), "3 dropped, 4, 5");
  EXPECT_EQ(three_from(newest), "1, 2, 3 dropped");
  EXPECT_EQ(three_from(closing), "1, 2, error: overloaded");
  EXPECT_EQ(db.stats().pubsub.dropped, 7U);
}

TEST_P(pubsub, its_connection_comes_from_the_budget_of_its_node) {
  settings.blocking_connections = 1;
  auto db = connect(settings);
  test_subscriber listener(db);
  auto popping = db.start(cmd::call("BLPOP", "{orders}list", 0));
  ASSERT_TRUE(eventually([&] { return owner_of("orders").info("blocked_clients") == "1"; }));
  EXPECT_TRUE(mentions(listener.subscribe({orders}), "blocking_connections"));

  owner_of("orders").call({"RPUSH", "{orders}list", "x"});
  ASSERT_TRUE(succeeded(popping.get()));
  EXPECT_TRUE(succeeded(listener.subscribe({orders, topic::sharded("{orders}more")})));
  EXPECT_TRUE(failed(db.call("BLPOP", "{orders}list", 0), errc::overloaded));
  EXPECT_TRUE(succeeded(db.get("orders")));
}

TEST_P(pubsub, closing_the_client_ends_a_wait) {
  auto db = connect(settings);
  test_subscriber listener(db);
  ASSERT_TRUE(succeeded(listener.subscribe({news})));
  auto waiting = std::async(std::launch::async, [&] { return told(listener.receive()); });
  db.close();
  EXPECT_EQ(waiting.get(), "error: closed");
  EXPECT_TRUE(failed(listener.subscribe({news}), errc::closed));
}

class lone_pubsub : public on_server {};

TEST_F(lone_pubsub, a_refused_topic_is_an_error_and_the_others_stand) {
  SLOTWISE_SKIP_ON_OUR_SERVER("ACL users");
  server().call({"ACL", "SETUSER", "reader", "on", ">secret", "+@all", "resetchannels", "&open"});
  settings.auth.emplace("reader", "secret");
  settings.name = "reader";
  auto db = client::connect(settings).value();
  subscriber listener(db);
  EXPECT_TRUE(
      mentions(listener.subscribe({topic::channel("closed"), topic::channel("open")}), "NOPERM"));
  EXPECT_EQ(told(listener.receive(0ms)), "error: timeout");
  EXPECT_TRUE(mentions(db.call("SUBSCRIBE", "open"), "slotwise::subscriber"));

  server().call({"CLIENT", "KILL", "TYPE", "pubsub"});
  EXPECT_EQ(told(listener.receive(30s)), "gap in open");
  EXPECT_TRUE(mentions(server().call({"CLIENT", "LIST", "TYPE", "pubsub"}).text, "name=reader"));
  EXPECT_TRUE(gave(db.exec(cmd::publish("open", "hello")), 1));
  EXPECT_EQ(told(listener.receive(30s)), "hello");
}

TEST_F(lone_pubsub, a_blocking_subscriber_may_outlive_its_client) {
  std::optional<client> db = client::connect(settings).value();
  subscriber listener(*db);
  ASSERT_TRUE(succeeded(listener.subscribe(topic::channel("news"))));
  db.reset();
  EXPECT_EQ(told(listener.receive()), "error: closed");
  EXPECT_TRUE(failed(listener.subscribe(topic::channel("news")), errc::closed));
}

asio::awaitable<void> hear_a_flood(async_client& db, int size, int& in_order) {
  async_subscriber listener(db, {.max_messages = 1, .overflow = overflow_policy::close});
  (co_await listener.async_subscribe(topic::channel("flood"), asio::use_awaitable)).value();
  batch<std::int64_t> flood;
  for (int i = 0; i < size; ++i) flood.add(cmd::publish("flood", std::to_string(i)));
  db.async_exec(std::move(flood), [](const auto& /*counts*/) {});
  while (in_order < size) {
    if (told(co_await listener.async_receive(asio::use_awaitable)) != std::to_string(in_order)) {
      break;
    }
    ++in_order;
  }
  co_await db.async_close(asio::use_awaitable);
}

TEST_F(lone_pubsub, a_coroutine_on_the_loop_keeps_up_with_a_flood_without_a_queue) {
  asio::io_context io;
  async_client db(io.get_executor(), settings);
  int in_order = 0;
  asio::co_spawn(io, hear_a_flood(db, 5000, in_order), asio::detached);
  io.run();
  EXPECT_EQ(in_order, 5000);
}

TEST_F(lone_pubsub, waits_can_be_cancelled_and_are_dropped_with_their_context) {
  const auto held = std::make_shared<int>();
  std::multiset<std::string> endings;
  {
    asio::io_context io;
    async_client db(io.get_executor(), settings);
    async_subscriber listener(db);
    asio::cancellation_signal stop_receiving;
    asio::cancellation_signal stop_subscribing;
    const auto note = [&](const auto& ended) {
      endings.emplace(ended ? "done" : to_string(ended.error().kind()));
    };
    server().freeze();
    listener.async_receive(asio::bind_cancellation_slot(stop_receiving.slot(), note));
    listener.async_subscribe(topic::channel("a"),
                             asio::bind_cancellation_slot(stop_subscribing.slot(), note));
    listener.async_receive([held](const auto& /*next*/) { ADD_FAILURE(); });
    listener.async_subscribe(topic::channel("b"), [held](const auto& /*done*/) { ADD_FAILURE(); });
    io.poll();
    stop_receiving.emit(asio::cancellation_type::terminal);
    stop_subscribing.emit(asio::cancellation_type::terminal);
    while (endings.size() < 2) io.run_one();
  }
  EXPECT_EQ(endings, (std::multiset<std::string>{"cancelled", "cancelled"}));
  EXPECT_EQ(held.use_count(), 1);
}

}  // namespace
}  // namespace slotwise::test
