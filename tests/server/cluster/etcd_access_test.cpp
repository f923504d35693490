// Finding etcd and being let in: URLs, TLS, logins, and endpoints that are not etcd.
#include "needs_etcd.hpp"

#include <slotwise/local/certificate_authority.hpp>
#include "server/etcd/blocking_client.hpp"
#include "support/repeating.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstdlib>

namespace slotwise::test {
namespace {

using etcd::trouble;

etcd::blocking_client impatient(const std::string& urls, const etcd::credentials& who = {}) {
  return etcd::blocking_client(etcd::parse_location(urls), who, 0s);
}

TEST(etcd_urls, give_the_endpoints_and_one_prefix) {
  EXPECT_EQ(etcd::parse_location("HTTP://a, http://[::1]:7/,http://a:2379").to_string(),
            "http://a:2379,http://[::1]:7/slotwise");
  for (const char* urls : {"https://a:1/x/y,https://b:2", "https://a:1/x/y/,https://b:2/x/y"}) {
    const etcd::location where = etcd::parse_location(urls);
    EXPECT_EQ(where.prefix, "/x/y/");
    EXPECT_EQ(where.to_string(), "https://a:1,https://b:2/x/y");
  }
}

TEST(etcd_urls, that_are_wrong_are_refused_without_being_quoted) {
  for (const char* urls :
       {"", "secret:2379", "ftp://secret", "http://", "http://secret:0", "http://secret:65536",
        "http://secret,", "http://::1:2379", "http://ada:secret@a", "http://a,https://secret",
        "http://a/x,http://b/secret", "http://a/x?secret", "http://secret\r\n"}) {
    EXPECT_THAT([&] { etcd::parse_location(urls); },
                ::testing::ThrowsMessage<etcd::location_error>(Not(HasSubstr("secret"))))
        << urls;
  }
}

/// Answers the requests of each connection with `replies` in turn, and hangs up at the next.
class scripted_http {
public:
  explicit scripted_http(std::vector<std::string> replies)
      : replies_(std::move(replies)), thread_(1, [this](std::size_t) { serve(); }) {}

  std::string url() const { return "http://" + port_.address().to_string(); }
  int requests() const { return requests_; }

  static std::string ok(const std::string& body) {
    return "HTTP/1.1 200 OK\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
  }

private:
  void serve() {
    pollfd waiting{.fd = listener_.get(), .events = POLLIN};
    if (::poll(&waiting, 1, 20) != 1) return;
    const local::descriptor peer(::accept(listener_.get(), nullptr, nullptr));
    std::array<char, 4096> request{};
    for (std::size_t n = 0; ::read(peer.get(), request.data(), request.size()) > 0; ++n) {
      ++requests_;
      if (n == replies_.size() || !local::send_all(peer.get(), replies_[n])) return;
    }
  }

  std::vector<std::string> replies_;
  local::reserved_port port_;
  local::descriptor listener_ = port_.listen();
  std::atomic<int> requests_ = 0;
  repeating thread_;
};

const std::string empty_range = scripted_http::ok(R"({"header":{"revision":"1"}})");

TEST(an_endpoint, is_reached_through_no_proxy_and_no_redirect) {
  const scripted_http elsewhere({empty_range});
  const scripted_http redirecting({"HTTP/1.1 307 Moved\r\nContent-Length: 0\r\nLocation: " +
                                   elsewhere.url() + "/v3/kv/range\r\n\r\n"});
  ::setenv("http_proxy", elsewhere.url().c_str(), 1);
  ::unsetenv("no_proxy");
  ::unsetenv("NO_PROXY");
  EXPECT_THAT(impatient(redirecting.url()).read().error().message, HasSubstr("HTTP status 307"));
  ::unsetenv("http_proxy");
  EXPECT_EQ(elsewhere.requests(), 0);
}

TEST(an_endpoint, that_is_not_etcd_is_named_and_not_quoted) {
  for (const char* body : {"<p>secret</p>", "[]", R"({"header":{"revision":"secret"}})",
                           R"({"header":{},"kvs":[{"key":"secret!"}]})",
                           R"({"header":{},"token":"secret\r\nHeader: x"})"}) {
    const scripted_http other({scripted_http::ok(body)});
    const etcd::failure ended = impatient(other.url()).read().error();
    EXPECT_EQ(ended.cause, trouble::foreign) << body;
    EXPECT_THAT(ended.message, AllOf(HasSubstr(other.url()), Not(HasSubstr("secret"))));
  }
}

TEST(an_endpoint, cannot_fill_the_memory) {
  const scripted_http wordy(
      {scripted_http::ok(std::string(etcd::http_loop::max_reply_bytes + 1, ' '))});
  EXPECT_EQ(impatient(wordy.url()).read().error().cause, trouble::too_large);
}

TEST(an_endpoint, that_hangs_up_on_a_transaction_leaves_it_unknown_and_not_repeated) {
  const scripted_http first({empty_range});
  const scripted_http second({empty_range});
  auto db = impatient(first.url() + ',' + second.url());
  ASSERT_TRUE(db.read());
  EXPECT_EQ(db.commit({{}, {etcd::put("k", "")}}).what, etcd::verdict::unknown);
  EXPECT_EQ(first.requests() + second.requests(), 2);
}

class etcd_access : public needs_etcd {};

TEST_F(etcd_access, a_transaction_passes_over_a_member_that_is_down) {
  const local::reserved_port down;
  const local::etcd meta;
  const std::string urls = "http://" + down.address().to_string() + ',' + meta.urls();
  EXPECT_EQ(impatient(urls).commit({{}, {etcd::put("k", "")}}).what, etcd::verdict::succeeded);
}

TEST_F(etcd_access, tls_checks_the_member_and_shows_a_certificate) {
  local::certificate_authority ours;
  const local::certificate_authority theirs;
  const local::identity member = ours.issue("IP:127.0.0.1");
  const local::identity client = ours.issue("DNS:node.test");
  const local::etcd meta({.tls = {{member.certificate, member.key, ours.file(), true}}});
  const etcd::credentials good{
      .ca_file = ours.file(), .cert_file = client.certificate, .key_file = client.key};

  EXPECT_TRUE(impatient(meta.urls(), good).read());
  EXPECT_THAT(impatient(meta.urls(), {.ca_file = ours.file()}).read().error().message,
              HasSubstr(meta.urls()));
  etcd::credentials distrustful = good;
  distrustful.ca_file = theirs.file();
  EXPECT_EQ(impatient(meta.urls(), distrustful).read().error().cause, trouble::tls);
  const std::string port = std::to_string(meta.member(0).address().port);
  EXPECT_EQ(impatient("https://localhost:" + port, good).read().error().cause, trouble::tls);
  EXPECT_FALSE(impatient("http://127.0.0.1:" + port).read());
}

TEST_F(etcd_access, a_login_is_renewed_when_its_token_ends_and_its_password_is_never_shown) {
  const local::etcd meta({.flags = {"--bcrypt-cost=4"}});
  const etcd::credentials who{.user = "cache", .password = "se\"cret"};
  etcd::blocking_client db(etcd::parse_location(meta.urls()), who);
  const etcd::revision start = db.read()->at;  // Logins are not on yet.

  require_login(meta.urls(), who.password);
  ASSERT_EQ(db.commit({{}, {etcd::put("k", "")}}).what, etcd::verdict::succeeded);

  const auto end_tokens = [&] {
    etcdctl(meta.urls(), {"--user=root:unused", "auth", "disable"});
    etcdctl(meta.urls(), {"auth", "enable"});
  };
  end_tokens();
  EXPECT_TRUE(db.wait_for_change("", start, 30s));
  end_tokens();
  EXPECT_EQ(db.keep_alive(db.grant(60s)->id)->length, 60s);

  for (const auto& [urls, wrong] : {std::pair{meta.urls(), etcd::credentials{}},
                                    {meta.urls(), {.user = "cache", .password = "another secret"}},
                                    {meta.urls() + "/not-ours", who}}) {
    const etcd::failure refusal = impatient(urls, wrong).read().error();
    EXPECT_EQ(refusal.cause, trouble::denied);
    EXPECT_THAT(refusal.message, AllOf(HasSubstr("--meta-user"), Not(HasSubstr("cret"))));
  }
}

}  // namespace
}  // namespace slotwise::test
