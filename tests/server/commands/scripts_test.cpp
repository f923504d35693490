// The Lua that scripts see, and SCRIPT, beside a real Valkey 9.1.
#include <slotwise/local/server.hpp>
#include <slotwise/local/wait.hpp>

#include <gtest/gtest.h>

#include <array>

#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {
namespace {

// Each is given the key `k` and the argument `a`.
constexpr auto compared_scripts = std::to_array<std::string_view>({
    // Values as replies.
    "return {KEYS[1], ARGV[1], #KEYS, 3.9, -3.9, 2^53, true, false, 'x', type, {{}}, nil, 1}",
    "return {{ok='a\\r\\nb'}, {err='x'}, {err='a\\r\\nb\\n'}, {err=''}, {ok='a\\0b'}}",
    "return {{double=0.1}, {double=1e30}, {double=3}, {double=1e-7}, {double=1/0}, {double='1'}}",
    "return {{map={a=1}}, {set={a=1}}, {big_number='12'}}",
    "return {verbatim_string={format='md', string='x'}}",
    "redis.setresp(3) return {true, false, redis.call('get', '{k}none') == nil}",
    "return setmetatable({}, {__index=function() error('x') end})",
    // Replies and arguments as values.
    "return {redis.call('set', 'k', 1).ok, redis.call('incr', 'k'), redis.call('mget', 'k', "
    "'{k}x')}",
    "redis.call('hset', '{k}h', 'f', 'v') redis.setresp(3) return redis.call('hgetall', "
    "'{k}h').map.f",
    "local e = function(n) return redis.call('echo', n) end return {e(0.1), e(1e15), e(1/3), "
    "e(1e30)}",
    "return {redis.call('ping'), redis.call('select', 0), #redis.call('time')}",
    "local t = {} for i = 1, 7999 do t[i] = i end return redis.call('rpush', '{k}l', unpack(t))",
    "return redis.call('blpop', '{k}none', 0)",
    "return coroutine.wrap(function() return redis.call('get', 'k') end)()",
    // Errors.
    "return (",
    "error('x')",
    "\nerror('a\\nb', 0)",
    "error()",
    "error({})",
    "error({err='MINE x'})",
    "local function f() return 1 + f() end return f()",
    "coroutine.yield()",
    "redis.call()",
    "redis.call('nosuch')",
    "redis.call('get')",
    "redis.call('get', {})",
    "redis.call('multi')",
    "redis.call('watch', 'k')",
    "redis.call('eval', 'return 1', 0)",
    "redis.call('script', 'flush')",
    "redis.call('set', 'k', 'kept') redis.call('hget', 'k', 'f')",
    "return {redis.call('get', 'k'), redis.pcall('hget', 'k', 'f').err}",
    "return {pcall(redis.call, 'incr', 'k')}",
    "return {xpcall(function() redis.call('incr', 'k') end, function(e) return e.err end)}",
    "return {select(2, pcall(error, {1})), pcall(unpack, {1, 2})}",
    // The rest of the API.
    "local e = redis.error_reply return {e('x'), e('-x y'), e(''), e('x y\\r\\n'), e(1), e()}",
    "return {server.status_reply('FINE'), server.status_reply(1)}",
    "return {redis.sha1hex(''), redis.sha1hex(1), redis.sha1hex({})}",
    "redis.sha1hex()",
    "redis.setresp(4)",
    "redis.log('a', 'b')",
    "redis.log(9, 'b')",
    "return redis.log(redis.LOG_DEBUG, 'b', {}, 1)",
    "redis.set_repl(redis.REPL_ALL) redis.set_repl(9)",
    "return {redis.acl_check_cmd('get', 'k'), redis.replicate_commands(), redis.REDIS_VERSION_NUM}",
    "local n = {} for k in pairs(redis) do n[#n + 1] = k end table.sort(n) return n",
    // Libraries.
    "math.randomseed(1) return {math.random(1e6), math.random(5, 1e5), tostring(math.random())}",
    "return math.random(0)",
    "return {bit.bxor(1, 3), bit.tohex(255, -4), bit.tohex(65535, -2^31), bit.tohex(1)}",
    "return {cjson.encode({1, 'a/b', {}, {a=0.1}}), cjson.decode('[1, {\"a\": \"b\"}]')[2].a}",
    "return cjson.decode('{')",
    "local a = {} a[1] = a return cjson.encode(a)",
    "return {unpack({1, 2, 3}, 2)}",
    "return unpack({}, -2^31, 2^31 - 1)",
    "return {('a-b'):find('-', 1, true), ('ab'):rep(2), (''):rep(5), ('ab'):gsub('%a', '%0%0')}",
    "local t = {} for w in ('a b'):gmatch('%a') do table.insert(t, 1, w) end return t",
    "return loadstring('return ARGV[1]')()",
    "local p = {'return ', '7'} return load(function() return table.remove(p, 1) end)()",
    // What is read-only, or absent.
    "return a",
    "a = 1",
    "KEYS = 1",
    "redis.call = 1",
    "rawset(_G, 'a', 1)",
    "setmetatable(_G, {})",
    "table.insert(math, 1)",
    "getmetatable('').__index = 1",
    "getmetatable('').__index.len = 1",
    "getmetatable(_G).__index = 1",
    "select(2, pairs(string)).len = 1",
    "return {type(rawget(_G, 'redis')), type(rawget(_G, 'a')), (next(os))}",
    "return loadstring(string.dump(function() end))()",
    "os.exit()",
    "return {dofile}",
    "return {loadfile}",
    "return {setfenv}",
    "return {getfenv}",
    "return {newproxy}",
    "return {print}",
    "return {require}",
    "return {io}",
    "return {debug}",
    // The first line.
    "#!lua",
    "#!js\nreturn 1",
    "#!LUA flags=allow-oom,allow-stale\nerror('x')",
    "#!lua a=b\nreturn 1",
    "#!lua flags=x\nreturn 1",
    "#!lua flags=no-cluster\nreturn 1",
    "#!lua flags=no-writes\nreturn redis.call('del', 'k')",
    "#!lua\nreturn redis.call('get', 'elsewhere')",
});

std::vector<command_words> compared_script_commands() {
  const std::string sha = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db";  // Of `return 1`.
  std::vector<command_words> commands = {
      {"script", "flush", "async"},
      {"evalsha", sha, "0"},
      {"eval", "return 1", "0"},
      {"evalsha_ro", "E0E1F9FABFC9D4800C877A703B823AC0578FF8DB", "0"},
      {"script", "exists", sha, "x"},
      {"script", "show", sha},
      {"script", "show", "x"},
      {"script", "load", "return ("},
      {"script", "load", "#!js\n"},
      {"script", "flush", "x"},
      {"script", "kill"},
      {"eval", "return 1", "-1"},
      {"eval", "return 1", "2", "a"},
      {"eval", "return 1", "2", "a", "b"},
      {"eval", "return 1", "3", "a", "b"},
      {"evalsha", sha, "x"},
      {"evalsha", "short", "x"},
      {"eval_ro", "#!lua\nreturn 1", "0"},
      {"eval_ro", "return redis.call('del', 'k')", "1", "k"},
      {"eval", "return redis.call('incr', 'undeclared')", "0"},
      {"multi"},
      {"script", "flush"},
      {"script", "load", "return 1"},
      {"evalsha", sha, "0"},
      {"eval", "redis.call('incr', 'undeclared') error('x')", "0"},
      {"eval", "return redis.call('get', 'undeclared')", "0"},
      {"exec"},
      {"script", "exists", sha},
  };
  for (const std::string_view script : compared_scripts) {
    commands.push_back({"eval", std::string(script), "1", "k", "a"});
  }
  return commands;
}

TEST(scripts_beside_valkey, give_the_same_replies) {
  const auto engine = local::find_engine("valkey");
  if (!engine || !engine->at_least(9, 1)) return go_without("needs Valkey 9.1");
  local::server valkey({.engine = *engine, .clustered = true});
  valkey.call({"cluster", "addslotsrange", "0", "16383"});
  local::server ours({.engine = our_engine(), .flags = {"--workers", "2"}});
  ASSERT_TRUE(local::eventually(
      [&] { return valkey.call({"cluster", "info"}).field("cluster_state") == "ok"; }));

  raw_client expected(valkey.address());
  raw_client got(ours.address());
  for (const char* protocol : {"2", "3"}) {
    for (raw_client* client : {&expected, &got}) client->call({"hello", protocol});
    for (const command_words& command : compared_script_commands()) {
      EXPECT_EQ(got.call(command), expected.call(command)) << testing::PrintToString(command);
    }
  }
  EXPECT_EQ(ours.stop(), 0) << ours.log();
}

}  // namespace
}  // namespace slotwise::test
