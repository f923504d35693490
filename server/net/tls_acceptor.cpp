// Loading the server's side of TLS.
#include "server/net/tls_acceptor.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <stdexcept>
#include <system_error>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "server/node/log.hpp"

namespace slotwise::server {
namespace {

void require_usable(bool usable, const std::string& flag, const std::string& path,
                    const std::string& expected) {
  if (usable) return;
  throw std::runtime_error("cannot use " + flag + " " + proto::printable(path) + ": " +
                           take_tls_failure() + "; it must hold " + expected);
}

std::shared_ptr<SSL_CTX> load_own_certificate(const settings& config, const SSL_METHOD* side) {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> made(SSL_CTX_new(side), SSL_CTX_free);
  SSL_CTX* const context = made.get();
  if (context == nullptr) throw std::runtime_error("cannot set up TLS: " + take_tls_failure());
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  // Requests carry their own lengths, so a stream that is cut short cannot pass for a whole one.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);  // One read for a record, instead of two.
  // Sessions resume by ticket alone. A reload changes the tickets' key, and so ends them all.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  static constexpr unsigned char service[] = "slotwise";
  SSL_CTX_set_session_id_context(context, service, sizeof service);
  // A server has nobody to ask for a pass phrase.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });

  require_usable(SSL_CTX_use_certificate_chain_file(context, config.tls_cert.c_str()) == 1,
                 "--tls-cert", config.tls_cert, "a certificate in PEM form");
  require_usable(
      SSL_CTX_use_PrivateKey_file(context, config.tls_key.c_str(), SSL_FILETYPE_PEM) == 1 &&
          SSL_CTX_check_private_key(context) == 1,
      "--tls-key", config.tls_key, "the key of --tls-cert in PEM form, with no pass phrase");
  return made;
}

std::shared_ptr<SSL_CTX> load_tls_context(const settings& config) {
  if (config.tls_cert.empty()) return nullptr;
  auto made = load_own_certificate(config, TLS_server_method());
  SSL_CTX* const context = made.get();
  if (config.tls_ca.empty()) return made;

  STACK_OF(X509_NAME)* const names = SSL_load_client_CA_file(config.tls_ca.c_str());
  SSL_CTX_set_client_CA_list(context, names);
  require_usable(names != nullptr && SSL_CTX_load_verify_file(context, config.tls_ca.c_str()) == 1,
                 "--tls-ca", config.tls_ca, "the authorities' certificates in PEM form");
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  return made;
}

std::shared_ptr<SSL_CTX> load_peer_context(const settings& config) {
  if (config.tls_cert.empty()) return nullptr;
  auto made = load_own_certificate(config, TLS_client_method());
  SSL_CTX* const context = made.get();
  const std::string& named = config.tls_peer_ca.empty() ? config.tls_ca : config.tls_peer_ca;
  const std::string& trusted = named.empty() ? config.tls_cert : named;
  require_usable(SSL_CTX_load_verify_file(context, trusted.c_str()) == 1, "--tls-peer-ca", trusted,
                 "the authorities' certificates in PEM form");
  if (named.empty()) {
    SSL_CTX_set_default_verify_dir(context);
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  return made;
}

tls_session new_session(SSL_CTX* context, int socket) {
  tls_session session(SSL_new(context));
  if (!session || SSL_set_fd(session.get(), socket) != 1) throw std::bad_alloc();
  return session;
}

}  // namespace

void free_tls_session::operator()(SSL* session) const noexcept { SSL_free(session); }

tls_acceptor::tls_acceptor(const settings& config)
    : config_(config),
      context_(load_tls_context(config)),
      peer_context_(load_peer_context(config)) {}

void tls_acceptor::reload() {
  if (config_.tls_cert.empty()) return;
  try {
    auto fresh = load_tls_context(config_);
    auto fresh_for_peers = load_peer_context(config_);
    const std::scoped_lock lock(mutex_);
    context_.swap(fresh);
    peer_context_.swap(fresh_for_peers);
  } catch (const std::runtime_error& problem) {
    return log::error(std::string("keeping the old TLS certificates: ") + problem.what());
  }
  log::info("reloaded the TLS certificates");
}

tls_session tls_acceptor::begin_session(int socket) {
  const std::scoped_lock lock(mutex_);
  if (!context_) return nullptr;
  tls_session session = new_session(context_.get(), socket);
  SSL_set_accept_state(session.get());
  return session;
}

tls_session tls_acceptor::begin_peer_session(int socket, const node_info& peer) {
  const std::scoped_lock lock(mutex_);
  if (!peer_context_) return nullptr;
  tls_session session = new_session(peer_context_.get(), socket);
  SSL_set_connect_state(session.get());
  std::string name = peer.hostname.empty() ? peer.endpoint.host : peer.hostname;
  if (!proto::parse_ip(name)) {
    SSL_ctrl(session.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
  return session;
}

void require_certificate_of(const node_info& peer, SSL* session) {
  X509* const shown = SSL_get0_peer_certificate(session);
  const auto names = [&](const std::string& host) {
    if (host.empty() || shown == nullptr) return false;
    if (proto::parse_ip(host)) return X509_check_ip_asc(shown, host.c_str(), 0) == 1;
    return X509_check_host(shown, host.data(), host.size(), 0, nullptr) == 1;
  };
  if (names(peer.endpoint.host) || names(peer.hostname)) return;
  throw std::runtime_error("its certificate names neither " + peer.endpoint.host +
                           " nor a host name that it announces");
}

std::string take_tls_failure() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* const text = ERR_reason_error_string(first);
  return text != nullptr ? text : "OpenSSL gives no reason";
}

}  // namespace slotwise::server
