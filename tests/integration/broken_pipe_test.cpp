// Writing to a peer that has gone must not raise SIGPIPE, which would end the application.
#include "on_secure_cluster.hpp"

#include <slotwise/async_client.hpp>

#include <asio/io_context.hpp>

#include <csignal>

namespace slotwise::test {
namespace {

// The node hangs up while the loop is not running, so the client learns of it only by writing: the
// first write draws a reset, and the second meets the broken pipe.
void write_after_hang_up(const options& settings, local::server& node) {
  ASSERT_NE(std::signal(SIGPIPE, SIG_DFL), SIG_ERR);
  asio::io_context context;
  async_client db(context.get_executor(), settings);
  std::vector<result<reply>> outcomes;
  const auto run = [&](batch<reply> commands) {
    db.async_exec(std::move(commands), [&](std::vector<result<reply>> all) {
      outcomes = std::move(all);
      context.stop();
    });
    context.restart();
    context.run_for(30s);
  };

  run(batch().add(cmd::get("k")));
  ASSERT_TRUE(all_succeeded(outcomes));
  node.call({"CLIENT", "KILL", "TYPE", "normal"});
  run(batch().add(cmd::set("k", "small")).add(cmd::set("k", std::string(1 << 20, 'x'))));
  EXPECT_TRUE(failed(outcomes.at(0), errc::connection_lost, delivery::unknown));
  run(batch().add(cmd::get("k")));
  EXPECT_TRUE(all_succeeded(outcomes));
}

using broken_pipe = on_secure_cluster;

TEST_F(broken_pipe, raises_no_signal_in_plain_text) {
  local::server plain({.engine = test_engine()});
  write_after_hang_up(patient_options(plain.address()), plain);
}

TEST_F(broken_pipe, raises_no_signal_with_tls) {
  write_after_hang_up(settings, cluster().primary(cluster().shard_of("k")));
}

}  // namespace
}  // namespace slotwise::test
