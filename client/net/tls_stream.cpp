// OpenSSL over a BIO that reads from a view and writes to a string.
#include "net/tls_stream.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include <slotwise/proto/text.hpp>

#include "net/name_lookup.hpp"

namespace slotwise::net {
namespace {

// The common name counts only in a certificate that lists no names at all.
unsigned host_check_flags(const X509* certificate) {
  const bool lists_names = X509_get_ext_by_NID(certificate, NID_subject_alt_name, -1) >= 0;
  return X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS |
         (lists_names ? X509_CHECK_FLAG_NEVER_CHECK_SUBJECT : 0U);
}

}  // namespace

BIO_METHOD* tls_stream::transport() {
  static BIO_METHOD* const method = [] {
    BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "slotwise");
    BIO_meth_set_read_ex(made, [](BIO* bio, char* to, std::size_t room, std::size_t* done) {
      std::string_view& input = static_cast<tls_stream*>(BIO_get_data(bio))->input_;
      BIO_clear_retry_flags(bio);
      if (input.empty()) BIO_set_retry_read(bio);
      *done = input.copy(to, room);
      input.remove_prefix(*done);
      return *done > 0 ? 1 : 0;
    });
    BIO_meth_set_write_ex(made,
                          [](BIO* bio, const char* from, std::size_t size, std::size_t* done) {
                            static_cast<tls_stream*>(BIO_get_data(bio))->output_.append(from, size);
                            *done = size;
                            return 1;
                          });
    BIO_meth_set_ctrl(
        made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

tls_stream::tls_stream(tls_context& shared, ssl_pointer connection, std::string peer,
                       std::vector<std::string> names, std::string& output)
    : shared_(shared),
      connection_(std::move(connection)),
      peer_(std::move(peer)),
      names_(std::move(names)),
      output_(output) {
  BIO* const bio = BIO_new(transport());
  if (bio == nullptr) throw std::bad_alloc();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(connection_.get(), bio, bio);
  SSL_set_connect_state(connection_.get());
  if (const auto name = std::ranges::find_if_not(names_, is_ip_address); name != names_.end()) {
    SSL_ctrl(connection_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             name->data());
  }
}

int tls_stream::on_new_session(SSL* connection, SSL_SESSION* session) {
  auto& self = *static_cast<tls_stream*>(BIO_get_data(SSL_get_rbio(connection)));
  self.shared_.remember(self.peer_, *session, SSL_get_SSL_CTX(connection));
  return 0;  // We keep no reference to this one.
}

result<bool> tls_stream::shake_hands() {
  ERR_clear_error();
  const int status = SSL_do_handshake(connection_.get());
  if (status == 1) {
    const auto named = check_name();
    return named ? result<bool>(true) : named.error();
  }
  if (SSL_get_error(connection_.get(), status) == SSL_ERROR_WANT_READ) return false;

  const long verdict = SSL_get_verify_result(connection_.get());
  if (shared_.settings().verify && verdict != X509_V_OK) {
    ERR_clear_error();
    return error(errc::tls_failed, std::string("the server's certificate is not trusted: ") +
                                       X509_verify_cert_error_string(verdict) +
                                       " (the CA is given by tls_ca)");
  }
  return explain("the TLS handshake failed");
}

// Not left to OpenSSL, which cannot accept a name or an address, and skips resumed sessions.
result<void> tls_stream::check_name() {
  if (!shared_.settings().verify) return {};
  X509* const certificate = SSL_get0_peer_certificate(connection_.get());
  std::string wanted;
  for (const std::string& name : names_) {
    if (certificate == nullptr) break;
    const int verdict = is_ip_address(name)
                            ? X509_check_ip_asc(certificate, name.c_str(), 0)
                            : X509_check_host(certificate, name.data(), name.size(),
                                              host_check_flags(certificate), nullptr);
    // To OpenSSL, a leading dot would mean any name below it.
    if (verdict == 1 && !name.starts_with('.')) return {};
    wanted += (wanted.empty() ? "" : " or ") + name;
  }
  return error(errc::tls_failed, "the server's certificate is not for " + proto::printable(wanted) +
                                     ": if it is for another name, give that as tls_server_name");
}

result<std::size_t> tls_stream::read(std::span<char> plain) {
  std::size_t filled = 0;
  ERR_clear_error();
  while (filled < plain.size() && (!input_.empty() || SSL_pending(connection_.get()) > 0)) {
    std::size_t got = 0;
    if (SSL_read_ex(connection_.get(), &plain[filled], plain.size() - filled, &got) != 1) {
      const int problem = SSL_get_error(connection_.get(), 0);
      // Replies that came before the end are delivered first. The end itself follows by TCP.
      if (problem == SSL_ERROR_WANT_READ || problem == SSL_ERROR_ZERO_RETURN) break;
      return explain("TLS failed");
    }
    filled += got;
  }
  return filled;
}

result<void> tls_stream::write(std::string_view plain) {
  std::size_t written = 0;
  if (SSL_write_ex(connection_.get(), plain.data(), plain.size(), &written) == 1) return {};
  return explain("TLS failed");
}

void tls_stream::say_goodbye() {
  SSL_shutdown(connection_.get());
  ERR_clear_error();
}

error tls_stream::explain(std::string_view doing) {
  const int reason = ERR_GET_REASON(ERR_peek_error());
  std::string cause = std::string(doing) + ": " + take_openssl_error();
  if (reason == SSL_R_WRONG_VERSION_NUMBER) {
    cause += "; if the server does not use TLS, use valkey:// or redis://";
  } else if (reason == SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED) {
    cause += "; the server wants a client certificate: give tls_cert and tls_key";
  }
  return {errc::tls_failed, cause};
}

}  // namespace slotwise::net
