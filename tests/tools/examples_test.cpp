// The examples and the demo, run as their comments say.
#include <csignal>

#include "programs.hpp"

namespace slotwise::test {
namespace {

class examples : public on_suite_cluster {
protected:
  static local::finished_process run(words arguments) {
    return background_program(std::move(arguments)).finish();
  }

  /// How many predictions had every feature.
  static int complete_in(const local::finished_process& served) {
    EXPECT_TRUE(exited_with(served, 0));
    const auto end = served.output.find(" had every feature");
    return std::stoi(served.output.substr(served.output.rfind('\n', end) + 1));
  }
};

TEST_F(examples, the_short_ones_write_and_read) {
  EXPECT_EQ(run({"blocking", url()}).output, "ada\n(nobody)\n");
  EXPECT_EQ(run({"coroutine", url()}).output, "visit 1\nada\n(nobody)\n");
}

TEST_F(examples, the_session_store_ends_all_of_a_users_sessions) {
  EXPECT_EQ(run({"session_store", url()}).output,
            "logged in on the laptop\nnot logged in\nended 2 sessions\nnot logged in\n");
}

TEST_F(examples, the_rate_limiter_holds_each_caller_to_a_limit_that_processes_share) {
  const std::string first = run({"rate_limiter", url()}).output;
  EXPECT_TRUE(
      contains(first, "ada may go ahead\nada may go ahead\nada may go ahead\nada must wait "));
  EXPECT_TRUE(first.ends_with(" minutes\nbob may go ahead\n"));
  EXPECT_TRUE(run({"rate_limiter", url()}).output.starts_with("ada must wait "));
}

TEST_F(examples, the_stream_consumer_takes_over_a_dead_workers_job_and_waits_for_more) {
  local::server& owner = cluster().primary(cluster().shard_of("jobs"));
  owner.call({"XADD", "jobs", "1-0", "task", "resize"});
  owner.call({"XGROUP", "CREATE", "jobs", "workers", "0"});
  owner.call({"XREADGROUP", "GROUP", "workers", "dead", "STREAMS", "jobs", ">"});

  background_program worker({"stream_consumer", url(), "alive", "0"});
  worker.wait_for_output("resize");
  owner.call({"XADD", "jobs", "2-0", "task", "stop"});
  const auto ended = worker.finish();
  EXPECT_TRUE(exited_with(ended, 0));
  EXPECT_EQ(ended.output, "1-0 resize\n2-0 stop\n");
  EXPECT_EQ(owner.call({"XPENDING", "jobs", "workers"})[0].integer, 0);
}

TEST_F(examples, all_name_a_seed_that_they_cannot_reach) {
  const local::reserved_port closed;
  const std::string seed = closed.address().to_string();
  for (const words& command : std::vector<words>{{"blocking", seed},
                                                 {"coroutine", seed},
                                                 {"rate_limiter", seed},
                                                 {"session_store", seed},
                                                 {"stream_consumer", seed},
                                                 {"feature_store", "serve", seed, "1s"}}) {
    const auto failed = run(command);
    EXPECT_TRUE(exited_with(failed, 1));
    EXPECT_TRUE(contains(failed.errors, seed));
  }
}

TEST_F(examples, the_feature_store_predicts_from_defaults_or_replicas_while_a_node_is_frozen) {
  ASSERT_TRUE(exited_with(run({"feature_store", "load", url()}), 0));
  cluster().primary(1).freeze();
  const auto from_primaries = run({"feature_store", "serve", url(), "1s"});
  const auto from_any_copy = run({"feature_store", "serve", url("read=zone&zone=az-b"), "3s"});
  cluster().primary(1).thaw();

  EXPECT_TRUE(contains(from_primaries.output, "100 predictions: p50 "));
  EXPECT_EQ(complete_in(from_primaries), 0);
  EXPECT_GT(complete_in(from_any_copy), 0);
  EXPECT_TRUE(contains(from_any_copy.output, "slotwise_client_reads_total{"));
}

class demo : public ::testing::Test {
protected:
  void SetUp() override {
    if (!local::find_etcd()) go_without("needs etcd-server");
  }

  background_program start() const {
    return background_program({SLOTWISE_DEMO, bin_directory()},
                              {"TMPDIR=" + files.path().string()});
  }

  const local::temporary_directory files;
};

TEST_F(demo, runs_every_step_and_leaves_nothing) {
  const auto ran = start().finish();
  // Whether the drill meets its objective is a matter of speed, which is not for a test to judge.
  EXPECT_TRUE(exited_with(ran, contains(ran.output, "\nFAIL: ") ? 1 : 0));
  for (const char* part :
       {"700 predictions", "slotwise_client_requests_total", "shared pool of five",
        "healthy shards answered", "takes writes again", "Stopped 8 nodes and etcd"}) {
    EXPECT_TRUE(contains(ran.output, part));
  }
  EXPECT_TRUE(std::filesystem::is_empty(files.path()));
}

TEST_F(demo, leaves_nothing_when_it_is_ended_while_a_node_is_frozen) {
  auto running = start();
  running.wait_for_output("is frozen");
  running.signal(SIGTERM);
  const auto ended = running.finish();
  EXPECT_TRUE(exited_with(ended, 1));
  EXPECT_TRUE(contains(ended.output, "Stopped 9 nodes"));
  EXPECT_TRUE(std::filesystem::is_empty(files.path()));
}

}  // namespace
}  // namespace slotwise::test
