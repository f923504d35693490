// Loading certificates, and loading them again when their files change.
#include "net/tls_context.hpp"

#include <openssl/err.h>
#include <sys/stat.h>

#include <filesystem>
#include <system_error>

#include <slotwise/proto/text.hpp>

#include "net/tls_stream.hpp"

namespace slotwise::net {
namespace {

constexpr std::size_t max_sessions = 4096;

// The inode tells a file that was swapped in, as Kubernetes does, from one with an equal time.
std::array<std::int64_t, 4> stamp(const std::string& path) {
  struct stat about{};
  if (path.empty() || ::stat(path.c_str(), &about) != 0) return {};
  return {static_cast<std::int64_t>(about.st_ino), about.st_size, about.st_ctim.tv_sec,
          about.st_ctim.tv_nsec};
}

error unreadable(std::string_view option, const std::string& path) {
  return {errc::tls_failed, "cannot use " + std::string(option) + " " + proto::printable(path) +
                                ": " + take_openssl_error()};
}

}  // namespace

std::string take_openssl_error() {
  const unsigned long code = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return std::generic_category().message(ERR_GET_REASON(code));
  const char* reason = ERR_reason_error_string(code);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

tls_context::tls_context(tls_options settings)
    : settings_(std::move(settings)), stamps_(stamp_files()) {
  context_ = load();
  if (!context_) retry_at_.emplace();
}

tls_context::file_stamps tls_context::stamp_files() const {
  return {stamp(settings_.ca), stamp(settings_.cert), stamp(settings_.key)};
}

result<tls_context::context_pointer> tls_context::load() const {
  ERR_clear_error();
  context_pointer made(SSL_CTX_new(TLS_client_method()));
  if (!made) return error(errc::tls_failed, "cannot set up TLS: " + take_openssl_error());
  SSL_CTX* const context = made.get();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL_STORE);
  SSL_CTX_sess_set_new_cb(context, &tls_stream::on_new_session);
  SSL_CTX_set_verify(context, settings_.verify ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  // Without this, an encrypted key would make OpenSSL ask for its pass phrase on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });

  const std::string& ca = settings_.ca;
  std::error_code ignored;
  if (!ca.empty()) {
    const bool directory = std::filesystem::is_directory(ca, ignored);
    if ((directory ? SSL_CTX_load_verify_dir : SSL_CTX_load_verify_file)(context, ca.c_str()) !=
        1) {
      return unreadable("tls_ca", ca);
    }
  } else if (context_ && *context_) {  // The system's CAs take too long to read again on the loop.
    SSL_CTX_set1_cert_store(context, SSL_CTX_get_cert_store(context_->get()));
  } else if (settings_.verify && SSL_CTX_set_default_verify_paths(context) != 1) {
    return unreadable("the system's", "CAs");
  }

  if (settings_.cert.empty()) return made;
  const std::string& key = settings_.key.empty() ? settings_.cert : settings_.key;
  if (SSL_CTX_use_certificate_chain_file(context, settings_.cert.c_str()) != 1) {
    return unreadable("tls_cert", settings_.cert);
  }
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return unreadable("tls_key", key);
  }
  return made;
}

result<void> tls_context::reload_if_changed() {
  const file_stamps present = stamp_files();
  const auto now = std::chrono::steady_clock::now();
  // A failure may have had nothing to do with the files, like a lack of descriptors.
  if (present == stamps_ && (!retry_at_ || now < *retry_at_)) return {};
  stamps_ = present;
  auto fresh = load();
  retry_at_ = fresh ? std::nullopt : std::optional(now + std::chrono::seconds(1));
  if (!fresh && context_) return fresh.error();
  context_ = std::move(fresh);
  sessions_.clear();  // A resumed session would go on under the old certificates.
  return {};
}

result<ssl_pointer> tls_context::make_connection(const std::string& peer) {
  if (!context_) return context_.error();
  ssl_pointer connection(SSL_new(context_->get()));
  if (!connection) return error(errc::tls_failed, "cannot set up TLS: " + take_openssl_error());
  // Each session is offered once. If it was the reason for a failure, the next dial does without.
  if (const auto earlier = sessions_.extract(peer))
    SSL_set_session(connection.get(), earlier.mapped().get());
  return connection;
}

void tls_context::remember(const std::string& peer, const SSL_SESSION& session,
                           const SSL_CTX* made_by) {
  if (!context_ || made_by != context_->get()) return;
  if (sessions_.size() >= max_sessions) sessions_.erase(sessions_.begin());
  // A copy, because OpenSSL spoils the session of a connection that ends abruptly, and those are
  // the very ones that we want to resume.
  sessions_[peer].reset(SSL_SESSION_dup(&session));
}

}  // namespace slotwise::net
