// A host and its port, as users write them.
#include "api/host_syntax.hpp"

#include <string>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "api/url_syntax.hpp"

namespace slotwise::detail {
namespace {

constexpr auto npos = std::string_view::npos;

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

result<address> parse_host_and_port(std::string_view text, std::uint16_t usual_port) {
  if (text.starts_with('[')) {
    const auto close = text.find(']');
    const auto inside = text.substr(1, close - 1);
    if (close == npos || !proto::is_ipv6(inside)) {
      return invalid("brackets must enclose an IPv6 address, as in [::1]:7000");
    }
    return with_port(std::string(inside), text.substr(close + 1), usual_port);
  }
  if (proto::is_ipv6(text) || proto::is_ipv6(text.substr(0, text.rfind(':')))) {
    return invalid("put an IPv6 address in brackets, as in [::1]:7000");
  }
  const auto host = text.substr(0, text.find(':'));
  if (host.empty()) return invalid("the host is missing: write HOST:PORT");
  if (!proto::is_host_name(host)) {
    return invalid(
        "a host name has up to 253 letters, digits, '-', '_' and '.', and commas go between "
        "addresses");
  }
  return with_port(proto::to_lower(host), text.substr(host.size()), usual_port);
}

}  // namespace slotwise::detail
