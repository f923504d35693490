// What must cause no failover, or only planned ones.
#include "history.hpp"

#include <slotwise/local/certificate_authority.hpp>
#include "support/raw_client.hpp"

#include <fcntl.h>

#include <csignal>

#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

class steadiness : public etcd_cluster {
protected:
  std::vector<control::term> terms() {
    std::vector<control::term> found;
    for (std::size_t n = 0; n < shard_ids.size(); ++n) found.push_back(record(n).in_term);
    return found;
  }

  bool all_say(const std::string& field, const std::string& value) const {
    return std::ranges::all_of(nodes, [&](auto& each) { return each->info(field) == value; });
  }
};

TEST_F(steadiness, shards_serve_while_etcd_is_down_and_keep_their_primaries_when_it_returns) {
  if (!start({.shards = 2, .replicas = 1, .harms_etcd = true})) return;
  const auto before = terms();
  EXPECT_LT(static_cast<std::uint64_t>(record(0).primary_run), std::uint64_t{1} << 53U)
      << "every reader of JSON must get it exactly";
  shard_load load(patient_client(), tags());

  for (std::size_t n = 0; n < 3; ++n) meta->member(n).kill();
  ASSERT_TRUE(eventually([&] { return all_say("meta_lease_held", "0"); }));
  EXPECT_TRUE(all_say("meta_reachable", "0"));
  EXPECT_NE(nodes.front()->info("meta_shard_term"), "");
  load.writable_after(now() + 1s);

  for (std::size_t n = 0; n < 3; ++n) meta->member(n).launch();
  ASSERT_TRUE(eventually([&] { return all_say("meta_lease_held", "1"); }));
  load.writable_after(now() + 5s);  // By then etcd has ended any lease that was not renewed.
  EXPECT_EQ(terms(), before);
  for (const std::size_t shard : {0, 1}) EXPECT_THAT(load.of(shard).errors(), IsEmpty());
  EXPECT_EQ(load.stop_and_count_lost(), 0U);
}

TEST_F(steadiness, a_node_that_slept_through_a_compaction_reads_everything_again) {
  if (!start({.replicas = 1, .spare = true, .harms_etcd = true})) return;
  local::server& sleeper = *nodes.front();
  sleeper.freeze();
  // Or else the changes would wait for it in its socket.
  for (std::size_t n = 0; n < 3; ++n) meta->member(n).launch();
  local::server& successor = replica();
  EXPECT_EQ(
      wait_for_end(submit({.kind = control::request_kind::failover, .shard = shard_ids[0]})).state,
      control::request_state::done);
  etcdctl(meta->urls(), {"compact", std::to_string(static_cast<std::int64_t>(state().revision()))});

  sleeper.thaw();
  wait_until_settled();
  EXPECT_THAT(sleeper.try_call({"GET", "k"}).text, HasSubstr(successor.address().to_string()));
}

TEST_F(steadiness, saturated_processors_and_disks_cause_no_failover) {
  if (!start({.shards = 2, .replicas = 1})) return;
  const std::chrono::seconds length(test_setting("SLOTWISE_SATURATION_SECONDS", 5));
  const auto before = terms();
  const shard_load load(default_client(), tags());
  {
    const local::temporary_directory scratch;
    const std::string block(std::size_t{8} << 20U, 'x');
    const repeating processors(4 * std::thread::hardware_concurrency(), [](std::size_t) {});
    const repeating disk(2, [&](std::size_t n) {
      const auto path = scratch.path() / std::to_string(n);
      const local::descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_DSYNC, 0600));
      EXPECT_EQ(::write(file.get(), block.data(), block.size()), std::ssize(block));
    });
    client db = client::connect(patient_client()).value();
    const repeating flood(2, [&](std::size_t shard) {
      batch<void> writes;
      for (int n = 0; n < 200; ++n) {
        writes.add(cmd::set(tags()[shard] + "flood" + std::to_string(n), block.substr(0, 4096)));
      }
      db.exec(writes);
    });
    std::this_thread::sleep_for(length);
  }
  load.writable_after(now());
  EXPECT_EQ(terms(), before);
  EXPECT_TRUE(all_say("meta_leases_lost", "0"));
}

TEST_F(steadiness, a_rolling_restart_loses_no_write) {
  if (!start({.replicas = 1})) return;
  shard_load load(patient_client(), tags());
  // The shard is handed over twice, and the client doubts news that follows so soon on other news.
  for (local::server* each : {&replica(), &primary(), &replica()}) {
    EXPECT_EQ(each->stop(), 0);
    EXPECT_NE(&primary(), each);
    EXPECT_FALSE(state().live().contains(each->id()));
    load.writable_after(now());
    each->restart();
    wait_until_settled();
  }
  EXPECT_EQ(primary().info("sync_full"), "0");
  load.writable_after(now());
  EXPECT_EQ(load.stop_and_count_lost(), 0U);
  EXPECT_THAT(load.of(0).errors(), IsEmpty());
}

TEST_F(steadiness, a_primary_that_stops_closes_quiet_connections_while_it_still_redirects) {
  if (!start({.replicas = 1})) return;
  local::server& leaving = primary();
  raw_client quiet(leaving.address());
  raw_client subscriber(leaving.address());
  quiet.call({"PING"});
  subscriber.call({"SUBSCRIBE", "news"});

  leaving.signal(SIGTERM);
  ASSERT_TRUE(quiet.closes());
  EXPECT_THAT(raw_client(leaving.address()).call({"SET", "k", "v"}), HasSubstr("-MOVED "));
  EXPECT_THAT(subscriber.call({"PING"}), HasSubstr("pong"));
  EXPECT_EQ(leaving.stop(), 0);
}

class joining : public needs_etcd {};

TEST_F(joining, a_node_waits_for_etcd_and_then_for_a_cluster_and_says_so) {
  local::certificate_authority authority;
  const local::identity member = authority.issue("IP:127.0.0.1");
  const local::etcd meta(
      {.tls = {{member.certificate, member.key, authority.file()}}, .flags = {"--bcrypt-cost=4"}});
  require_login(meta.urls(), "hunter2", {"--cacert=" + authority.file().string()});
  meta.member(0).kill();

  local::server node(small_node({"--meta=" + meta.urls(), "--meta-ca=" + authority.file().string(),
                                 "--meta-user=cache", "--meta-password=hunter2"}));
  const auto says = [&](const char* text) { return node.log().find(text) != std::string::npos; };
  EXPECT_TRUE(eventually([&] { return says("waiting for etcd"); })) << node.log();
  EXPECT_THAT(node.try_call({"SET", "k", "v"}).text, HasSubstr("CLUSTERDOWN"));
  EXPECT_TRUE(eventually([&] { return node.info("meta_problem").starts_with(meta.urls()); }));

  meta.member(0).launch();
  EXPECT_TRUE(eventually([&] { return node.info("meta_controller") == "1"; })) << node.log();
  EXPECT_TRUE(eventually([&] { return says("slotwise cluster create"); })) << node.log();
  EXPECT_THAT(node.try_call({"SET", "k", "v"}).text, HasSubstr("CLUSTERDOWN"));
  EXPECT_THAT(http_get(node.metrics_address(), "/metrics").body,
              HasSubstr("\nslotwise_server_meta_reachable 1"));
  EXPECT_EQ(node.call({"CONFIG", "GET", "meta-password"})[1].text, "(redacted)");
  EXPECT_EQ(node.stop(), 0);
  EXPECT_FALSE(says("hunter2"));
}

}  // namespace
}  // namespace slotwise::test
