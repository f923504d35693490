// slotwise-bench at small sizes. Its times are not checked; its counts are.
#include "programs.hpp"

namespace slotwise::test {
namespace {

local::finished_process run_bench(words flags, const words& environment = {}) {
  flags.insert(flags.begin(), "slotwise-bench");
  flags.insert(flags.end(), {"--rounds", "1", "--round-time", "100ms", "--json"});
  return background_program(flags, environment).finish();
}

double median_in(const local::finished_process& ran, const char* work, const char* row,
                 const char* figure) {
  return json::parse(ran.output).at("work").at(work).at(row).at(figure).at("median");
}

TEST(benchmark, measures_our_server_at_a_small_size) {
  const auto ran =
      run_bench({"--work", "get,connections,keys,hot-get,set,workers,steady,memory,restart",
                 "--servers", "slotwise", "--keys", "4K", "--memory", "2GiB"});
  ASSERT_TRUE(exited_with(ran, 0));
  for (const char* work : {"get", "connections", "keys", "hot-get", "set", "workers-set"}) {
    EXPECT_GT(median_in(ran, work, "slotwise", "ops_per_second"), 0) << work;
  }
  EXPECT_GT(median_in(ran, "steady", "slotwise", "p999_us"), 0);
  EXPECT_GT(median_in(ran, "memory", "with a TTL", "index_bytes_per_key"), 0);
  EXPECT_GT(median_in(ran, "restart", "slotwise", "read_mib"), 0);
}

using client_benchmark = on_suite_cluster;

TEST_F(client_benchmark, a_get_allocates_only_its_value_and_nothing_into_a_buffer) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer has the allocator to itself";
#endif
  const auto ran =
      run_bench({"--work", "allocations", "--clients", "floor,slotwise,slotwise-into"});
  ASSERT_TRUE(exited_with(ran, 0));
  const json of_floor = json::parse(ran.output).at("work").at("allocations").at("floor");
  EXPECT_TRUE(of_floor.at("per_async_get").at("slotwise_over_this").is_null()) << of_floor;
  // Timers allocate too, but by the clock and not by the call.
  for (const char* figure : {"per_async_get", "per_blocking_get"}) {
    EXPECT_NEAR(median_in(ran, "allocations", "slotwise", figure), 1, 0.25) << figure;
    EXPECT_NEAR(median_in(ran, "allocations", "slotwise-into", figure), 0, 0.25) << figure;
  }
}

TEST_F(client_benchmark, loads_a_cluster_with_keys_that_expire) {
  const auto ran = run_bench({"--url", "-", "--keys", "0300", "--value-size", "2KiB", "--rate",
                              "500", "--distribution", "zipf", "--prefix", "trial:"},
                             {"SLOTWISE_URL=" + url()});
  ASSERT_TRUE(exited_with(ran, 0));
  EXPECT_TRUE(contains(ran.output, "10% SETs, 500 calls a second; 300 keys"));
  EXPECT_GT(median_in(ran, "load", "slotwise", "answered_per_second"), 0);
  EXPECT_LE(median_in(ran, "load", "slotwise", "answered_per_second"),
            10 * median_in(ran, "totals", "slotwise", "calls"));
  EXPECT_EQ(median_in(ran, "totals", "slotwise", "missing"), 0);
  for (const std::string key : {"trial:00000000", "trial:00000299"}) {
    local::server& owner = cluster().primary(cluster().shard_of(key));
    EXPECT_EQ(owner.call({"STRLEN", key}).integer, 2048);
    EXPECT_GT(owner.call({"TTL", key}).integer, 0);
  }
}

TEST_F(client_benchmark, reports_calls_that_fail) {
  cluster().primary(cluster().shard_of("list:00000000")).call({"RPUSH", "list:00000000", "x"});
  const auto ran =
      run_bench({"--url", url(), "--keys", "1", "--prefix", "list:", "--no-fill", "--writes", "0"});
  EXPECT_TRUE(exited_with(ran, 1));
  EXPECT_TRUE(contains(ran.output, "WRONGTYPE"));
  EXPECT_EQ(median_in(ran, "totals", "slotwise", "failed"),
            median_in(ran, "totals", "slotwise", "calls"));
}

TEST(benchmark, refuses_flags_that_make_no_sense) {
  for (const words& flags :
       std::vector<words>{{"--rate", "10"},
                          {"--value-size", "1MiB"},
                          {"--memory", "600"},
                          {"--soak-time", "30"},
                          {"--ulr=valkey://:secret@127.0.0.1:1"},
                          {"--work", "127.0.0.1:1?password=secret"},
                          {"--work", "valkey://:secret@127.0.0.1:1,127.0.0.1:2"},
                          {"--url", "ftp://user:secret@127.0.0.1"},
                          {"--url", "127.0.0.1:1", "--rate", "nan"},
                          {"--url", "127.0.0.1:1", "--work", "get"}}) {
    const auto ran = run_bench(flags);
    EXPECT_TRUE(exited_with(ran, 2)) << flags.back();
    EXPECT_FALSE(contains(ran.errors, "secret"));
  }
}

}  // namespace
}  // namespace slotwise::test
