// COMMAND, CONFIG, INFO, SLOWLOG and SHUTDOWN on a real server, beside Valkey where it has them.
#include <numeric>
#include <set>
#include <sstream>

#include "beside_valkey.hpp"

namespace slotwise::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class admin_commands : public beside_valkey {};
INSTANTIATE_TEST_SUITE_P(resp, admin_commands, ::testing::Values(2, 3));

std::set<std::string> texts_of(const raw_reply& list) {
  std::set<std::string> texts;
  for (const raw_reply& each : list.elements) texts.insert(each.text);
  return texts;
}

/// What a client may act on in one entry of COMMAND. The other flags are about what we lack.
std::string essence_of(const raw_reply& entry) {
  std::set<std::string> flags = texts_of(entry[2]);
  std::erase_if(flags, [](const std::string& flag) {
    return !std::set<std::string>{"write", "readonly", "denyoom",    "admin",
                                  "fast",  "no_auth",  "movablekeys"}
                .contains(flag);
  });
  std::ostringstream text;
  for (const std::size_t number : {1, 3, 4, 5}) text << entry[number].integer << ' ';
  text << ::testing::PrintToString(std::vector{flags, texts_of(entry[6]), texts_of(entry[7])});
  for (const raw_reply& spec : entry[8].elements) {
    text << ::testing::PrintToString(texts_of(spec.at("flags")));
    for (const char* step : {"begin_search", "find_keys"}) {
      text << ' ' << spec.at(step).at("type").text;
      for (const raw_reply& part : spec.at(step).at("spec").elements) {
        text << part.text << part.integer;
      }
    }
  }
  for (const raw_reply& part : entry.elements) text << ' ' << static_cast<int>(part.kind);
  return text.str();
}

TEST_P(admin_commands, command_describes_each_command_as_valkey_does) {
  if (!start()) return;
  const std::set<std::string> names = texts_of(ours->call_parsed({"COMMAND", "LIST"}));
  EXPECT_THAT(names, ::testing::IsSupersetOf({"get", "hset", "config|get", "fault|stall"}));
  for (const std::string& name : names) {
    EXPECT_NE(ours->call_parsed({"COMMAND", "DOCS", name}).at(name).at("summary").text, "") << name;
    if (name.starts_with("fault") || name == "repl" || name.starts_with("repl|")) continue;
    EXPECT_EQ(essence_of(ours->call_parsed({"COMMAND", "INFO", name})[0]),
              essence_of(theirs->call_parsed({"COMMAND", "INFO", name})[0]))
        << name;
  }
  EXPECT_EQ(ours->call_parsed({"COMMAND", "COUNT"}).integer,
            std::ssize(ours->call_parsed({"COMMAND"}).elements));
  EXPECT_THAT(texts_of(ours->call_parsed({"COMMAND", "LIST", "FILTERBY", "ACLCAT", "hash"})),
              AllOf(::testing::Contains("hget"), ::testing::Each(StartsWith("h"))));
}

/// The fewest words that satisfy a list of arguments in COMMAND DOCS.
std::int64_t fewest_words(const raw_reply& arguments, bool one_of = false) {
  std::vector<std::int64_t> counts;
  for (const raw_reply& each : arguments.elements) {
    const std::string& type = each.at("type").text;
    const bool nested = type == "block" || type == "oneof";
    const std::int64_t own = nested ? fewest_words(each.at("arguments"), type == "oneof") : 1;
    counts.push_back(texts_of(each.at("flags")).contains("optional") ? 0 : own);
  }
  return one_of ? std::ranges::min(counts) : std::reduce(counts.begin(), counts.end());
}

TEST(command_docs, give_the_arguments_that_each_commands_arity_asks_for) {
  const local::server node({.engine = our_engine()});
  raw_client client(node.address());
  for (const std::string& name : texts_of(client.call_parsed({"COMMAND", "LIST"}))) {
    const raw_reply entry = client.call_parsed({"COMMAND", "INFO", name})[0];
    if (!entry[9].elements.empty()) continue;
    const raw_reply docs = client.call_parsed({"COMMAND", "DOCS", name}).at(name);
    const int name_words = name.find('|') == std::string::npos ? 1 : 2;
    EXPECT_EQ(name_words + fewest_words(docs.at("arguments")), std::abs(entry[1].integer)) << name;
  }
}

TEST_P(admin_commands, replies_and_errors_are_valkeys) {
  if (!start("az-a")) return;
  expect_same({
      {"COMMAND", "INFO", "nope", "config|nope"},
      {"COMMAND", "DOCS", "nope"},
      {"COMMAND", "LIST", "FILTERBY", "PATTERN", "GETRA*"},
      {"COMMAND", "LIST", "FILTERBY", "x", "y"},
      {"COMMAND", "LIST", "FILTERBY", "MODULE", "x"},
      {"COMMAND", "LIST", "x"},
      {"COMMAND", "nope"},
      {"COMMAND", "GETKEYS", "MSET", "a", "1", "b", "2"},
      {"COMMAND", "GETKEYS", "PING"},
      {"COMMAND", "GETKEYS", "GET"},
      {"COMMAND", "GETKEYS", "nope", "a"},
      {"COMMAND", "GETKEYS", "MSETEX", "1", "a", "1"},
      {"COMMAND", "GETKEYS", "MSETEX", "x", "a", "1"},
      {"COMMAND", "GETKEYSANDFLAGS", "RENAME", "a", "b"},
      {"COMMAND", "GETKEYSANDFLAGS", "DEL", "a", "b"},
      {"COMMAND", "GETKEYSANDFLAGS", "SET", "a", "get"},
      {"COMMAND", "GETKEYSANDFLAGS", "SET", "a", "1", "get"},
      {"CONFIG", "SET", "maxclients", "500", "slowlog-max-len", "9"},
      {"CONFIG", "GET", "MaxClients"},
      {"CONFIG", "GET", "MaxClient?", "maxclients"},
      {"CONFIG", "GET", "slowlog-max-le*"},
      {"CONFIG", "GET", "availability-zone"},
      {"CONFIG", "GET", "appendfsync"},
      {"CONFIG", "GET", "maxmemory-policy"},
      {"CONFIG", "GET", "loglevel"},
      {"CONFIG", "GET", "nope"},
      {"CONFIG", "SET", "nope", "1"},
      {"CONFIG", "SET", "databases", "2"},
      {"CONFIG", "SET", "maxclients", "1", "x"},
      {"CONFIG", "SET", "maxclients", "9", "maxclients", "8"},
      {"CONFIG", "SET", "save", "", "list-max-ziplist-size", "-1", "hll-sparse-max-bytes", "1kb"},
      {"CONFIG", "SET", "list-max-listpack-size", "5", "set-max-intset-entries", "many"},
      {"CONFIG", "SET", "zset-max-ziplist-value", "-1"},
      {"CONFIG", "GET", "list-max-listpack-size"},
      {"CONFIG", "GET", "hll-sparse-max-bytes"},
      {"CONFIG", "GET", "zset-max-ziplist-entries"},
      {"FUNCTION", "FLUSH", "ASYNC"},
      {"FUNCTION", "FLUSH", "now"},
      {"FUNCTION", "FLUSH", "SYNC", "now"},
      {"CONFIG", "RESETSTAT"},
      {"CONFIG"},
      {"SLOWLOG", "RESET"},
      {"SLOWLOG", "GET", "0"},
      {"SLOWLOG", "GET", "-2"},
      {"SLOWLOG", "GET", "x"},
      {"SLOWLOG", "GET", "1", "2"},
      {"INFO", "nope"},
      {"INFO", "CLUSTER", "keyspace"},
      {"ROLE"},
      {"TIME", "x"},
      {"SHUTDOWN", "x"},
      {"SHUTDOWN", "ABORT"},
      {"SHUTDOWN", "ABORT", "NOW"},
      {"SHUTDOWN", "SAVE", "NOSAVE"},
  });
  for (const char* container : {"CLIENT", "CLUSTER", "COMMAND", "CONFIG", "SLOWLOG"}) {
    EXPECT_EQ(ours->call_parsed({container, "HELP"})[0],
              theirs->call_parsed({container, "HELP"})[0]);
  }
  const auto seconds = [](raw_client& client) {
    return std::stoll(client.call_parsed({"TIME"})[0].text);
  };
  const auto before = seconds(*theirs);
  const auto between = seconds(*ours);
  EXPECT_TRUE(before <= between && between <= seconds(*theirs));
}

TEST_P(admin_commands, the_slow_log_shortens_commands_as_valkey_does) {
  if (!start()) return;
  command_words long_command(40, std::string(200, 'x'));
  long_command[0] = "INFO";
  expect_same({{"CLIENT", "SETNAME", "me"},
               {"CONFIG", "SET", "slowlog-log-slower-than", "0"},
               long_command});
  const raw_reply entry = ours->call_parsed({"SLOWLOG", "GET", "1"})[0];
  const raw_reply model = theirs->call_parsed({"SLOWLOG", "GET", "1"})[0];
  ASSERT_EQ(entry.elements.size(), model.elements.size());
  EXPECT_EQ(entry[3], model[3]);
  EXPECT_THAT(entry[4].text, StartsWith("127.0.0.1:"));
  EXPECT_EQ(entry[5].text, "me");
}

TEST_P(admin_commands, info_has_valkeys_names_or_documented_ones_outside_its_storage_section) {
  if (!start()) return;
  const std::string model = theirs->call_parsed({"INFO"}).text;
  const std::string manual = local::read_file(SLOTWISE_DOCS "/server.md") +
                             local::read_file(SLOTWISE_DOCS "/server-messages.md");
  std::istringstream lines(ours->call_parsed({"INFO"}).text);
  bool in_storage = false;
  int compared = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) in_storage = line == "# Storage\r";
    if (line.starts_with('#') || line == "\r") continue;
    const std::string name = line.substr(0, line.find(':'));
    // Valkey 9.1 has dropped redis_mode, which older clients look for.
    if (in_storage || name == "slotwise_version" || name == "redis_mode") continue;
    if (name.starts_with("errorstat")) continue;
    const bool documented =
        name.find('_') != std::string::npos && manual.find('`' + name + '`') != std::string::npos;
    EXPECT_TRUE(documented || model.find('\n' + name + ':') != std::string::npos) << name;
    ++compared;
  }
  EXPECT_GT(compared, 50);
}

TEST(info, counts_what_all_workers_did_until_it_is_reset) {
  local::server node({.engine = our_engine(), .flags = {"--workers", "3", "--io", "threads"}});
  node.call({"CONFIG", "RESETSTAT"});
  raw_client client(node.address());
  for (int i = 0; i < 20; ++i) client.call({"SET", std::to_string(i), "value"});
  client.pipeline({{"EXPIRE", "0", "1000"}, {"INCR", "1"}, {"INCR"}, {"HGET", "2", "f"}});

  const local::admin_reply info = node.call({"INFO", "all"});
  EXPECT_EQ(info.field("db0"), "keys=20,expires=1,avg_ttl=0");
  EXPECT_THAT(info.field("cmdstat_set"), StartsWith("calls=20,"));
  EXPECT_THAT(info.field("cmdstat_incr"), HasSubstr("rejected_calls=1,failed_calls=1"));
  EXPECT_EQ(info.field("errorstat_WRONGTYPE"), "count=1");
  EXPECT_EQ(info.field("total_error_replies"), "3");
  EXPECT_EQ(info.field("connected_clients"), "2");
  EXPECT_EQ(info.field("loading"), "0");
  EXPECT_EQ(info.field("workers"), "3");
  EXPECT_EQ(info.field("io_backend"), "threads");
  EXPECT_EQ(info.field("capacity_bytes"), node.call({"CONFIG", "GET", "capacity"})[1].text);
  EXPECT_TRUE(local::eventually([&] { return std::stod(node.info("write_amplification")) > 1; }));
  EXPECT_THAT(node.call({"INFO"}).text, Not(HasSubstr("cmdstat")));

  node.call({"CONFIG", "RESETSTAT"});
  EXPECT_EQ(node.info("cmdstat_set"), "");
  EXPECT_EQ(node.info("keys"), "20");
}

TEST(config_set, changes_all_of_its_settings_or_none) {
  local::server node({.engine = our_engine(), .launcher = {"prlimit", "--nofile=500"}});
  const auto value_of = [&](const std::string& name) {
    return node.call({"CONFIG", "GET", name})[1].text;
  };
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"cache", "lots", "cache must be a number of bytes"},
      {"port", "1", "immutable"},
      {"appendfsync", "always", "duplicate"},
      {"maxclients", "499", "open files"}};
  for (const auto& [name, value, cause] : mistakes) {
    EXPECT_THAT(node.try_call({"CONFIG", "SET", "fsync", "always", name, value}).text,
                HasSubstr(cause));
    EXPECT_EQ(value_of("fsync"), "interval");
  }
  node.call(
      {"CONFIG", "SET", "fsync", "always", "maxmemory-policy", "allkeys-lru", "cache", "1 MB"});
  EXPECT_EQ(value_of("appendfsync"), "always");
  EXPECT_EQ(value_of("when-full"), "evict");
  EXPECT_EQ(value_of("cache"), "1048576");
  EXPECT_EQ(value_of("repl-backlog-size"), "67108864");
  for (const auto& [given, shown] :
       {std::pair("2m", "120s"), std::pair("100us", "1ms"), std::pair("0", "0s")}) {
    node.call({"CONFIG", "SET", "script-time-limit", given});
    EXPECT_EQ(value_of("script-time-limit"), shown);
  }
}

TEST(config_set, takes_effect_at_once) {
  local::server node({.engine = our_engine(), .flags = {"--workers", "2", "--capacity", "24MiB"}});
  const auto number = [&](std::string_view name) { return std::stoll(node.info(name)); };
  const std::string value(10'000, 'v');
  int keys = 0;
  const auto add_key = [&] { return node.try_call({"SET", std::to_string(keys++), value}).text; };
  while (add_key() == "OK") ASSERT_LT(keys, 3000);
  node.call({"CONFIG", "SET", "when-full", "evict"});
  for (int i = 0; i < 50; ++i) EXPECT_EQ(add_key(), "OK");
  EXPECT_TRUE(local::eventually([&] { return add_key() == "OK" && number("evicted_keys") > 0; }));

  node.restart();
  for (int i = 0; i < keys; ++i) node.call({"GET", std::to_string(i)});
  EXPECT_GT(number("cache_bytes"), 1'000'000);
  node.call({"CONFIG", "SET", "cache", "256KiB"});
  EXPECT_TRUE(local::eventually([&] { return number("cache_bytes") <= 256 * 1024; }));

  node.call({"CONFIG", "SET", "log-level", "error"});
  node.call({"CONFIG", "SET", "maxclients", "1"});
  EXPECT_THAT(raw_client(node.address()).read(), HasSubstr("max number of clients"));
  EXPECT_THAT(node.log(),
              AllOf(HasSubstr("cache is now '262144'"), Not(HasSubstr("max-clients is now"))));
}

TEST(password, can_be_changed_and_shows_nowhere) {
  local::server node({.engine = our_engine(),
                      .password = "hunter2",
                      .flags = {"--slowlog-log-slower-than", "0", "--log-level", "debug"}});
  raw_client client(node.address());
  client.call({"HELLO", "3", "AUTH", "default", "hunter2"});
  EXPECT_EQ(client.call({"CONFIG", "SET", "requirepass", "hunter22"}), "+OK\r\n");
  raw_client next(node.address());
  EXPECT_THAT(next.call({"AUTH", "hunter2"}), StartsWith("-WRONGPASS"));
  EXPECT_EQ(next.call({"AUTH", "hunter22"}), "+OK\r\n");

  const std::string shown = client.call({"CONFIG", "GET", "*"}) + client.call({"INFO", "all"}) +
                            client.call({"SLOWLOG", "GET", "-1"}) + node.log() +
                            http_get(node.metrics_address(), "/metrics").body;
  EXPECT_THAT(shown, AllOf(HasSubstr("(redacted)"), Not(HasSubstr("hunter"))));
}

TEST(shutdown, keeps_every_write_even_with_nosave) {
  local::server node({.engine = our_engine()});
  raw_client client(node.address());
  client.send_bytes("SET a 1\r\nSHUTDOWN NOSAVE\r\n");
  EXPECT_EQ(client.read_until_closed(), "+OK\r\n");
  EXPECT_EQ(node.wait(), 0);
  EXPECT_THAT(node.log(), AllOf(HasSubstr("owns 16384 of 16384 slots"),
                                HasSubstr("stopping: SHUTDOWN from 127.0.0.1:")));
  node.restart();
  EXPECT_EQ(node.call({"GET", "a"}).text, "1");
}

TEST(start, wrong_usage_exits_with_2_and_touches_nothing) {
  const local::temporary_directory scratch;
  const std::string data = scratch.path() / "data";
  for (const char* flag : {"--config", "--topology", "--password-file", "--capacity"}) {
    const auto ended =
        local::run({.arguments = {our_engine().program, "--dir", data, flag, data + ".x"}});
    EXPECT_EQ(ended.status, 2) << flag;
    EXPECT_NE(ended.errors, "");
    EXPECT_FALSE(std::filesystem::exists(data));
  }
}

}  // namespace
}  // namespace slotwise::test
