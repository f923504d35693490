// Matches nodes against hosts, domain suffixes and subnets.
#include "api/zone_rules.hpp"

#include <algorithm>
#include <optional>
#include <string>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "api/host_syntax.hpp"

namespace slotwise::detail {
namespace {

using proto::ip_bytes;
using proto::parse_ip;

constexpr unsigned ipv6_bits = 128;
constexpr unsigned ipv4_bits = 32;
constexpr std::uint16_t any_port = 0;

/// A lone IP address is a subnet of one, so that its spelling does not matter.
struct pattern {
  std::optional<ip_bytes> network;
  unsigned prefix_bits = ipv6_bits;
  std::string name;  ///< In lower case. Counts only without a `network`.
  bool is_suffix = false;
  std::uint16_t port = any_port;
};

std::optional<pattern> parse_subnet(std::string_view base, std::string_view length) {
  const auto network = parse_ip(base);
  const auto bits = proto::parse_number<unsigned>(length);
  const unsigned width = base.find(':') == std::string_view::npos ? ipv4_bits : ipv6_bits;
  if (!network || !bits || *bits > width) return std::nullopt;
  return pattern{.network = network, .prefix_bits = ipv6_bits - width + *bits};
}

std::optional<pattern> parse_pattern(std::string_view text) {
  if (const auto slash = text.find('/'); slash != std::string_view::npos) {
    return parse_subnet(text.substr(0, slash), text.substr(slash + 1));
  }
  if (const auto ip = parse_ip(text)) return pattern{.network = ip};

  const bool is_suffix = text.starts_with("*.");
  const auto place = parse_host_and_port(text.substr(is_suffix ? 1 : 0), any_port);
  if (!place || place->host == ".") return std::nullopt;
  return pattern{.network = parse_ip(place->host),
                 .name = place->host,
                 .is_suffix = is_suffix,
                 .port = place->port};
}

bool share_prefix(const ip_bytes& a, const ip_bytes& b, unsigned bits) {
  const unsigned whole_bytes = bits / 8;
  const unsigned odd_bits = bits % 8;
  return std::equal(a.begin(), a.begin() + whole_bytes, b.begin()) &&
         (odd_bits == 0 || a[whole_bytes] >> (8 - odd_bits) == b[whole_bytes] >> (8 - odd_bits));
}

bool matches(const pattern& wanted, std::string_view host) {
  if (wanted.network) {
    const auto ip = parse_ip(host);
    return ip && share_prefix(*ip, *wanted.network, wanted.prefix_bits);
  }
  const std::string name = proto::to_lower(host);
  return wanted.is_suffix ? name.ends_with(wanted.name) : name == wanted.name;
}

}  // namespace

std::string_view zone_by_rules(const std::vector<zone_rule>& rules, const address& endpoint,
                               std::string_view hostname) {
  for (const zone_rule& rule : rules) {
    const auto wanted = parse_pattern(rule.match);
    if (!wanted || (wanted->port != any_port && wanted->port != endpoint.port)) continue;
    if (matches(*wanted, endpoint.host) || matches(*wanted, hostname)) return rule.zone;
  }
  return {};
}

bool is_zone_pattern(std::string_view match) { return parse_pattern(match).has_value(); }

}  // namespace slotwise::detail
