// A throw-away certificate authority, so that no key or certificate is kept in the repository.
#pragma once

#include <slotwise/local/files.hpp>

#include <openssl/types.h>

#include <chrono>
#include <filesystem>
#include <memory>
#include <string>

namespace slotwise::local {

/// The PEM files of a certificate and its private key.
struct identity {
  std::filesystem::path certificate;
  std::filesystem::path key;
};

/// Its files last as long as it does.
class certificate_authority {
public:
  certificate_authority();

  std::filesystem::path file() const { return directory_.path() / "ca.pem"; }

  /// `names` is as OpenSSL spells them: `DNS:db.test,IP:127.0.0.1`. A negative `lifetime` gives a
  /// certificate that has expired.
  identity issue(const std::string& names, std::chrono::seconds lifetime = std::chrono::hours(24));

private:
  temporary_directory directory_;
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
  int issued_ = 0;
};

}  // namespace slotwise::local
