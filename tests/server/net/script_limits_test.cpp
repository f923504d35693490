// Scripts that wait for the device, run too long, take too much, or try to outlast themselves.
#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

constexpr const char* endless_writer = "redis.call('set', KEYS[1], 'new') while true do end";

// A command that arrives before the threshold may be answered as usual, so this asks the log.
bool has_overdue_script(const test_node& node) { return node.logs("past --busy-reply-threshold"); }

class busy_script : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(with_workers, busy_script, testing::Values("1", "3"));

TEST_P(busy_script, makes_others_hear_busy_until_it_is_killed_and_then_has_written_nothing) {
  test_node node({.flags = {"--workers", GetParam(), "--busy-reply-threshold", "10"}});
  raw_client owner = node.connect();
  raw_client other = node.connect();
  ASSERT_EQ(other.call({"SET", "k", "old"}), ok_reply);
  owner.send_bytes(encode_command({"EVAL", endless_writer, "1", "k"}) +
                   encode_command({"GET", "k"}));
  ASSERT_TRUE(has_overdue_script(node));

  EXPECT_TRUE(has(other.call({"GET", "k"}), "-BUSY "));
  EXPECT_EQ(other.call({"MULTI"}), ok_reply);
  EXPECT_TRUE(has(other.call({"SET", "k", "queued"}), "-BUSY "));
  EXPECT_TRUE(has(other.call({"EXEC"}), "-EXECABORT "));
  for (int visitor = 0; visitor < 6; ++visitor) {
    raw_client newcomer = node.connect();
    EXPECT_TRUE(has(newcomer.call({"HELLO", "3"}), "proto"));
    for (const std::string& reply : newcomer.pipeline({200, {"PING"}})) {
      ASSERT_TRUE(has(reply, "-BUSY "));
    }
  }
  EXPECT_EQ(node.connect().call({"SCRIPT", "KILL"}), ok_reply);
  EXPECT_TRUE(has(owner.read(), "-ERR Script killed by user"));
  EXPECT_EQ(owner.read(), bulk("old"));
  EXPECT_TRUE(has(other.call({"SCRIPT", "KILL"}), "-NOTBUSY "));
}

TEST(a_busy_script, can_be_killed_by_a_client_that_was_heard_in_the_same_turn) {
  test_node node({.flags = {"--workers", "1", "--busy-reply-threshold", "10"}});
  raw_client owner = node.connect();
  raw_client other = node.connect();
  ASSERT_EQ(owner.call({"PING"}), pong_reply);
  ASSERT_EQ(other.call({"PING"}), pong_reply);
  ASSERT_EQ(node.connect().call({"PING"}), pong_reply);  // Epoll no longer lists the two as ready.
  node.freeze();
  owner.send({"EVAL", endless_writer, "1", "k"});
  other.send({"SCRIPT", "KILL"});
  node.thaw();
  EXPECT_EQ(other.read(), ok_reply);
  EXPECT_TRUE(has(owner.read(), "-ERR Script killed by user"));
}

TEST(a_busy_script, does_not_keep_clients_beyond_the_limit_from_hearing_why) {
  test_node node(
      {.flags = {"--workers", "1", "--busy-reply-threshold", "10", "--max-clients", "2"}});
  raw_client owner = node.connect();
  owner.send({"EVAL", endless_writer, "1", "k"});
  ASSERT_TRUE(has_overdue_script(node));
  std::vector<raw_client> crowd;
  while (crowd.size() < 50) crowd.push_back(node.connect());
  EXPECT_TRUE(has(crowd.back().read(), "max number of clients"));
}

TEST(a_busy_script, does_not_keep_the_server_from_stopping) {
  test_node node({.flags = {"--workers", "1", "--busy-reply-threshold", "10"}});
  raw_client owner = node.connect();
  owner.send({"EVAL", endless_writer, "1", "k"});
  ASSERT_TRUE(has_overdue_script(node));
  raw_client other = node.connect();
  other.send({"SHUTDOWN", "NOSAVE"});
  EXPECT_TRUE(has(owner.read(), "-CLUSTERDOWN "));
  EXPECT_EQ(node.stop(), 0) << node.log();
}

TEST(a_script, cannot_catch_the_end_of_its_time) {
  test_node node({.flags = {"--script-time-limit", "30ms", "--busy-reply-threshold", "0"}});
  raw_client client = node.connect();
  for (const std::string loop : {
           "spin()",
           "while true do pcall(spin) end",
           "while true do xpcall(spin, spin) end",
           "while true do coroutine.resume(coroutine.create(spin)) end",
           "while true do pcall(redis.pcall, 'incr', KEYS[1]) end",
           "table.sort({1, 2}, spin)",
           "local t = {} for i = 23, 0, -1 do t[2^i] = 1 end table.sort(t, coroutine.running)",
           ("local function swarm(n) for i = 1, n > 0 and 2 or 0 do "
            "coroutine.resume(coroutine.create(swarm), n - 1) end end swarm(60)"),
       }) {
    const std::string script =
        "redis.call('set', KEYS[1], 1) local function spin() while true do end end " + loop;
    EXPECT_TRUE(has(client.call({"EVAL", script, "1", "k"}), "--script-time-limit")) << loop;
    EXPECT_EQ(client.call({"GET", "k"}), null_reply);
  }
  const auto replies = client.pipeline(
      {{"MULTI"}, {"SET", "k", "v"}, {"EVAL", endless_writer, "1", "k"}, {"EXEC"}, {"GET", "k"}});
  EXPECT_TRUE(has(replies[3], "-EXECABORT "));
  EXPECT_EQ(replies[4], null_reply);
}

TEST(a_script, cannot_exceed_its_memory) {
  test_node node({.flags = {"--script-memory", "2MiB", "--busy-reply-threshold", "0"}});
  raw_client client = node.connect();
  const std::string doubled = "local t = {'0123456789'} for i = 1, 60 do t = {t, t} end ";
  for (const std::string& greedy : std::vector<std::string>{
           "local s = 'x' while true do s = s .. s end",
           "pcall(string.rep, 'xxxxxxxx', 2^28)",
           "local t = {} while true do t = {t} end",
           ("local t, c = {}, {} for i = 1, 7000 do t[i] = i end "
            "while true do c[#c + 1] = coroutine.create(function(...) "
            "coroutine.yield() end) coroutine.resume(c[#c], unpack(t)) end"),
           doubled + "return t",
           doubled + "return cjson.encode(t)",
           "cjson.encode_sparse_array(false, 0) return cjson.encode({[2^30] = 1})",
           "return #cjson.decode('[' .. ('[],'):rep(100000) .. '1]')",
       }) {
    EXPECT_TRUE(has(client.call({"EVAL", "redis.call('set', KEYS[1], 1) " + greedy, "1", "k"}),
                    "--script-memory"))
        << greedy;
    EXPECT_EQ(client.call({"GET", "k"}), null_reply);
  }
  EXPECT_EQ(client.call({"EVAL", "for i = 1, 300 do local s = ('x'):rep(20000) .. i end", "0"}),
            null_reply)
      << "garbage is collected";
}

TEST(a_script, is_refused_what_would_crash_lua) {
  test_node node;
  raw_client client = node.connect();
  const auto eval = [&](const std::string& script) { return client.call({"EVAL", script, "0"}); };
  EXPECT_TRUE(has(eval("return ('a'):rep(2e5):find(('a?'):rep(2e5))"), "pattern too complex"));
  EXPECT_TRUE(has(eval("return unpack({}, 2^31 - 2, 2^31 - 1)"), "out of range"));
  EXPECT_TRUE(has(eval(parse_reply(eval("return string.dump(function() end)")).text), "bytecode"));
  EXPECT_TRUE(has(eval("local code = string.dump(function() end) "
                       "return select(2, load(function() local c = code code = nil return c end))"),
                  "bytecode"));
  client.send({"EVAL", "local a = {} a[1] = a return a", "0"});
  client.half_close();
  EXPECT_TRUE(client.read_until_closed().ends_with("*1\r\n-ERR reached lua stack limit\r\n"));
}

TEST(a_script, is_refused_more_positions_than_a_table_could_fill) {
  test_node node;
  raw_client client = node.connect();
  const std::string sparse = "local t = {} for i = 28, 0, -1 do t[2^i] = 1 end ";
  for (const char* const call :
       {"table.insert({}, -2^28, 1)", "table.insert(t, 1, 1)", "table.remove(t, 1)",
        "table.sort(t, coroutine.running)", "table.foreachi(t, coroutine.running)"}) {
    EXPECT_TRUE(has(client.call({"EVAL", sparse + call, "0"}), "too many positions")) << call;
  }
  const std::string ordinary = R"(
    local t = {}
    for i = 1, 1000 do table.insert(t, 1, i) end
    table.sort(t)
    return {table.remove(t, 1), table.remove(t), table.maxn(t), table.concat(t, ',', 1, 2)})";
  EXPECT_EQ(client.call({"EVAL", ordinary, "0"}), "*4\r\n:1\r\n:1000\r\n:998\r\n" + bulk("2,3"));
}

TEST(a_script, leaves_nothing_for_the_next) {
  test_node node({.flags = {"--workers", "1"}});
  raw_client client = node.connect();
  const command_words probe{
      "EVAL", "return {cjson.encode(1/3), redis.call('get', 'none') == false, #ARGV, #math}", "0"};
  const std::string expected = client.call(probe);
  ASSERT_TRUE(expected.starts_with("*4\r\n")) << expected;
  for (const char* meddler : {"cjson.encode_number_precision(2)", "redis.setresp(3)", "ARGV[1] = 1",
                              "pcall(table.insert, math, 1)", "collectgarbage('stop')"}) {
    EXPECT_EQ(client.call({"EVAL", meddler, "0"}), null_reply) << meddler;
    EXPECT_EQ(client.call(probe), expected) << meddler;
  }
  client.call({"EVAL", "math.randomseed(1)", "0"});
  const command_words draw{"EVAL", "return {math.random(2^30), math.random(2^30)}", "0"};
  EXPECT_NE(client.call(draw), client.call(draw));
}

class script_on_disk : public testing::Test {
protected:
  static constexpr std::size_t keys = 200;

  /// `{s}N` holds N + 1, and only the device has it.
  void SetUp() override {
    const std::string fill = "for i = 1, ARGV[1] do redis.call('set', '{s}' .. i, i + 1) end";
    ASSERT_EQ(node.connect().call({"EVAL", fill, "1", "{s}", std::to_string(keys)}), null_reply);
    ASSERT_EQ(node.stop(), 0);
    node.restart({"--workers", "2", "--cache", "0", "--enable-faults"});
  }

  /// No read ends until the script's first attempt has asked for `records`. Gives its reply.
  std::string asks_at_once_for(std::size_t records, const command_words& script) {
    const std::size_t before = node.number("cache_misses");
    node.call({"FAULT", "DISK-LATENCY", "60000", "FOR", "600000"});
    raw_client client = node.connect();
    client.send(script);
    EXPECT_TRUE(local::eventually([&] { return node.number("cache_misses") >= before + records; }));
    node.call({"FAULT", "CLEAR"});
    return client.read();
  }

  test_node node;
};

TEST_F(script_on_disk, asks_for_all_its_declared_keys_at_its_first_miss) {
  constexpr std::size_t absent = 2000;
  command_words script{"EVAL", "return redis.call('get', '{s}1') == '2' or error('a guess')",
                       std::to_string(absent + keys)};
  for (std::size_t n = absent + keys; n > 0; --n) script.push_back("{s}" + std::to_string(n));
  EXPECT_EQ(asks_at_once_for(keys, script), ":1\r\n");
}

TEST_F(script_on_disk, asks_for_many_keys_at_once_although_it_uses_their_values) {
  const std::string sum = R"(
    local n = 0
    for i = 1, 60, 3 do
      local document = cjson.decode(redis.call('get', '{s}' .. i))
      n = n + (type(document) == 'table' and document.field or document)
      n = n + redis.call('GET', '{s}' .. i + 1) + redis.call('mget', '{s}' .. i + 2)[1]
    end
    return n)";
  EXPECT_EQ(asks_at_once_for(60, {"EVAL", sum, "1", "{s}"}), integer_reply(61 * 62 / 2 - 1));
  EXPECT_EQ(node.connect().call({"EVAL", "return cjson.decode('0')", "0"}), ":0\r\n");
}

TEST_F(script_on_disk, reads_little_of_a_large_value_for_a_few_scattered_fields) {
  constexpr std::size_t fields = 4000;
  command_words fill{"HSET", "h"};
  for (std::size_t n = 0; n < fields; ++n) {
    fill.insert(fill.end(), {std::to_string(n), std::string(kib, 'x')});
  }
  ASSERT_EQ(node.connect().call(fill), integer_reply(fields));
  node.empty_the_cache();
  const std::string probe =
      "for i = 1, 20 do assert(#redis.call('hget', 'h', i * 1237 % 4000) == 1024) end";
  EXPECT_EQ(node.connect().call({"EVAL", probe, "1", "h"}), null_reply);
  EXPECT_LT(node.number("cache_misses"), 400U) << "the value has over 500 pages";
}

TEST_F(script_on_disk, takes_effect_once_however_many_reads_depend_on_one_another) {
  const std::string chase = R"(
    redis.call('incr', '{s}runs')
    redis.log(redis.LOG_WARNING, 'a line of the chase')
    local at = 1
    while true do
      local ok, next = pcall(redis.call, 'get', '{s}' .. at)
      if not ok then return 'caught' elseif not next then return at + 0 end
      at = next
    end)";
  raw_client client = node.connect();
  EXPECT_EQ(client.call({"EVAL", chase, "0"}), integer_reply(keys + 1));
  EXPECT_EQ(client.call({"GET", "{s}runs"}), bulk("1"));
  EXPECT_GE(node.number("cache_misses"), keys);
  ASSERT_TRUE(node.logs("a line of the chase"));
  const std::string log = node.log();
  EXPECT_EQ(log.find("a line of the chase"), log.rfind("a line of the chase"));
}

TEST_F(script_on_disk, draws_the_same_numbers_and_time_in_each_attempt) {
  const std::string draw = R"(
    local a, b = math.random(ARGV[1]), redis.call('time')[2] % ARGV[1] + 1
    return redis.call('get', '{s}' .. a) - a + redis.call('get', '{s}' .. b) - b)";
  const std::size_t before = node.number("cache_misses");
  EXPECT_EQ(node.connect().call({"EVAL", draw, "1", "{s}", std::to_string(keys)}), ":2\r\n");
  EXPECT_LE(node.number("cache_misses") - before, 2U);
}

TEST_F(script_on_disk, is_not_judged_by_what_it_does_on_a_guess) {
  raw_client client = node.connect();
  EXPECT_EQ(client.call({"EVAL", "while not redis.call('get', '{s}1') do end return 1", "0"}),
            ":1\r\n");
  const auto replies = client.pipeline(
      {{"MULTI"},
       {"INCR", "{s}2"},
       {"EVAL", "if redis.call('get', KEYS[1]) ~= '4' then while true do end end", "1", "{s}2"},
       {"EXEC"}});
  EXPECT_EQ(replies.back(), "*2\r\n:4\r\n$-1\r\n");
}

TEST(the_script_cache, keeps_what_was_loaded_and_the_last_500_others) {
  test_node node;
  raw_client client = node.connect();
  const std::string loaded = client.call_parsed({"SCRIPT", "LOAD", "return 'loaded'"}).text;
  const std::string first = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db";
  const std::string second = "7f923f79fe76194c868d7e1d0820de36700eb649";
  std::vector<command_words> scripts;
  for (int n = 1; n <= 500; ++n) scripts.push_back({"EVAL", "return " + std::to_string(n), "0"});
  scripts.push_back({"EVALSHA", first, "0"});
  scripts.push_back({"EVAL", "return 501", "0"});
  client.pipeline(scripts);
  EXPECT_EQ(client.call({"SCRIPT", "EXISTS", loaded, first, second}), "*3\r\n:1\r\n:1\r\n:0\r\n");
  EXPECT_EQ(node.number("number_of_cached_scripts"), 501U);
  EXPECT_EQ(node.number("evicted_scripts"), 1U);
  EXPECT_TRUE(has(client.call({"SCRIPT", "LOAD", std::string(64 * mib, ' ')}), "-OOM "));
}

}  // namespace
}  // namespace slotwise::test
