// `slotwise doctor`: each finding's cause is planted on real servers.
#include <sys/resource.h>

#include <csignal>
#include <set>

#include <slotwise/local/certificate_authority.hpp>
#include <slotwise/local/wait.hpp>

#include "programs.hpp"
#include "support/repeating.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;
using check_names = std::set<std::string>;

/// A busy machine makes any command slow, so only KEYS counts unless `flags` have a --slow.
words doctor_command(const std::string& url, const words& flags = {}) {
  words command{"doctor", url, "--sample", "100ms"};
  command.insert(command.end(), flags.begin(), flags.end());
  if (std::ranges::count(flags, "--slow") == 0) command.insert(command.end(), {"--slow", "1h"});
  return command;
}

struct doctor_visit {
  explicit doctor_visit(const std::string& url, words flags = {}) {
    flags.emplace_back("--json");
    ran = run_slotwise(doctor_command(url, flags));
    report = json::parse(ran.output);
    for (const json& finding : report.value("findings", json::array())) {
      found.insert(finding["check"]);
      problems += finding["problem"].get<std::string>() + '\n';
      EXPECT_NE(finding["cure"], "");
    }
    EXPECT_TRUE(exited_with(ran, found.empty() ? 0 : 1));
  }

  ::testing::AssertionResult finds_only(const check_names& expected) const {
    return ::testing::AssertionResult(found == expected) << ran.output << ran.errors;
  }

  local::finished_process ran;
  json report;
  check_names found;
  std::string problems;
};

std::string patient_url(const local::server& node) {
  return node.address().to_string() + "?timeout=30s";
}

std::string slot_name(std::string_view key) {
  return "slot " + std::to_string(to_index(slot_of(key))) + ' ';
}

using doctor_on_a_cluster = on_suite_cluster;

TEST_F(doctor_on_a_cluster, finds_nothing_while_it_is_healthy_and_can_be_silent_for_cron) {
  const auto told = run_slotwise(doctor_command(url()));
  EXPECT_TRUE(exited_with(told, 0));
  EXPECT_TRUE(contains(told.output, "No findings in 6 nodes.\n"));
  const auto quiet = run_slotwise(doctor_command(url(), {"--quiet"}));
  EXPECT_TRUE(exited_with(quiet, 0));
  EXPECT_EQ(quiet.output + quiet.errors, "");
}

TEST_F(doctor_on_a_cluster, names_a_frozen_node_although_it_is_the_first_seed) {
  local::server& frozen = cluster().primary(0);
  frozen.freeze();
  const doctor_visit visit(url("timeout=4s"));
  frozen.thaw();
  EXPECT_TRUE(visit.finds_only({"unreachable"}));
  EXPECT_TRUE(contains(visit.problems,
                       frozen.address().to_string() + ", the primary of shard 0, does not answer"));
}

TEST_F(doctor_on_a_cluster, finds_copies_that_share_a_zone_whose_name_stays_text) {
  const std::string zone = "=%3Cb%3E%C2%9B2J,";
  const std::string moved =
      cluster().url() + "?timeout=20s&zones=" + cluster().primary(1).address().to_string() + zone +
      cluster().replica(1).address().to_string() + zone + cluster().zone_map();
  const auto told = run_slotwise(doctor_command(moved, {"--quiet"}));
  EXPECT_TRUE(exited_with(told, 1));
  EXPECT_TRUE(
      contains(told.output, "shared-zone: 2 copies of shard 1 are in zone <b>\\xc2\\x9b2J,"));
  EXPECT_TRUE(contains(told.output, "\n  Add a replica in another zone"));
  EXPECT_TRUE(contains(told.output, "1 finding in"));
  EXPECT_TRUE(doctor_visit(moved, {"--ignore", "space,shared-zone"}).finds_only({}));
}

TEST_F(doctor_on_a_cluster, finds_a_large_slot) {
  local::server& owner = cluster().primary(cluster().shard_of("big"));
  words fill{"MSET"};
  for (int i = 0; i < 10'000; ++i) fill.insert(fill.end(), {"{big}" + std::to_string(i), "v"});
  owner.call(fill);
  // The replica may still be applying that, which makes the slot hot.
  const doctor_visit visit(url(), {"--ignore", "hot-slot"});
  owner.call({"FLUSHALL"});
  owner.call({"WAIT", "1", "0"});
  EXPECT_TRUE(visit.finds_only({"large-slot"}));
  EXPECT_TRUE(contains(visit.problems, slot_name("big")));
  EXPECT_TRUE(contains(visit.problems, "holds 10000 keys"));
}

using doctor_on_one_server = needs_engine;

TEST_F(doctor_on_one_server, finds_slow_commands_and_repeats_no_argument) {
  local::server node({.engine = test_engine(), .password = "hunter2"});
  const std::string url = "valkey://:hunter2@" + patient_url(node);
  node.call({"CONFIG", "SET", "slowlog-log-slower-than", "0"});
  node.call({"EVAL", "for i = 1, 10000 do end", "1", "hunter2:key", "hunter2"});
  EXPECT_TRUE(doctor_visit(url).finds_only({}));

  node.call({"KEYS", "hunter2*"});
  const doctor_visit visit(url, {"--slow", "1us"});
  EXPECT_TRUE(visit.finds_only({"slow-command"}));
  EXPECT_TRUE(contains(visit.problems, "EVAL was slow 1 time"));
  EXPECT_FALSE(contains(visit.ran.output, "hunter2"));

  const doctor_visit lenient(url);
  ASSERT_EQ(lenient.report["findings"].size(), 1U);
  EXPECT_TRUE(contains(lenient.problems, "KEYS was slow"));
  EXPECT_TRUE(contains(lenient.ran.output, "Use SCAN"));
}

TEST_F(doctor_on_one_server, finds_keys_without_ttl_near_the_memory_limit_unless_they_can_go) {
  local::server node({.engine = test_engine()});
  for (int i = 0; i < 20; ++i) node.call({"SET", std::to_string(i), std::string(1 << 20, 'x')});
  const auto used = std::stoull(node.info("used_memory"));
  node.call({"CONFIG", "SET", "maxmemory", std::to_string(used + (used / 10)), "maxmemory-policy",
             "volatile-lru"});
  const doctor_visit visit(patient_url(node));
  EXPECT_TRUE(visit.finds_only({"space"}));
  EXPECT_TRUE(contains(visit.problems, "20 of its 20 keys have no TTL"));

  for (int i = 0; i < 15; ++i) node.call({"EXPIRE", std::to_string(i), "3600"});
  EXPECT_TRUE(doctor_visit(patient_url(node)).finds_only({}));
}

TEST_F(doctor_on_one_server, finds_a_replica_without_its_primary) {
  const local::reserved_port nobody;
  local::server node({.engine = test_engine()});
  node.call({"REPLICAOF", "127.0.0.1", std::to_string(nobody.number())});
  EXPECT_TRUE(doctor_visit(patient_url(node)).finds_only({"lost-copy"}));
}

TEST_F(doctor_on_one_server, finds_uncovered_slots) {
  local::server node({.engine = test_engine(), .clustered = true});
  EXPECT_EQ(doctor_visit(patient_url(node)).problems, "no node serves 16384 slots: 0-16383\n");
  node.call({"CLUSTER", "ADDSLOTSRANGE", "0", "16000"});
  EXPECT_EQ(doctor_visit(patient_url(node)).problems, "no node serves 383 slots: 16001-16383\n");
}

TEST_F(doctor_on_one_server, says_what_a_user_was_not_allowed_to_check) {
  local::server node({.engine = test_engine()});
  node.call({"ACL", "SETUSER", "app", "on", ">secret", "+@all", "-slowlog"});
  const doctor_visit visit("valkey://app:secret@" + patient_url(node));
  EXPECT_TRUE(visit.finds_only({}));
  ASSERT_EQ(visit.report["gaps"].size(), 1U);
  EXPECT_EQ(visit.report["gaps"][0]["check"], "slow-command");
}

TEST_F(doctor_on_one_server, finds_certificates_near_their_end) {
  local::certificate_authority authority;
  const local::identity own = authority.issue("DNS:client.test", 24h * 20);
  const local::identity servers = authority.issue("IP:127.0.0.1", 24h * 10);
  for (const local::engine& engine : {test_engine(), our_engine()}) {
    const local::server node(
        {.engine = engine,
         .password = "secret",
         .tls = local::server_tls{servers.certificate, servers.key, authority.file(), true}});
    const std::string url =
        "valkeys://:secret@" + patient_url(node) + "&tls_ca=" + authority.file().string() +
        "&tls_cert=" + own.certificate.string() + "&tls_key=" + own.key.string();
    const doctor_visit visit(url);
    EXPECT_TRUE(visit.finds_only({"certificate"}));
    EXPECT_TRUE(contains(visit.problems, "of " + node.address().to_string() + " expires at"));
    EXPECT_FALSE(contains(visit.problems, "the client's"));
    if (engine.is_slotwise()) continue;
    EXPECT_TRUE(contains(doctor_visit(url, {"--certificate-days", "30"}).problems, "the client's"));
    EXPECT_TRUE(doctor_visit(url, {"--certificate-days", "5"}).finds_only({}));
  }
}

TEST(doctor_on_our_server, finds_an_announced_address_that_nobody_answers_at) {
  const local::reserved_port nobody;
  const std::string announced = nobody.address().to_string();
  const local::server node({.engine = our_engine(), .flags = {"--announce-address", announced}});
  const doctor_visit visit(patient_url(node));
  EXPECT_TRUE(visit.finds_only({"unreachable"}));
  EXPECT_TRUE(contains(visit.problems, announced));
  EXPECT_TRUE(contains(visit.ran.output, "--announce-address"));
}

TEST(doctor_on_our_server, finds_a_hot_slot) {
  local::server node({.engine = our_engine()});
  const repeating load(1, [&](std::size_t) { node.call({"INCR", "hot"}); });
  std::string problems;
  EXPECT_TRUE(local::eventually(
      [&] {
        problems = doctor_visit(patient_url(node), {"--hot", "0.01"}).problems;
        return !problems.empty();
      },
      2min));
  EXPECT_TRUE(problems.starts_with(slot_name("hot") + "of shard 0 takes")) << problems;
}

TEST(doctor_on_our_server, finds_a_full_store_and_one_that_cannot_write) {
  local::server node({.engine = our_engine(), .flags = {"--capacity", "24MiB", "--workers", "1"}});
  const std::string value(64 << 10, 'x');
  for (int i = 0; node.try_call({"SET", std::to_string(i), value}).text == "OK";) ++i;
  EXPECT_TRUE(doctor_visit(patient_url(node)).finds_only({"space"}));

  node.call({"FLUSHALL"});
  const rlimit below_any_segment{8192, 8192};
  ASSERT_EQ(::prlimit(node.pid(), RLIMIT_FSIZE, &below_any_segment, nullptr), 0);
  ASSERT_TRUE(local::eventually([&] {
    node.try_call({"SET", "a", "1"});
    return node.info("state") == "failed";
  }));
  EXPECT_TRUE(doctor_visit(patient_url(node)).finds_only({"disk"}));
}

TEST(doctor_on_our_server, finds_a_node_with_another_topology_file) {
  const local::temporary_directory directory;
  local::cluster cluster(
      {.node = {.engine = our_engine(), .directory = directory.path()}, .topology_file = true});
  const auto file = local::topology_file_in(directory.path());
  json changed = json::parse(local::read_file(file));
  changed["epoch"] = 100;
  changed["shards"][0]["slots"] = json::parse("[[10, 5460]]");
  changed["shards"][1]["slots"].push_back({0, 9});
  local::write_file(file, changed.dump());
  local::server& odd = cluster.primary(2);
  odd.signal(SIGHUP);
  ASSERT_TRUE(
      local::eventually([&] { return odd.call({"CLUSTER", "SLOTS"}).elements.size() == 4; }));

  const doctor_visit visit(cluster.url() + "?timeout=30s");
  EXPECT_TRUE(visit.finds_only({"disagreement"}));
  EXPECT_TRUE(contains(visit.problems, "the map of " + odd.address().to_string() + " differs"));
  EXPECT_TRUE(contains(visit.problems, "10 slots: 0-9\n"));
}

TEST(doctor_on_our_server, finds_a_zone_with_most_primaries_and_a_failed_member) {
  if (!local::find_etcd()) return go_without("etcd is not installed");
  local::cluster cluster({.node = {.engine = our_engine()}, .replicas = 1});
  const std::string url = cluster.url() + "?timeout=30s";
  const doctor_visit healthy(url);
  EXPECT_TRUE(healthy.finds_only({}));
  EXPECT_EQ(healthy.report["gaps"], json::array());

  cluster.fail_over(cluster.replica(0));
  local::server& stopped = cluster.replica(2);
  stopped.stop();
  cluster.wait_until_ready();
  std::optional<doctor_visit> visit;
  EXPECT_TRUE(local::eventually(
      [&] { return visit.emplace(url).found == check_names{"crowded-zone", "lost-copy"}; }, 2min));
  EXPECT_TRUE(contains(visit->problems, "zone az-b has 2 of the 3 primaries"));
  EXPECT_TRUE(
      contains(visit->problems, stopped.address().to_string() + " is a member that has failed"));
}

}  // namespace
}  // namespace slotwise::test
