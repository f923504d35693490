// Other people's clients, unchanged, on three slotwise-servers. With SLOTWISE_TEST_ENGINE=valkey
// they run on Valkey instead, which tells whether a failure is the client's or the server's.
#include "support/on_cluster.hpp"

#include <cstdlib>
#include <map>
#include <set>
#include <sstream>
#include <tuple>

namespace slotwise::test {
namespace {

namespace fs = std::filesystem;
using words = std::vector<std::string>;

/// The protocol, and whether there is a password.
class other_clients : public ::testing::TestWithParam<std::tuple<int, bool>> {
protected:
  static void TearDownTestSuite() { clusters.clear(); }

  static std::string protocol() { return std::to_string(std::get<int>(GetParam())); }
  static std::string password() { return std::get<bool>(GetParam()) ? "open sesame" : ""; }
  static std::string port() { return std::to_string(cluster().primary(0).port()); }

  static local::cluster& cluster() {
    const auto& engine =
        std::getenv("SLOTWISE_TEST_ENGINE") != nullptr ? test_engine() : our_engine();
    const local::cluster_options shape{.node = {.engine = engine, .password = password()},
                                       .topology_file = true};
    return clusters.try_emplace(password(), shape).first->second;
  }

  void SetUp() override {
    for (local::server* node : cluster().nodes()) node->call({"FLUSHALL"});
  }

  static std::string output_of(const local::process_options& program) {
    const auto ran = local::run(program, 2min);
    EXPECT_EQ(ran.status, 0) << ran.output << ran.errors;
    EXPECT_EQ(ran.errors.find("WARNING"), std::string::npos) << ran.errors;
    return ran.output;
  }

  /// One of the programs that come with Valkey, with the flags for this test's cluster.
  static std::optional<words> valkey_program(const std::string& name, const words& more) {
    const auto valkey = local::find_engine("valkey");
    if (!valkey || !local::find_program(valkey->program.parent_path() / name)) {
      go_without(name + " is not installed: run tools/dev test, with micromamba on PATH");
      return std::nullopt;
    }
    words command{valkey->program.parent_path() / name, "-p", port()};
    if (protocol() == "3") command.emplace_back("-3");
    if (!password().empty()) command.insert(command.end(), {"-a", password()});
    command.insert(command.end(), more.begin(), more.end());
    return command;
  }

  /// Each script checks its client's replies, and leaves 100 keys.
  static void expect_script_passes(const std::string& interpreter, const std::string& script,
                                   const words& environment) {
    EXPECT_TRUE(
        mentions(output_of({.arguments = {interpreter, fs::path(SLOTWISE_CLIENT_SCRIPTS) / script,
                                          port(), protocol(), password()},
                            .environment = environment}),
                 "passed\n"));
    EXPECT_EQ(keys_on_every_shard(), 100);
  }

  static void expect_node_script_passes(const std::string& package, const std::string& script) {
    const fs::path modules = local::cache_directory() / "js-clients/node_modules";
    if (!local::find_program("node") || !fs::exists(modules / package)) {
      go_without(package + " is not installed: run tools/dev test, with npm on PATH");
      return;
    }
    expect_script_passes("node", script, {"NODE_PATH=" + modules.string()});
  }

  /// Their sum, or 0 if a shard has none.
  static std::int64_t keys_on_every_shard() {
    std::int64_t total = 0;
    for (local::server* node : cluster().nodes()) {
      const std::int64_t keys = node->call({"DBSIZE"}).integer;
      if (keys == 0) return 0;
      total += keys;
    }
    return total;
  }

private:
  static inline std::map<std::string, local::cluster> clusters;
};

INSTANTIATE_TEST_SUITE_P(, other_clients,
                         ::testing::Combine(::testing::Values(2, 3), ::testing::Bool()),
                         [](const auto& test) {
                           return "resp" + std::to_string(std::get<int>(test.param)) +
                                  (std::get<bool>(test.param) ? "_with_password" : "");
                         });

TEST_P(other_clients, valkey_cli_follows_redirects) {
  const auto cli = valkey_program("valkey-cli", {"-c"});
  if (!cli) return;
  const local::temporary_directory scratch;
  local::write_file(scratch.path() / "input",
                    "SET a 1\nSET b 2\nHSET c f 3\nGET a\nINCR b\nHGET c f\n");
  std::istringstream lines(output_of({.arguments = *cli, .input = scratch.path() / "input"}));
  words replies;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("-> Redirected")) replies.push_back(line);
  }
  EXPECT_EQ(replies, (words{"OK", "OK", "1", "1", "3", "3"}));
  EXPECT_EQ(keys_on_every_shard(), 3);
}

TEST_P(other_clients, valkey_cli_scans_a_node) {
  const auto cli = valkey_program("valkey-cli", {"--scan", "--pattern", "key:*"});
  if (!cli) return;
  std::set<std::string> stored;
  for (const std::string& key : numbered_keys(200)) {
    cluster().primary(cluster().shard_of(key)).call({"SET", key, "v"});
    if (cluster().shard_of(key) == 0) stored.insert(key);
  }
  cluster().primary(0).call({"SET", "b", "v"});
  std::istringstream lines(output_of({.arguments = *cli}));
  EXPECT_EQ(std::set(std::istream_iterator<std::string>(lines), {}), stored);
}

TEST_P(other_clients, valkey_cli_finds_the_cluster_in_order) {
  const auto cli = valkey_program("valkey-cli", {"--cluster", "check", "127.0.0.1:" + port()});
  if (!cli) return;
  const std::string report = output_of({.arguments = *cli});
  EXPECT_TRUE(mentions(report, "[OK] 0 keys in 3 primaries"));
  EXPECT_TRUE(mentions(report, "[OK] All nodes agree about slots configuration"));
  EXPECT_TRUE(mentions(report, "[OK] All 16384 slots covered"));
}

TEST_P(other_clients, valkey_benchmark_loads_every_shard) {
  const auto benchmark =
      valkey_program("valkey-benchmark", {"--cluster", "-q", "-n", "600", "-c", "6", "-r", "1000",
                                          "-t", "ping,set,get,incr,hset,mset"});
  if (!benchmark) return;
  const std::string report = output_of({.arguments = *benchmark});
  for (const char* test :
       {"PING_INLINE: ", "SET: ", "GET: ", "INCR: ", "HSET: ", "MSET (10 keys): "}) {
    EXPECT_TRUE(mentions(report, test));
  }
  EXPECT_GT(keys_on_every_shard(), 600);
}

TEST_P(other_clients, redis_py_works) {
  if (protocol() == "3") GTEST_SKIP() << "Debian's redis-py has no RESP3";
  // Debian's own Python, since another on PATH would not see its packages.
  const std::string python = "/usr/bin/python3";
  if (!local::find_program(python) ||
      local::run({.arguments = {python, "-c", "import redis.cluster"}}).status != 0) {
    go_without("python3-redis is not installed: run tools/dev test");
    return;
  }
  expect_script_passes(python, "with_redis_py.py", {"PYTHONOPTIMIZE="});
}

TEST_P(other_clients, ioredis_works) { expect_node_script_passes("ioredis", "with_ioredis.js"); }

TEST_P(other_clients, valkey_glide_works) {
  expect_node_script_passes("@valkey/valkey-glide", "with_glide.js");
}

}  // namespace
}  // namespace slotwise::test
