// Loading the server's side of TLS.
#include "server/net/tls_acceptor.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <stdexcept>
#include <system_error>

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

std::shared_ptr<SSL_CTX> load_tls_context(const settings& config) {
  if (config.tls_cert.empty()) return nullptr;
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> made(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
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
  if (config.tls_ca.empty()) return made;

  STACK_OF(X509_NAME)* const names = SSL_load_client_CA_file(config.tls_ca.c_str());
  SSL_CTX_set_client_CA_list(context, names);
  require_usable(names != nullptr && SSL_CTX_load_verify_file(context, config.tls_ca.c_str()) == 1,
                 "--tls-ca", config.tls_ca, "the authorities' certificates in PEM form");
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  return made;
}

}  // namespace

void free_tls_session::operator()(SSL* session) const noexcept { SSL_free(session); }

tls_acceptor::tls_acceptor(const settings& config)
    : config_(config), context_(load_tls_context(config)) {}

void tls_acceptor::reload() {
  if (config_.tls_cert.empty()) return;
  try {
    auto fresh = load_tls_context(config_);
    const std::scoped_lock lock(mutex_);
    context_.swap(fresh);
  } catch (const std::runtime_error& problem) {
    return log::error(std::string("keeping the old TLS certificates: ") + problem.what());
  }
  log::info("reloaded the TLS certificates");
}

tls_session tls_acceptor::begin_session(int socket) {
  const std::scoped_lock lock(mutex_);
  if (!context_) return nullptr;
  tls_session session(SSL_new(context_.get()));
  if (!session || SSL_set_fd(session.get(), socket) != 1) throw std::bad_alloc();
  SSL_set_accept_state(session.get());
  return session;
}

std::string take_tls_failure() {
  const unsigned long first = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(first)) return std::generic_category().message(ERR_GET_REASON(first));
  const char* const text = ERR_reason_error_string(first);
  return text != nullptr ? text : "OpenSSL gives no reason";
}

}  // namespace slotwise::server
