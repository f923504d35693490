// Host names, IP addresses and ports, as users write them.
#include "api/host_syntax.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <string>

#include <slotwise/proto/text.hpp>

namespace slotwise::detail {
namespace {

constexpr std::size_t max_host_bytes = 254;  // DNS's limit, and a final dot.
constexpr auto npos = std::string_view::npos;

// Underscores are against the DNS's rules, but common in the names of containers.
bool is_name(std::string_view text) {
  return !text.empty() && text.size() <= max_host_bytes && std::ranges::all_of(text, [](char c) {
    const char lower = proto::to_lower(c);
    return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' ||
           c == '.';
  });
}

bool is_ipv6(std::string_view text) { return text.find(':') != npos && parse_ip(text); }

/// Reads what follows the host: nothing, or `:port`.
result<address> with_port(std::string host, std::string_view rest, std::uint16_t usual_port) {
  if (rest.empty()) return address(std::move(host), usual_port);
  const auto digits = rest.substr(1);
  if (!rest.starts_with(':') || digits.empty() || digits.find_first_not_of("0123456789") != npos) {
    return invalid("the port is not a number: write HOST:PORT, or USER:PASSWORD@HOST:PORT");
  }
  const auto port = proto::parse_number<std::uint16_t>(digits);
  if (!port || *port == 0) return invalid("the port is out of range: use 1 to 65535");
  return address(std::move(host), *port);
}

}  // namespace

std::optional<ip_bytes> parse_ip(std::string_view text) {
  if (text.find('\0') != npos) return std::nullopt;
  ip_bytes bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (::inet_pton(AF_INET, std::string(text).c_str(), &bytes[12]) == 1) return bytes;

  const auto percent = text.find('%');
  if (percent != npos && !is_name(text.substr(percent + 1))) return std::nullopt;
  const std::string unscoped(text.substr(0, percent));
  if (::inet_pton(AF_INET6, unscoped.c_str(), bytes.data()) == 1) return bytes;
  return std::nullopt;
}

bool is_host(std::string_view text) { return is_name(text) || is_ipv6(text); }

result<address> parse_host_and_port(std::string_view text, std::uint16_t usual_port) {
  if (text.starts_with('[')) {
    const auto close = text.find(']');
    const auto inside = text.substr(1, close - 1);
    if (close == npos || !is_ipv6(inside)) {
      return invalid("brackets must enclose an IPv6 address, as in [::1]:7000");
    }
    return with_port(std::string(inside), text.substr(close + 1), usual_port);
  }
  if (is_ipv6(text) || is_ipv6(text.substr(0, text.rfind(':')))) {
    return invalid("put an IPv6 address in brackets, as in [::1]:7000");
  }
  const auto host = text.substr(0, text.find(':'));
  if (host.empty()) return invalid("the host is missing: write HOST:PORT");
  if (!is_name(host)) {
    return invalid(
        "a host name has up to 253 letters, digits, '-', '_' and '.', and commas go between "
        "addresses");
  }
  return with_port(proto::to_lower(host), text.substr(host.size()), usual_port);
}

}  // namespace slotwise::detail
