// Passwords, TLS, and what a client may do before it has proved itself.
#include <csignal>

#include <slotwise/local/certificate_authority.hpp>
#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view no_auth = "-NOAUTH Authentication required.\r\n";

bool is_served(const test_node& node, const std::optional<local::stream_tls>& tls) {
  try {
    return raw_client(node.address(), tls).call({"PING"}) == pong_reply;
  } catch (const std::exception&) {
    return false;
  }
}

TEST(password, comes_before_everything_else) {
  test_node node({.password = "sesame"});
  raw_client client = node.connect();
  for (const command_words& command :
       {command_words{"PING"}, {"GET"}, {"nothing"}, {"SET", "a", "1"}, {"FAULT", "CLEAR"}}) {
    EXPECT_EQ(client.call(command), no_auth);
  }
  EXPECT_TRUE(has(client.call({"HELLO", "3"}), "-NOAUTH HELLO must be called"));
  for (const command_words& attempt : {command_words{"AUTH", "sesam"},
                                       {"AUTH", "sesame!"},
                                       {"AUTH", ""},
                                       {"AUTH", "other", "sesame"},
                                       {"HELLO", "3", "AUTH", "default", "sesamE"}}) {
    EXPECT_TRUE(has(client.call(attempt), "-WRONGPASS"));
  }
  EXPECT_EQ(client.call({"GET", "a"}), no_auth);

  // The larger limits hold from the very next command.
  EXPECT_EQ(client.pipeline({{"AUTH", "sesame"}, {"SET", "a", std::string(mib, 'x')}}).back(),
            ok_reply);
  client.call({"RESET"});
  EXPECT_EQ(client.call({"GET", "a"}), no_auth);
  client.call({"HELLO", "3", "AUTH", "default", "sesame", "SETNAME", "me"});
  EXPECT_EQ(client.call({"CLIENT", "GETNAME"}), bulk("me"));
  EXPECT_FALSE(has(node.log(), "sesam"));
}

TEST(password, can_be_given_during_a_stall_in_order_to_end_it) {
  test_node node({.password = "sesame"});
  node.call({"FAULT", "STALL", "FOR", "600000"});
  EXPECT_EQ(node.connect().pipeline({{"AUTH", "sesame"}, {"FAULT", "CLEAR"}, {"PING"}}).back(),
            pong_reply);
}

TEST(a_stranger, can_make_the_server_hold_very_little) {
  test_node node({.password = "sesame"});
  raw_client many_words = node.connect();
  many_words.send_bytes("*11\r\n");
  EXPECT_TRUE(has(many_words.read_until_closed(), "unauthenticated multibulk length"));
  raw_client long_word = node.connect();
  long_word.send_bytes("*1\r\n$16385\r\n");
  EXPECT_TRUE(has(long_word.read_until_closed(), "the limit is 16384 bytes before AUTH"));

  raw_client deaf = node.connect();
  EXPECT_FALSE(deaf.try_send_bytes(repeated(repeated("PING\n", 1000), 10 * kib), 30s));
  EXPECT_TRUE(node.logs("it reads no replies"));
}

TEST(a_stranger, is_closed_if_it_finishes_neither_the_handshake_nor_auth) {
  local::certificate_authority authority;
  test_node node({.password = "sesame", .tls = tls_by(authority, false)});
  raw_client member(node.address(), local::stream_tls{});
  member.call({"AUTH", "sesame"});
  raw_client no_handshake = node.connect();
  raw_client no_password(node.address(), local::stream_tls{});
  EXPECT_TRUE(no_handshake.closes());
  EXPECT_TRUE(no_password.closes());
  EXPECT_EQ(member.call({"PING"}), pong_reply);
}

TEST(tls, carries_large_pipelines_and_turns_plain_clients_away) {
  local::certificate_authority authority;
  test_node node({.tls = tls_by(authority, false), .flags = {"--max-clients", "2"}});
  EXPECT_FALSE(is_served(node, std::nullopt));
  EXPECT_TRUE(node.logs("does not seem to use TLS"));
  ASSERT_TRUE(local::eventually([&] { return node.number("connected_clients") == 1; }));

  const local::stream_tls trusting{.authority = authority.file()};
  raw_client client(node.address(), trusting);
  const auto size_of = [](std::size_t n) { return n % 10 == 0 ? mib : 1 + n * n; };
  std::string commands;
  for (std::size_t n = 0; n < 150; ++n) {
    commands += encode_command({"SET", key_of(n), value_of(n, size_of(n))});
    commands += encode_command({"GET", key_of(n)});
  }
  client.send_bytes(commands);
  EXPECT_TRUE(has(raw_client(node.address(), trusting).read_until_closed(), "max number of"));
  client.half_close();
  for (std::size_t n = 0; n < 150; ++n) {
    ASSERT_EQ(client.read(), ok_reply);
    ASSERT_TRUE(client.read() == bulk(value_of(n, size_of(n)))) << n;
  }
  EXPECT_EQ(client.read_until_closed(), "");
}

TEST(tls, that_is_mutual_admits_only_valid_certificates_of_its_authority) {
  local::certificate_authority authority;
  local::certificate_authority other;
  test_node node({.tls = tls_by(authority, true)});
  const auto admits = [&](const local::identity& who) {
    return is_served(node, local::stream_tls{authority.file(), who.certificate, who.key});
  };
  EXPECT_FALSE(admits(authority.issue("DNS:client.test", -1h)));
  EXPECT_TRUE(node.logs("certificate has expired"));
  EXPECT_FALSE(admits({}));
  EXPECT_FALSE(admits(other.issue("DNS:client.test")));
  EXPECT_TRUE(admits(authority.issue("DNS:client.test")));
}

TEST(tls, files_are_read_again_on_sighup_and_bad_ones_are_refused) {
  local::certificate_authority first;
  local::certificate_authority second;
  const local::server_tls files = tls_by(first, false);
  test_node node({.tls = files});
  raw_client early(node.address(), local::stream_tls{.authority = first.file()});

  const local::identity renewed = second.issue("IP:127.0.0.1");
  local::write_file(files.certificate, local::read_file(renewed.certificate));
  node.signal(SIGHUP);
  ASSERT_TRUE(node.logs("keeping the old TLS certificates: cannot use --tls-key"));
  EXPECT_TRUE(is_served(node, local::stream_tls{.authority = first.file()}));

  local::write_file(files.key, local::read_file(renewed.key));
  node.signal(SIGHUP);
  ASSERT_TRUE(node.logs("reloaded the TLS certificates"));
  EXPECT_TRUE(is_served(node, local::stream_tls{.authority = second.file()}));
  EXPECT_FALSE(is_served(node, local::stream_tls{.authority = first.file()}));
  EXPECT_EQ(early.call({"PING"}), pong_reply);

  local::write_file(files.certificate, "no certificate");
  node.launch();
  EXPECT_EQ(node.wait(), 1);
  EXPECT_TRUE(node.logs("cannot use --tls-cert"));
}

}  // namespace
}  // namespace slotwise::test
