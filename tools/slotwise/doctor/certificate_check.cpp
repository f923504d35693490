// When the certificates in use expire. The handshakes here trust nothing, and send no secret.
#include <poll.h>

#include <algorithm>
#include <ctime>
#include <future>
#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include <fmt/chrono.h>
#include <fmt/core.h>
#include <openssl/ssl.h>

#include <slotwise/local/stream.hpp>
#include <slotwise/proto/host.hpp>

#include "doctor/checks.hpp"

namespace slotwise::program::doctor {
namespace {

using std::chrono::milliseconds;
using tls_context = std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)>;

constexpr std::size_t handshakes_at_once = 32;

std::time_t expiry_of(const X509* certificate) {
  std::tm time{};
  if (certificate == nullptr || ASN1_TIME_to_tm(X509_get0_notAfter(certificate), &time) != 1) {
    throw std::runtime_error("it shows no certificate");
  }
  return ::timegm(&time);
}

/// The client has used these files already, so they are known to be good.
tls_context context_for(const tls_options& tls) {
  tls_context context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  if (!context) throw std::runtime_error("cannot set up TLS");
  if (tls.cert.empty()) return context;
  SSL_CTX_use_certificate_chain_file(context.get(), tls.cert.c_str());
  SSL_CTX_use_PrivateKey_file(context.get(), (tls.key.empty() ? tls.cert : tls.key).c_str(),
                              SSL_FILETYPE_PEM);
  return context;
}

/// Of the first to expire in the chain that `node` shows. Throws if it shows none within `limit`.
std::time_t ask_expiry(SSL_CTX* context, const address& node, std::string name,
                       milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  const local::stream connection(node, limit);
  const std::unique_ptr<SSL, decltype(&SSL_free)> session(SSL_new(context), SSL_free);
  if (!session || SSL_set_fd(session.get(), connection.socket()) != 1) {
    throw std::runtime_error("cannot set up TLS");
  }
  if (!proto::parse_ip(name)) {
    SSL_ctrl(session.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  for (int status = 0; (status = SSL_connect(session.get())) != 1;) {
    const int need = SSL_get_error(session.get(), status);
    const auto left = std::chrono::ceil<milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd watched{.fd = connection.socket(), .events = POLLIN};
    if (need == SSL_ERROR_WANT_WRITE) watched.events = POLLOUT;
    if ((need != SSL_ERROR_WANT_READ && need != SSL_ERROR_WANT_WRITE) || left.count() <= 0 ||
        ::poll(&watched, 1, static_cast<int>(left.count())) <= 0) {
      throw std::runtime_error("the handshake failed");
    }
  }
  SSL_shutdown(session.get());
  std::time_t first = expiry_of(SSL_get0_peer_certificate(session.get()));
  const auto* chain = SSL_get_peer_cert_chain(session.get());
  for (int i = 0; i < sk_X509_num(chain); ++i) {
    first = std::min(first, expiry_of(sk_X509_value(chain, i)));
  }
  return first;
}

/// The nodes, by when their certificates expire.
std::map<std::time_t, std::vector<std::string>> ask_nodes(const evidence& seen, SSL_CTX* context,
                                                          std::string& gap) {
  const auto limit = std::chrono::ceil<milliseconds>(
      std::max(seen.settings.connect_timeout, seen.settings.timeout));
  std::map<std::time_t, std::vector<std::string>> holders;
  std::vector<std::pair<std::string, std::future<std::time_t>>> asked;
  const auto collect = [&] {
    for (auto& [node, expiry] : std::exchange(asked, {})) {
      try {
        const std::time_t time = expiry.get();
        holders[time].push_back(node);
      } catch (const std::runtime_error& failure) {
        gap = fmt::format("{} was not asked: {}", node, failure.what());
      }
    }
  };
  for (const surveyed_node& node : seen.after.nodes) {
    const surveyed_node* earlier = seen.before.find(node.endpoint);
    const bool distrusted =
        earlier != nullptr && earlier->silence && earlier->silence->kind() == errc::tls_failed;
    if (node.silence && !distrusted) continue;
    std::string name = seen.settings.tls.server_name;
    if (name.empty()) name = node.hostname.empty() ? node.endpoint.host : node.hostname;
    asked.emplace_back(node.name(), std::async(std::launch::async, ask_expiry, context,
                                               node.endpoint, name, limit));
    if (asked.size() == handshakes_at_once) collect();
  }
  collect();
  return holders;
}

}  // namespace

verdict check_certificates(const evidence& seen) {
  if (!seen.settings.tls.enabled) return {};
  verdict found;
  const std::time_t now = std::time(nullptr);
  const auto judge = [&](const std::string& whose, std::time_t expiry, const char* cure) {
    if (std::chrono::seconds(expiry - now) > std::chrono::days(seen.limits.certificate_days)) {
      return;
    }
    found.findings.push_back(
        {fmt::format("{} {} at {:%F %R} UTC", whose, expiry < now ? "expired" : "expires",
                     fmt::gmtime(expiry)),
         cure});
  };
  const tls_context context = context_for(seen.settings.tls);
  for (const auto& [expiry, nodes] : ask_nodes(seen, context.get(), found.gap)) {
    judge("a certificate of " + some_of(nodes), expiry,
          "Renew it, and have it read: SIGHUP for slotwise-server, or CONFIG SET tls-cert-file on "
          "Valkey and Redis");
  }
  if (const X509* own = SSL_CTX_get0_certificate(context.get())) {
    judge("the client's certificate " + seen.settings.tls.cert, expiry_of(own),
          "Renew it; slotwise clients read the new file when they next connect");
  }
  return found;
}

}  // namespace slotwise::program::doctor
