// A peer whose packets are dropped, in a network namespace that this program makes for itself.
#include "support/on_cluster.hpp"

#include <slotwise/local/failure.hpp>

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <fstream>

namespace slotwise::test {
namespace {

// Moves this thread, and all that it starts from now on, to a network with only a loopback device.
void enter_private_network() {
  if (::unshare(CLONE_NEWNET) != 0) {
    const auto user = ::geteuid();
    if (::unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
      throw local::failure("cannot make a network namespace", errno);
    }
    std::ofstream("/proc/self/uid_map") << "0 " + std::to_string(user) + " 1";
  }
  ifreq loopback{.ifr_ifrn = {.ifrn_name = "lo"}};
  loopback.ifr_flags = IFF_UP;
  const local::descriptor socket(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  if (::ioctl(socket.get(), SIOCSIFFLAGS, &loopback) != 0) {
    throw local::failure("cannot bring up the namespace's loopback device", errno);
  }
}

// Exists only inside the namespace, so that it can never touch the machine's own rules.
class private_firewall {
public:
  private_firewall() {
    enter_private_network();
    apply("add table inet test; add chain inet test in { type filter hook input priority 0; }");
  }

  void drop(const address& peer) const {
    const std::string port = std::to_string(peer.port);
    apply("add rule inet test in ip daddr " + peer.host + " tcp dport " + port + " drop; " +
          "add rule inet test in ip saddr " + peer.host + " tcp sport " + port + " drop");
  }
  void clear() const { apply("flush chain inet test in"); }

private:
  void apply(const std::string& commands) const {
    const auto done = local::run({.arguments = {program_, commands}});
    if (done.status != 0) throw local::failure("nft failed: " + done.errors);
  }

  std::string program_ = local::find_program("nft").value_or("/usr/sbin/nft");
};

class silent_peer : public both_clients<on_cluster> {
protected:
  void SetUp() override {
    try {
      static const private_firewall shared;
      firewall = &shared;
    } catch (const local::failure& obstacle) {
      GTEST_SKIP() << "needs nftables and the right to make a network namespace: "
                   << obstacle.what();
    }
    on_cluster::SetUp();
    settings.timeout = 300ms;
    settings.dead_after = 300ms;
  }

  void TearDown() override {
    if (firewall != nullptr) firewall->clear();
    on_cluster::TearDown();
  }

  test_client connect_and_lose_first_shard() {
    settings.connect_timeout = 1s;
    auto db = connect(settings);
    EXPECT_TRUE(eventually([&] { return db.get(key_in(0)).has_value(); }));
    before_ = db.stats();
    dials_before_ = db.stats_of(primary(0).address()).dials;
    firewall->drop(primary(0).address());
    return db;
  }

  void expect_redial_refresh_and_recovery(test_client& db) {
    EXPECT_TRUE(
        eventually([&] { return db.stats_of(primary(0).address()).dials > dials_before_; }));
    EXPECT_TRUE(eventually([&] { return db.stats().refreshes > before_.refreshes; }));
    EXPECT_TRUE(succeeded(db.exec(cmd::get(key_in(1)).timeout(30s))));
    firewall->clear();
    EXPECT_TRUE(eventually([&] { return db.get(key_in(0)).has_value(); }));
  }

  const private_firewall* firewall = nullptr;

private:
  stats before_;
  std::uint64_t dials_before_ = 0;
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(silent_peer);

TEST_P(silent_peer, that_owes_replies_is_dialled_again) {
  auto db = connect_and_lose_first_shard();
  EXPECT_TRUE(
      failed(db.exec(cmd::incr(key_in(0)).timeout(250ms)), errc::timeout, delivery::unknown));
  expect_redial_refresh_and_recovery(db);
}

TEST_P(silent_peer, that_is_idle_is_found_out) {
  settings.ping_interval = 200ms;
  auto db = connect_and_lose_first_shard();
  expect_redial_refresh_and_recovery(db);
}

TEST_P(silent_peer, as_the_only_seed_is_given_up_at_the_connect_timeout) {
  firewall->drop(primary(0).address());
  settings.seeds = {primary(0).address()};
  settings.connect_timeout = 200ms;
  const auto outcome = try_connect(settings);
  EXPECT_TRUE(mentions(outcome, primary(0).address().to_string()));
  EXPECT_TRUE(mentions(outcome, "200 ms"));
}

TEST_P(silent_peer, as_a_names_first_address_leaves_time_for_the_next) {
  firewall->drop({"127.0.0.2", primary(0).port()});
  settings.seeds = {{"db.test", primary(0).port()}};
  settings.resolver = [](const std::string&) {
    return std::vector<std::string>{"127.0.0.2", "127.0.0.1"};
  };
  settings.connect_timeout = 3s;
  EXPECT_TRUE(succeeded(try_connect(settings)));
}

}  // namespace
}  // namespace slotwise::test
