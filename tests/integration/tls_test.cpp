// TLS against a real cluster: what is verified, mutual TLS, SNI, resumption and rotation.
#include "on_secure_cluster.hpp"

#include <sys/socket.h>

#include <array>
#include <cstdlib>

namespace slotwise::test {
namespace {

class tls : public both_clients<on_secure_cluster> {
protected:
  verdict works() {
    auto db = try_connect(settings);
    return db ? reaches_every_node(*db) : unexpected(db.error());
  }

  verdict is_refused_for(std::string_view cause) {
    const auto db = try_connect(settings);
    const verdict refused = failed(db, errc::tls_failed, delivery::not_sent);
    return refused ? mentions(db, cause) : refused;
  }

  void seed_by_name(const std::string& name) {
    settings.seeds = {{name, cluster().primary(0).port()}};
    settings.resolver = [](const std::string&) { return std::vector<std::string>{"127.0.0.1"}; };
  }

  void present(const local::identity& certified) {
    settings.tls.cert = certified.certificate;
    settings.tls.key = certified.key;
  }

  // The first message of a handshake with `host`, which is not encrypted.
  std::string client_hello_to(const std::string& host) {
    const local::reserved_port port;
    const local::descriptor listener = port.listen();
    seed_by_name(host);
    settings.seeds[0].port = port.number();
    settings.lazy_connect = true;
    const auto db = connect(settings);
    local::descriptor peer;
    EXPECT_TRUE(eventually([&] {
      return bool(peer =
                      local::descriptor(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
    }));
    std::array<char, 4096> bytes{};
    const auto size = ::recv(peer.get(), bytes.data(), bytes.size(), 0);
    EXPECT_GT(size, 0);
    return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
  }

  static void install(const std::filesystem::path& from, const std::filesystem::path& to) {
    local::write_file(to, local::read_file(from));
  }
};
SLOTWISE_RUN_ON_BOTH_CLIENTS(tls);

TEST_P(tls, carries_small_and_large_values_to_every_node) {
  auto db = connect(settings);
  EXPECT_TRUE(reaches_every_node(db));
  const std::string large(5 << 20, 'x');
  EXPECT_TRUE(succeeded(db.set("k", large)));
  EXPECT_TRUE(gave(db.get("k"), large));
}

TEST_P(tls, refuses_a_certificate_of_another_authority_unless_told_not_to_verify) {
  const local::certificate_authority other;
  settings.tls.ca = other.file();
  EXPECT_TRUE(is_refused_for("certificate"));
  settings.tls.verify = false;
  EXPECT_TRUE(works());
}

TEST_P(tls, trusts_the_systems_authorities_by_default) {
  settings.tls.ca.clear();
  EXPECT_TRUE(is_refused_for("certificate"));
  ::setenv("SSL_CERT_FILE", authority().file().c_str(), 1);
  EXPECT_TRUE(works());
  ::unsetenv("SSL_CERT_FILE");
}

TEST_P(tls, refuses_a_certificate_that_has_expired) {
  serve_with(authority().issue("IP:127.0.0.1", -1h));
  EXPECT_TRUE(is_refused_for("expired"));
}

TEST_P(tls, refuses_a_certificate_for_another_name_unless_that_name_is_configured) {
  serve_with(authority().issue("DNS:db.test"));
  EXPECT_TRUE(is_refused_for("tls_server_name"));
  settings.tls.server_name = "other.test";
  EXPECT_TRUE(is_refused_for("other.test"));
  settings.tls.server_name = "db.test";
  EXPECT_TRUE(works());
}

TEST_P(tls, ignores_the_common_name_of_a_certificate_that_lists_its_names) {
  serve_with(authority().issue("IP:127.0.0.2"));
  settings.tls.server_name = "common-name.test";
  EXPECT_TRUE(is_refused_for("common-name.test"));
}

TEST_P(tls, verifies_nodes_that_are_announced_by_ip_against_the_seeds_name) {
  serve_with(authority().issue("DNS:db.test"));
  seed_by_name("db.test");
  EXPECT_TRUE(works());
}

TEST_P(tls, verifies_each_node_against_the_host_name_that_it_announces) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CONFIG SET of TLS settings");
  for (std::size_t shard = 0; shard < 3; ++shard) {
    const std::string name = "node" + std::to_string(shard) + ".test";
    const local::identity own = authority().issue(shard == 2 ? "DNS:impostor.test" : "DNS:" + name);
    cluster().primary(shard).call({"CONFIG", "SET", "tls-cert-file", own.certificate,
                                   "tls-key-file", own.key, "cluster-announce-hostname", name});
  }
  seed_by_name("node0.test");
  ASSERT_TRUE(eventually([&] {
    return std::ranges::none_of(connect(settings).topology()->shards(),
                                [](const shard& each) { return each.primary.hostname.empty(); });
  }));
  auto db = connect(settings);
  const auto ping = [&](std::size_t shard) {
    return db.exec(cmd::call("PING").on(cluster().primary(shard).address()));
  };
  EXPECT_TRUE(succeeded(ping(1)));
  EXPECT_TRUE(failed(ping(2), errc::tls_failed, delivery::not_sent));
}

TEST_P(tls, names_a_file_that_it_cannot_use) {
  settings.tls.ca = "/no/such/ca.pem";
  EXPECT_TRUE(mentions(try_connect(settings), "/no/such/ca.pem"));
  settings.tls.ca = authority().file();
  present({authority().issue("DNS:one.test").certificate, authority().issue("DNS:two.test").key});
  EXPECT_TRUE(mentions(try_connect(settings), settings.tls.key));
}

TEST_P(tls, that_is_left_off_is_named_as_the_likely_cause) {
  settings.tls = {};
  EXPECT_TRUE(mentions(try_connect(settings), "TLS"));
}

TEST_P(tls, presents_a_client_certificate_and_says_when_one_is_missing) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CONFIG SET of TLS settings");
  on_every_node({"CONFIG", "SET", "tls-auth-clients", "yes"});
  EXPECT_TRUE(mentions(try_connect(settings), "cert"));
  const local::identity ours = authority().issue("DNS:client.test");
  present(ours);
  EXPECT_TRUE(works());

  local::write_file(ours.certificate,
                    local::read_file(ours.certificate) + local::read_file(ours.key));
  settings.tls.key.clear();
  EXPECT_TRUE(works()) << "one file may hold both";
}

TEST_P(tls, sends_a_name_for_sni_and_never_an_ip_address) {
  EXPECT_TRUE(mentions(client_hello_to("db.test"), "db.test"));
  EXPECT_FALSE(mentions(client_hello_to("127.0.0.1"), "127.0.0.1"));
  settings.tls.server_name = "chosen.test";
  EXPECT_TRUE(mentions(client_hello_to("127.0.0.1"), "chosen.test"));
}

TEST_P(tls, resumes_its_session_on_a_new_connection) {
  // Only a full handshake carries the certificate, so a large one shows which kind took place.
  std::string names = "IP:127.0.0.1";
  while (names.size() < 20'000) names += ",DNS:" + std::string(60, 'x') + ".test";
  serve_with(authority().issue(names));
  const address node = cluster().primary(1).address();
  local::relay path(node);
  divert(settings, node, path);
  settings.seeds = {cluster().primary(0).address()};
  auto db = connect(settings);
  ASSERT_TRUE(reaches_every_node(db));
  ASSERT_GT(path.bytes_from_target(), 15'000U);
  for (int i = 0; i < 3; ++i) {
    path.reset_connections();
    ASSERT_TRUE(recovers(db));
    EXPECT_LT(path.bytes_from_target(), 10'000U);
  }
}

TEST_P(tls, reloads_its_files_when_they_change) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CONFIG SET of TLS settings");
  const local::temporary_directory mounted;
  const auto mount = [&](local::certificate_authority& issuer) {
    const local::identity ours = issuer.issue("DNS:client.test");
    install(issuer.file(), settings.tls.ca = mounted.path() / "ca.pem");
    install(ours.certificate, settings.tls.cert = mounted.path() / "cert.pem");
    install(ours.key, settings.tls.key = mounted.path() / "key.pem");
  };
  mount(authority());
  on_every_node({"CONFIG", "SET", "tls-auth-clients", "yes"});
  auto db = connect(settings);
  ASSERT_TRUE(reaches_every_node(db));

  static local::certificate_authority
      successor;  // The nodes read its files again in the next SetUp.
  serve_with(successor.issue("IP:127.0.0.1"));
  on_every_node({"CONFIG", "SET", "tls-ca-cert-file", successor.file()});
  drop_connections();
  ASSERT_TRUE(eventually([&] { return bool(failed(db.get("k"), errc::tls_failed)); }));
  mount(successor);
  EXPECT_TRUE(recovers(db));
}

TEST_P(tls, tries_its_files_again_after_a_failure_although_they_have_not_changed) {
  present(authority().issue("DNS:client.test"));
  const auto attempts = std::make_shared<std::atomic<int>>(0);
  settings.on_log = [attempts](const log_event& event) {
    if (event.message.starts_with("keeping the earlier certificates")) ++*attempts;
  };
  auto db = connect(settings);
  install(authority().issue("DNS:client.test").certificate, settings.tls.cert);
  EXPECT_TRUE(eventually([&] {
    drop_connections();
    return recovers(db) && *attempts >= 2;
  }));
}

TEST_P(tls, keeps_its_last_good_files_while_new_ones_are_half_written) {
  SLOTWISE_SKIP_ON_OUR_SERVER("CONFIG SET of TLS settings");
  on_every_node({"CONFIG", "SET", "tls-auth-clients", "yes"});
  present(authority().issue("DNS:client.test"));
  auto db = connect(settings);
  ASSERT_TRUE(reaches_every_node(db));
  install(authority().issue("DNS:client.test").certificate, settings.tls.cert);
  drop_connections();
  EXPECT_TRUE(recovers(db));
}

}  // namespace
}  // namespace slotwise::test
