// Random commands get the same replies from slotwise-server as from a real Valkey 9.1.
// SLOTWISE_DIFFERENTIAL_SEED chooses other commands, SLOTWISE_DIFFERENTIAL_FAMILY one family, and
// SLOTWISE_DIFFERENTIAL_PERCENT more or fewer of them.
#include <slotwise/local/server.hpp>
#include <slotwise/local/wait.hpp>
#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "server/commands/random_commands.hpp"
#include "server/commands/server_pair.hpp"
#include "support/test_engine.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

class differential : public ::testing::Test {
protected:
  void SetUp() override {
    const auto engine = local::find_engine("valkey");
    if (!engine || !engine->at_least(9, 1)) return go_without("needs Valkey 9.1");
    // Valkey notices that a blocked command has timed out only `hz` times a second.
    valkey.emplace(
        local::server_options{.engine = *engine, .clustered = true, .config = {"hz 200"}});
    valkey->call({"cluster", "addslotsrange", "0", "16383"});
    ASSERT_TRUE(local::eventually(
        [&] { return valkey->call({"cluster", "info"}).field("cluster_state") == "ok"; }));

    const char* chosen = std::getenv("SLOTWISE_DIFFERENTIAL_SEED");
    seed = chosen != nullptr ? proto::parse_number<std::uint64_t>(chosen).value() : 1;
    std::cout << "SLOTWISE_DIFFERENTIAL_SEED=" << seed << std::endl;
  }

  // So many commands of each family.
  void run_round(local::server& ours, int protocol, std::size_t commands) {
    server_pair servers(valkey->address(), ours.address(), protocol);
    servers.compare_contents();
    for (const family* focus : all_families()) {
      if (only_family != nullptr && focus->name != only_family) continue;
      run_family(servers, *focus, commands * percent / 100);
      if (HasFailure()) return;
      servers.compare_contents();
    }
    succeeded.merge(servers.succeeded);
  }

  bool covers_everything() const { return only_family == nullptr && percent >= 100; }

  const char* only_family = std::getenv("SLOTWISE_DIFFERENTIAL_FAMILY");
  std::size_t percent = test_setting("SLOTWISE_DIFFERENTIAL_PERCENT", 100);
  std::optional<local::server> valkey;
  std::uint64_t seed = 0;
  std::set<std::string> succeeded;

private:
  // Half of the batches are one command, and the others a pipeline or a transaction.
  void run_family(server_pair& servers, const family& focus, std::size_t commands) {
    ++rounds_;
    random_commands source(1000 * seed + rounds_, focus);
    dice sizes(rounds_);
    for (std::size_t sent = 0; sent < commands && !HasFailure();) {
      std::vector<command_words> batch(sizes.one_in(2) ? 1 : sizes.between(2, 30));
      for (command_words& command : batch) command = source.next();
      sizes.one_in(5) ? servers.run_as_transaction(batch) : servers.run(batch);
      sent += batch.size();
    }
  }

  std::uint64_t rounds_ = 0;
};

TEST_F(differential, every_data_command_answers_as_valkey_does) {
  local::server ours({.engine = our_engine(), .flags = {"--workers", "1"}});
  for (const int protocol : {2, 3}) run_round(ours, protocol, 2000);
  if (HasFailure() || !covers_everything()) return;
  // These are drawn too seldom to count on.
  server_pair servers(valkey->address(), ours.address(), 3);
  servers.run({{"flushall"}, {"flushdb"}, {"function", "flush"}});
  succeeded.merge(servers.succeeded);

  const auto names = ours.call({"command", "list"}).elements;
  ASSERT_GT(names.size(), succeeded.size());
  for (const local::admin_reply& name : names) {
    const proto::command_info* info = proto::find_command(name.text);
    if (info == nullptr || !info->has(proto::flag::write | proto::flag::readonly)) continue;
    EXPECT_TRUE(succeeded.contains(name.text)) << name.text << " needs a form in forms/";
  }
}

TEST_F(differential, answers_stay_the_same_from_disk_through_cleaning_and_restarts) {
  seed += 1'000'000;
  const auto flags = [](int workers) -> std::vector<std::string> {
    return {"--workers", std::to_string(workers), "--cache", "64KiB", "--capacity", "32MiB"};
  };
  local::server ours({.engine = our_engine(), .flags = flags(3)});
  std::uint64_t cleaned = 0;
  std::uint64_t misses = 0;
  for (const int workers : {2, 1, 4, 3}) {
    run_round(ours, workers % 2 == 0 ? 2 : 3, 800);
    if (HasFailure()) return;
    cleaned += std::stoull(ours.info("cleaned_segments"));
    misses += std::stoull(ours.info("cache_misses"));
    ASSERT_EQ(ours.stop(), 0) << ours.log();
    ours.restart(flags(workers));
  }
  run_round(ours, 3, 0);
  if (!covers_everything()) return;
  EXPECT_GT(cleaned, 0);
  EXPECT_GT(misses, 1000);
}

TEST_F(differential, transactions_begin_and_end_as_valkeys_do) {
  local::server ours({.engine = our_engine(), .flags = {"--workers", "3"}});
  const std::vector<command_words> steps = {{"multi"},
                                            {"multi"},
                                            {"exec"},
                                            {"exec"},
                                            {"exec"},
                                            {"exec", "x"},
                                            {"discard"},
                                            {"reset"},
                                            {"watch", "{a}1"},
                                            {"watch", "{a}2", "{a}3"},
                                            {"watch", "c"},
                                            {"watch", "a", "b"},
                                            {"watch"},
                                            {"unwatch"},
                                            {"incr", "{a}1"},
                                            {"set", "{a}2", "x"},
                                            {"incr", "{a}2"},
                                            {"del", "{a}1"},
                                            {"get", "{a}3"},
                                            {"incr", "c"},
                                            {"blpop", "{a}1", "-1"},
                                            {"nonsense"},
                                            {"ping"},
                                            {"select", "1"},
                                            {"client", "getname"},
                                            {"client", "reply", "on"},
                                            {"client", "unblock", "0"},
                                            {"hello", "4"}};
  dice random(seed);
  std::vector<command_words> commands(3000);
  for (command_words& command : commands) command = steps[random.below(steps.size())];
  server_pair(valkey->address(), ours.address(), 3).run(commands);
}

TEST_F(differential, the_edges_of_limits_are_valkeys) {
  local::server ours({.engine = our_engine()});
  std::string stars;
  for (int count = 0; count < 1000; ++count) stars += "*?";
  server_pair(valkey->address(), ours.address(), 3)
      .run({
          {"set", std::string(2000, 'k'), "1"},
          {"keys", stars + "*"},
          {"keys", stars + "*?*"},
          {"set", "", "1"},
          {"keys", "*"},
          {"keys", "**"},
          {"keys", ""},
          {"mset", "{l}a", std::string(11'585, 'a'), "{l}b", std::string(11'585, 'b')},
          {"lcs", "{l}a", "{l}b"},
          {"incrbyfloat", "float", "1." + std::string(5117, '0')},
          {"incrbyfloat", "float", "1." + std::string(5118, '0')},
          {"hset", "hash", "long", "1." + std::string(3000, '0')},
          {"hincrbyfloat", "hash", "long", "-1e4932"},
          {"hincrbyfloat", "hash", "long", "-1e4932"},
          {"expire", "hash", "1", std::string("a\r\nb\0c", 6)},
      });
}

}  // namespace
}  // namespace slotwise::test
