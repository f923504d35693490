// hiredis code on a cluster, held against what hiredis itself does on one server.
#include <slotwise/hiredis.hpp>

#include <array>
#include <cerrno>
#include <thread>
#include <tuple>

#include "support/on_cluster.hpp"

namespace slotwise::test {
namespace {

struct context_freer {
  void operator()(auto* c) const { redisFree(c); }
};
using owned_context = std::unique_ptr<hiredis::context, context_freer>;

std::string describe_reply(const redisReply& reply) {
  std::string text = std::to_string(reply.type) + '<' + std::to_string(reply.integer) + ' ';
  if (reply.str != nullptr) text.append(reply.str, reply.len + 1);  // With its terminator.
  for (std::size_t i = 0; i < reply.elements; ++i) text += describe_reply(*reply.element[i]);
  return text + '>';
}

/// Frees the reply, and gives all that it held.
std::string fields_of(void* reply) {
  if (reply == nullptr) return "NULL";
  std::string text = describe_reply(*static_cast<redisReply*>(reply));
  freeReplyObject(reply);
  return text;
}

std::string fields(int type, const std::string& text) {
  return std::to_string(type) + "<0 " + text + '\0' + '>';
}

std::string fields(long long number) { return "3<" + std::to_string(number) + " >"; }

std::string next_reply(auto* c) {
  void* reply = nullptr;
  const int status = redisGetReply(c, &reply);
  EXPECT_EQ(status, reply != nullptr ? REDIS_OK : REDIS_ERR);
  return fields_of(reply);
}

template <class Context>
void* through_va_list(Context* c, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  void* const reply = redisvCommand(c, format, arguments);
  va_end(arguments);
  return reply;
}

/// Code that was written for hiredis and one server. Gives every reply.
std::vector<std::string> legacy_program(auto* c) {
  std::vector<std::string> seen;
  const auto note = [&](void* reply) { seen.push_back(fields_of(reply)); };
  note(redisCommand(c, "SET %s %b", "a key", "x\0\r\ny", std::size_t{5}));
  note(redisCommand(c, "GET %s", "a key"));
  note(redisCommand(c, "GET missing"));
  note(redisCommand(c, "INCRBY n:%d %lld", 7, -9'000'000'000LL));
  note(redisCommand(c, "INCR %s", "a key"));
  note(through_va_list(c, "SET empty %s", ""));
  note(through_va_list(c, "GET empty"));
  note(redisCommand(c, "MSET a 1 b 2 c 3"));
  note(redisCommand(c, "MGET c missing a b"));
  note(redisCommand(c, "EXISTS a a b missing"));
  note(redisCommand(c, "MSET a 1 a"));
  note(redisCommand(c, "DEL a b missing"));
  note(redisCommand(c, "DBSIZE"));

  std::array<const char*, 4> argv = {"HSET", "h", "f", "v\0w"};
  const std::array<std::size_t, 4> lengths = {4, 1, 1, 3};
  note(redisCommandArgv(c, 4, argv.data(), lengths.data()));
  note(redisCommand(c, "HGETALL h"));
  note(redisCommandArgv(c, 4, argv.data(), nullptr));
  note(redisCommand(c, "HGETALL missing"));
  note(redisCommand(c, "ZADD z %.1f m", 1.5));
  note(redisCommand(c, "ZRANGE z 0 -1 WITHSCORES"));
  note(redisCommand(c, "XADD s 1-1 f v"));
  note(redisCommand(c, "XREAD STREAMS s 0"));
  note(redisCommand(c, "EVAL %s 0", "return {1, {'a', false}, redis.error_reply('ERR inner')}"));

  for (const char* line :
       {"MULTI", "INCR {t}a", "HGETALL {t}a", "MGET {t}a {t}b", "exec", "MULTI", "INCR {t}a",
        "DISCARD", "EXEC", "MULTI", "EXEC", "UNWATCH", "GET {t}a"}) {
    note(redisCommand(c, line));
  }

  const std::string_view two = "*2\r\n$4\r\nINCR\r\n$1\r\nc\r\n*1\r\n$4\r\nPING\r\n";
  EXPECT_EQ(redisAppendFormattedCommand(c, two.data(), two.size()), REDIS_OK);
  EXPECT_EQ(redisAppendCommand(c, "BLPOP list 0.05"), REDIS_OK);
  EXPECT_EQ(redisAppendCommand(c, "RPUSH list %s", "late"), REDIS_OK);
  EXPECT_EQ(redisAppendCommandArgv(c, 4, argv.data(), lengths.data()), REDIS_OK);
  note(redisCommand(c, "BLPOP list 0"));  // Gives the oldest reply, not its own.
  for (int i = 0; i < 5; ++i) seen.push_back(next_reply(c));

  note(redisCommand(c, "GET %y"));
  seen.push_back(std::to_string(c->err) + c->errstr);
  return seen;
}

class hiredis_calls : public on_cluster {
protected:
  owned_context open() const {
    owned_context c(hiredis::connect(settings));
    EXPECT_EQ(c->err, 0) << c->errstr;
    return c;
  }

  std::unique_ptr<redisContext, context_freer> open_real(const local::server& server) const {
    return std::unique_ptr<redisContext, context_freer>(redisConnect("127.0.0.1", server.port()));
  }
};

TEST_F(hiredis_calls, give_on_a_cluster_what_hiredis_gives_on_one_server) {
  SLOTWISE_SKIP_ON_OUR_SERVER("standalone mode");
  const local::server single({.engine = test_engine()});
  const auto expected = legacy_program(open_real(single).get());
  EXPECT_EQ(expected.at(1), fields(REDIS_REPLY_STRING, std::string("x\0\r\ny", 5)));
  EXPECT_EQ(legacy_program(open().get()), expected);
}

TEST_F(hiredis_calls, pipeline_of_many_rounds_runs_whole_and_answers_in_order) {
  const auto c = open();
  constexpr int count = 3000;
  for (int i = 0; i < count; ++i) ASSERT_EQ(redisAppendCommand(c.get(), "INCR n:%d", i % 10), 0);
  EXPECT_EQ(next_reply(c.get()), fields(1));
  EXPECT_EQ(cluster_calls_of("incr"), count) << "one reply asked for sends everything";
  EXPECT_EQ(redisGetReply(c.get(), nullptr), REDIS_OK);
  for (int i = 2; i < count; ++i) ASSERT_EQ(next_reply(c.get()), fields((i / 10) + 1));
  EXPECT_EQ(next_reply(c.get()), "NULL");
  EXPECT_TRUE(mentions(c->errstr, "append a command first"));
}

TEST_F(hiredis_calls, pipeline_is_limited_and_reconnecting_drops_it) {
  settings.max_queue_bytes = 4096;
  const auto c = open();
  const std::string value(3000, 'v');
  EXPECT_EQ(redisAppendCommand(c.get(), "SET a %s", value.c_str()), REDIS_OK);
  EXPECT_EQ(redisAppendCommand(c.get(), "SET b %s", value.c_str()), REDIS_ERR);
  EXPECT_TRUE(mentions(c->errstr, "max_queue_bytes"));
  EXPECT_EQ(redisReconnect(c.get()), REDIS_OK);
  EXPECT_EQ(fields_of(redisCommand(c.get(), "EXISTS a")), fields(0));
  EXPECT_EQ(redisAppendFormattedCommand(c.get(), "*2\r\n$3", 6), REDIS_ERR);
}

TEST_F(hiredis_calls, command_that_cannot_be_sent_gets_an_error_reply) {
  const auto c = open();
  EXPECT_TRUE(mentions(fields_of(redisCommand(c.get(), "RENAME a b")), "6<0 CROSSSLOT "));
  EXPECT_TRUE(mentions(fields_of(redisCommand(c.get(), "SELECT 1")), "6<0 ERR SELECT"));
  EXPECT_TRUE(mentions(fields_of(redisCommand(c.get(), "")), "6<0 ERR "));
  EXPECT_EQ(c->err, 0);
}

TEST_F(hiredis_calls, transaction_does_not_run_without_its_watch_or_a_part_that_did_not_fit) {
  settings.max_queue_bytes = 4096;
  const auto c = open();
  const auto run = [&](const std::string& line) {
    return fields_of(redisCommand(c.get(), line.c_str()));
  };
  const std::string large = "SET k " + std::string(3000, 'v');
  EXPECT_TRUE(mentions(run("WATCH k"), "cmd::watch"));
  run("MULTI");
  run(large);
  EXPECT_TRUE(mentions(run("EXEC"), "6<0 EXECABORT WATCH"));

  run("MULTI");
  EXPECT_EQ(run(large), fields(REDIS_REPLY_STATUS, "QUEUED"));
  EXPECT_EQ(run(large), "NULL");
  run("INCR k");
  EXPECT_TRUE(mentions(run("EXEC"), "6<0 EXECABORT the transaction exceeded"));

  for (const char* line : {"MULTI", "INCR k", "INCR elsewhere"}) run(line);
  EXPECT_TRUE(mentions(run("EXEC"), "6<0 CROSSSLOT"));
  EXPECT_EQ(run("EXISTS k"), fields(0));
}

TEST_F(hiredis_calls, timeout_looks_as_in_hiredis_and_costs_only_its_own_command) {
  const auto real = open_real(primary(0));
  const auto c = open();
  const std::string frozen = key_in(0);
  primary(0).freeze();
  const auto time_out = [&](auto* context) {
    redisSetTimeout(context, timeval{.tv_sec = 0, .tv_usec = 50'000});
    const bool null = redisCommand(context, "GET %s", frozen.c_str()) == nullptr;
    return std::tuple(null, context->err, errno);
  };
  EXPECT_EQ(time_out(c.get()), time_out(real.get()));
  EXPECT_EQ(c->failure.value().kind(), errc::timeout);
  EXPECT_TRUE(mentions(c->errstr, primary(0).address().to_string()));

  redisSetTimeout(c.get(), timeval{});
  EXPECT_EQ(fields_of(redisCommand(c.get(), "INCR %s", key_in(1).c_str())), fields(1));
  EXPECT_TRUE(c->err == 0 && c->errstr[0] == '\0' && !c->failure);
}

TEST_F(hiredis_calls, dead_shard_fails_its_own_replies_and_a_command_that_was_split) {
  const auto c = open();
  const std::string dead = key_in(0);
  const std::string alive = key_in(1);
  primary(0).kill();
  ASSERT_TRUE(eventually(
      [&] { return hiredis::client_of(c.get())->route(dead)->state == node_state::open; }));
  redisAppendCommand(c.get(), "GET %s", dead.c_str());
  redisAppendCommand(c.get(), "MSET %s 1 %s 1", alive.c_str(), dead.c_str());
  redisAppendCommand(c.get(), "INCR %s", alive.c_str());
  EXPECT_EQ(next_reply(c.get()), "NULL");
  EXPECT_EQ(c->err, REDIS_ERR_IO);
  EXPECT_EQ(next_reply(c.get()), "NULL");
  EXPECT_EQ(c->failure.value().delivery(), delivery::unknown);
  EXPECT_EQ(next_reply(c.get()), fields(2));
}

TEST_F(hiredis_calls, failure_to_connect_is_in_the_context_until_reconnecting_succeeds) {
  const owned_context malformed(hiredis::connect("valkey://kv?timout=1s"));
  EXPECT_EQ(malformed->err, REDIS_ERR_OTHER);
  EXPECT_TRUE(mentions(malformed->errstr, "did you mean timeout"));
  EXPECT_EQ(redisReconnect(malformed.get()), REDIS_ERR);

  settings.seeds = {primary(0).address()};
  primary(0).kill();
  const owned_context c(hiredis::connect(settings));
  EXPECT_EQ(c->err, REDIS_ERR_IO);
  EXPECT_EQ(hiredis::client_of(c.get()), nullptr);
  EXPECT_EQ(redisCommand(c.get(), "PING"), nullptr);
  primary(0).restart();
  ASSERT_TRUE(eventually([&] { return redisReconnect(c.get()) == REDIS_OK; })) << c->errstr;
  EXPECT_EQ(fields_of(redisCommand(c.get(), "PING")), fields(REDIS_REPLY_STATUS, "PONG"));
}

TEST_F(hiredis_calls, threads_share_one_client_which_outlives_the_first_context) {
  auto first = open();
  const owned_context last(hiredis::share(first.get()));
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        const owned_context own(hiredis::share(first.get()));
        for (int i = 0; i < 50; ++i) freeReplyObject(redisCommand(own.get(), "INCR hits"));
      });
    }
  }
  EXPECT_EQ(hiredis::client_of(last.get()), hiredis::client_of(first.get()));
  first.reset();
  EXPECT_EQ(fields_of(redisCommand(last.get(), "INCR hits")), fields(201));
}

}  // namespace
}  // namespace slotwise::test
