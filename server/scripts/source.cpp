// A script's digest and its first line.
#include "server/scripts/source.hpp"

#include <openssl/evp.h>

#include <algorithm>
#include <stdexcept>

#include <slotwise/proto/text.hpp>

#include "server/commands/arguments.hpp"

namespace slotwise::scripts {
namespace {

void read_flags(std::string_view list, shebang& into) {
  while (!list.empty() && into.error.empty()) {
    const std::string_view flag = proto::take_until(list, ",");
    if (flag == "no-writes") {
      into.no_writes = true;
    } else if (flag == "no-cluster") {
      into.no_cluster = true;
    } else if (flag != "allow-oom" && flag != "allow-stale" && flag != "allow-cross-slot-keys") {
      into.error =
          "ERR Unexpected flag in script shebang: " + std::string(commands::quotable(flag));
    }
  }
}

}  // namespace

digest digest_of(std::string_view bytes) {
  // Looking the algorithm up takes longer than hashing a short script.
  static const EVP_MD* const sha1 = ::EVP_MD_fetch(nullptr, "SHA1", "-fips");
  std::array<unsigned char, 20> raw{};
  if (::EVP_Digest(bytes.data(), bytes.size(), raw.data(), nullptr, sha1, nullptr) != 1) {
    throw std::runtime_error("OpenSSL is configured without SHA-1, which scripts need");
  }
  digest result;
  for (std::size_t at = 0; at < result.digits.size(); ++at) {
    const unsigned byte = raw[at / 2];
    result.digits[at] = "0123456789abcdef"[at % 2 == 0 ? byte / 16 : byte % 16];
  }
  return result;
}

std::optional<digest> read_digest(std::string_view word) noexcept {
  digest given;
  if (word.size() != given.digits.size()) return std::nullopt;
  std::ranges::transform(word, given.digits.begin(), [](char c) { return proto::to_lower(c); });
  return given;
}

shebang read_shebang(std::string_view source) {
  if (!source.starts_with("#!")) return {.body = source};
  const std::size_t line_end = source.find('\n');
  if (line_end == std::string_view::npos) return {.error = "ERR Invalid script shebang"};

  constexpr std::string_view blanks = " \t\r";
  shebang found{.present = true, .body = source.substr(line_end)};
  std::string_view line = source.substr(2, line_end - 2);
  if (const std::string_view engine = proto::take_until(line, blanks);
      !commands::is_keyword(engine, "lua")) {
    found.error =
        "ERR Could not find scripting engine '" + std::string(commands::quotable(engine)) + "'";
  }
  while (!line.empty() && found.error.empty()) {
    constexpr std::string_view flags = "flags=";
    const std::string_view option = proto::take_until(line, blanks);
    if (option.starts_with(flags)) {
      read_flags(option.substr(flags.size()), found);
    } else if (!option.empty()) {
      found.error = "ERR Unknown lua shebang option: " + std::string(commands::quotable(option));
    }
  }
  return found;
}

}  // namespace slotwise::scripts
