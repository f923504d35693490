// Telling host names and IP addresses from other text.
#include <slotwise/proto/host.hpp>

#include <arpa/inet.h>

#include <algorithm>
#include <string>

#include <slotwise/proto/text.hpp>

namespace slotwise::proto {

std::optional<ip_bytes> parse_ip(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  ip_bytes bytes{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  if (::inet_pton(AF_INET, std::string(text).c_str(), &bytes[12]) == 1) return bytes;

  const auto percent = text.find('%');
  if (percent != std::string_view::npos && !is_host_name(text.substr(percent + 1)))
    return std::nullopt;
  const std::string unscoped(text.substr(0, percent));
  if (::inet_pton(AF_INET6, unscoped.c_str(), bytes.data()) == 1) return bytes;
  return std::nullopt;
}

// Underscores are against the DNS's rules, but common in the names of containers.
bool is_host_name(std::string_view text) {
  constexpr std::size_t max_host_bytes = 254;  // DNS's limit, and a final dot.
  return !text.empty() && text.size() <= max_host_bytes && std::ranges::all_of(text, [](char c) {
    const char lower = to_lower(c);
    return (lower >= 'a' && lower <= 'z') || (c >= '0' && c <= '9') || c == '-' || c == '_' ||
           c == '.';
  });
}

bool is_ipv6(std::string_view text) {
  return text.find(':') != std::string_view::npos && parse_ip(text);
}

bool is_any_address(std::string_view text) {
  return same_host(text, "0.0.0.0") || same_host(text, "::");
}

bool is_loopback_address(std::string_view text) {
  auto ip = parse_ip(text);
  if (!ip) return false;
  if (ip == parse_ip("::1")) return true;
  std::fill(ip->end() - 3, ip->end(), 0);
  return ip == parse_ip("127.0.0.0");
}

bool same_host(std::string_view a, std::string_view b) {
  const auto ip = parse_ip(a);
  return ip ? ip == parse_ip(b) : equal_ignoring_case(a, b);
}

}  // namespace slotwise::proto
