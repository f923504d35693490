// Makes keys and certificates with OpenSSL.
#include <slotwise/local/certificate_authority.hpp>

#include <openssl/ec.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <slotwise/local/failure.hpp>

namespace slotwise::local {
namespace {

using namespace std::chrono_literals;

void require(bool done) {
  if (!done) throw failure("OpenSSL could not make a certificate");
}

std::shared_ptr<EVP_PKEY> new_key() {
  return {EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free};
}

std::shared_ptr<X509> new_certificate(const std::string& subject, EVP_PKEY* key,
                                      std::chrono::seconds lifetime) {
  std::shared_ptr<X509> made(X509_new(), X509_free);
  X509_set_version(made.get(), X509_VERSION_3);
  ASN1_INTEGER_set(X509_get_serialNumber(made.get()), 1);
  X509_gmtime_adj(X509_getm_notBefore(made.get()), std::chrono::seconds(-48h).count());
  X509_gmtime_adj(X509_getm_notAfter(made.get()), lifetime.count());
  X509_NAME_add_entry_by_txt(X509_get_subject_name(made.get()), "CN", MBSTRING_ASC,
                             reinterpret_cast<const unsigned char*>(subject.c_str()), -1, -1, 0);
  require(X509_set_pubkey(made.get(), key) == 1);
  return made;
}

void extend(X509* certificate, int nid, const std::string& value) {
  const std::shared_ptr<X509_EXTENSION> extension(
      X509V3_EXT_conf_nid(nullptr, nullptr, nid, value.c_str()), X509_EXTENSION_free);
  require(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

std::shared_ptr<BIO> create(const std::filesystem::path& file) {
  return {BIO_new_file(file.c_str(), "w"), BIO_free};
}

void sign_and_save(X509* certificate, const X509* issuer, EVP_PKEY* issuer_key,
                   const std::filesystem::path& file) {
  X509_set_issuer_name(certificate, X509_get_subject_name(issuer));
  require(X509_sign(certificate, issuer_key, EVP_sha256()) > 0);
  require(PEM_write_bio_X509(create(file).get(), certificate) == 1);
}

}  // namespace

certificate_authority::certificate_authority()
    : key_(new_key()),
      certificate_(new_certificate(directory_.path().filename(), key_.get(), 24h * 365)) {
  extend(certificate_.get(), NID_basic_constraints, "critical,CA:TRUE");
  sign_and_save(certificate_.get(), certificate_.get(), key_.get(), file());
}

identity certificate_authority::issue(const std::string& names, std::chrono::seconds lifetime) {
  const std::string subject = "holder-" + std::to_string(++issued_);
  identity files{directory_.path() / (subject + ".pem"), directory_.path() / (subject + ".key")};
  const auto key = new_key();
  const auto certificate = new_certificate("common-name.test", key.get(), lifetime);
  ASN1_INTEGER_set(X509_get_serialNumber(certificate.get()), 1 + issued_);
  extend(certificate.get(), NID_subject_alt_name, names);
  sign_and_save(certificate.get(), certificate_.get(), key_.get(), files.certificate);
  require(PEM_write_bio_PrivateKey(create(files.key).get(), key.get(), nullptr, nullptr, 0, nullptr,
                                   nullptr) == 1);
  return files;
}

}  // namespace slotwise::local
