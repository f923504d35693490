// Hashing a script, and the commands that manage scripts and functions.
#include <slotwise/script.hpp>

#include <array>
#include <span>

#include <openssl/evp.h>

namespace slotwise {
namespace {

// Empty if OpenSSL is configured without SHA-1. Such a script is always sent whole.
std::string sha1_in_hex(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(text.data(), text.size(), digest.data(), &size, EVP_sha1(), nullptr) != 1)
    return {};
  std::string hex;
  for (const unsigned byte : std::span(digest).first(size)) {
    hex += digits[byte >> 4U];
    hex += digits[byte & 15U];
  }
  return hex;
}

}  // namespace

script::script(std::string source) {
  std::string hash = sha1_in_hex(source);
  text_ = std::make_shared<detail::script_text>(
      detail::script_text{std::move(source), std::move(hash)});
}

namespace cmd {

command<std::string> script_load(const script& program) {
  return call<std::string>("SCRIPT", "LOAD", program.source()).idempotent();
}

command<void> script_flush() { return call<void>("SCRIPT", "FLUSH"); }

command<std::string> function_load(text_view library_source) {
  return call<std::string>("FUNCTION", "LOAD", "REPLACE", library_source).idempotent();
}

command<void> function_delete(text_view library) {
  return call<void>("FUNCTION", "DELETE", library);
}

}  // namespace cmd
}  // namespace slotwise
