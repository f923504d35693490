// `slotwise plan`: its arithmetic, its price file, and what it makes of a live cluster.
#include "programs.hpp"

namespace slotwise::test {
namespace {

json plan_of(words flags) {
  flags.insert(flags.begin(), {"plan", "--json"});
  const auto ran = run_slotwise(flags);
  EXPECT_TRUE(exited_with(ran, 0));
  return json::parse(ran.output);
}

TEST(plan, reproduces_the_published_case_to_the_cent) {
  const auto ran = run_slotwise({"plan", "--data", "2400GiB", "--no-overheads"});
  EXPECT_TRUE(exited_with(ran, 0));
  for (const char* part : {"300 x memory-16", "$27,594.00", "2 x ssd-3840, memory-16 as voter",
                           "$2,100.94", "92.4% less"}) {
    EXPECT_TRUE(contains(ran.output, part));
  }
}

TEST(plan, adds_the_measured_overheads) {
  const json plan = plan_of({"--keys=2B", "--key-size=16", "--value-size=1KiB", "--expiring=50%"});
  EXPECT_EQ(plan["data_bytes"], 2'000'000'000LL * 1040);
  EXPECT_EQ(plan["valkey_bytes"], 2'000'000'000LL * (1350 + 19));
  EXPECT_EQ(plan["log_bytes"], 2'000'000'000LL * (1040 + 56 + 8));
  EXPECT_EQ(plan["dram"]["shards"], 213) << "2,550 GiB in machines of 12";
  EXPECT_EQ(plan["ssd"]["shards"], 1);
  EXPECT_EQ(plan["replicas_per_shard"], 1);
}

TEST(plan, is_bound_by_the_index_for_small_keys_and_needs_no_voter_among_three_nodes) {
  const json small = plan_of({"--keys", "10B", "--value-size", "8"})["ssd"];
  EXPECT_EQ(small["shards"], 3) << "285 GiB of index in machines of 95.5";
  EXPECT_EQ(small["voters"], 0);
  for (const char* replicas : {"0", "2"}) {
    EXPECT_EQ(
        plan_of({"--data=1TiB", "--value-size=1KiB", "--replicas", replicas})["ssd"]["voters"], 0);
  }
}

TEST(plan, says_when_dram_is_cheaper) {
  EXPECT_TRUE(contains(run_slotwise({"plan", "--keys=1M", "--value-size=100"}).output, "% more"));
}

TEST(plan, refuses_sizes_that_do_not_describe_the_data) {
  for (const auto& [flags, cause] : std::vector<std::pair<words, std::string>>{
           {{"plan"}, "give two of"},
           {{"plan", "--keys=1M", "--value-size=1", "--data=1GiB"}, "give two of"},
           {{"plan", "--data=1GiB"}, "--no-overheads"},
           {{"plan", "--data=2400"}, "with its unit"},
           {{"plan", "--keys=1,000", "--value-size=1"}, "--keys takes"},
           {{"plan", "--keys=1B", "--data=1GiB"}, "--key-size"},
           {{"plan", "127.0.0.1:1", "--value-size=1"}, "only --keys"}}) {
    const auto refused = run_slotwise(flags);
    EXPECT_TRUE(exited_with(refused, 2));
    EXPECT_TRUE(contains(refused.errors, cause));
  }
}

class price_file : public ::testing::Test {
protected:
  words with(std::string_view text) const {
    local::write_file(file, text);
    return {"--data=2400GiB", "--no-overheads", "--prices", file};
  }

  const local::temporary_directory scratch;
  const std::string file = scratch.path() / "my prices.json";
};

TEST_F(price_file, reads_the_same_however_it_was_typed_or_saved) {
  const json built_in = plan_of({"--data=2400GiB", "--no-overheads"});
  EXPECT_EQ(built_in["ssd"]["monthly_cents"], 210094);
  EXPECT_EQ(plan_of(with(run_slotwise({"plan", "--print-prices"}).output)), built_in);
  EXPECT_EQ(
      plan_of(with("\uFEFF{\r\n\t\"machines\" : [\r\n"
                   "{\"ssd\": \"3840gb\", \"memory\": \" 0.125  TiB\", \"name\": \"ssd-3840\","
                   " \"price_per_hour\": \"$1.376\"},\r\n"
                   "{\"name\": \"memory-16\", \"memory\": \"16\u00a0GB\", \"ssd\": 0,"
                   " \"price_per_hour\": 1.26e-1}\r\n], \"version\": 1.0}\r\n\r\n")),
      built_in);
}

TEST_F(price_file, gives_the_cheapest_machines_in_its_own_currency) {
  const json plan = plan_of(with(R"({"version": 1, "currency": "EUR", "hours_per_month": 100,
    "machines": [
      {"name": "dear", "memory": "8GiB", "ssd": "8TB", "price_per_hour": 3},
      {"name": "small", "memory": "8GiB", "ssd": "1TB", "price_per_hour": "0.5 EUR"},
      {"name": "wide", "memory": "1200GiB", "price_per_hour": 10}]})"));
  EXPECT_EQ(plan["currency"], "EUR");
  EXPECT_EQ(plan["dram"]["machine"], "wide");
  EXPECT_EQ(plan["dram"]["monthly_cents"], 4 * 10 * 100 * 100);
  EXPECT_EQ(plan["ssd"]["machine"], "small");
  EXPECT_EQ(plan["ssd"]["monthly_cents"], 6 * 50 * 100);
}

TEST_F(price_file, mistakes_are_named_with_their_place) {
  const auto machine = [](const std::string& fields) {
    return "{\"version\": 1, \"machines\": [\n{\"name\": \"a\", " + fields + "}]}";
  };
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {R"({"version": 2})", "only version 1"},
           {"{", "line 1"},
           {machine(R"("memory": 16, "price_per_hour": 1)"),
            "line 2, column 15: machines[0].memory"},
           {machine(R"("memory": "1GiB", "ssd": "3,84 TB", "price_per_hour": 1)"), "no comma"},
           {machine(R"("memory": "1GiB", "price_per_hour": "1,376")"), "no comma"},
           {machine(R"("memory": "1GiB", "price_per_hour": -1)"), "price_per_hour: must be"},
           {machine(R"("memory": "1GiB", "price": 1)"), "unknown field \"price\""},
           {machine(R"("memory": "1GiB", "price_per_hour": 1)"), "at least one machine with"}}) {
    words command = with(text);
    command.insert(command.begin(), "plan");
    const auto refused = run_slotwise(command);
    EXPECT_TRUE(exited_with(refused, 2));
    EXPECT_TRUE(contains(refused.errors, "price file " + file));
    EXPECT_TRUE(contains(refused.errors, cause));
  }
}

using sampled_plan = on_suite_cluster;

TEST_F(sampled_plan, weighs_each_shard_by_its_keys) {
  EXPECT_TRUE(contains(run_slotwise({"plan", url()}).errors, "has no keys"));
  // Each shard's keys are alike, so that chance changes nothing.
  const auto name = [](std::size_t shard, int n) {
    return '{' + key_in(shard) + '}' + std::to_string(1000 + n);
  };
  const std::string text(100, 'v');
  for (int n = 0; n < 30; ++n) cluster().primary(0).call({"SET", name(0, n), text, "EX", "9999"});
  for (int n = 0; n < 10; ++n) {
    cluster().primary(1).call({"HSET", name(1, n), "a", text, "b", text});
  }
  for (int n = 0; n < 20; ++n) cluster().primary(2).call({"RPUSH", name(2, 0), text});
  const std::size_t bytes =
      30 * (name(0, 0).size() + 100) + 10 * (name(1, 0).size() + 202) + name(2, 0).size() + 2000;

  const json plan = plan_of({url(), "--samples", "100"});
  EXPECT_EQ(plan["keys"], 41);
  EXPECT_EQ(plan["data_bytes"], bytes);
  EXPECT_GT(plan["valkey_bytes"], bytes);
  EXPECT_EQ(plan_of({url(), "--samples", "10", "--keys", "41M"})["data_bytes"], bytes * 1'000'000);
}

}  // namespace
}  // namespace slotwise::test
