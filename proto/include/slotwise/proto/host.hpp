// Host names and IP addresses.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace slotwise::proto {

/// An IPv6 address, or an IPv4 one mapped into `::ffff:0:0/96`.
using ip_bytes = std::array<std::uint8_t, 16>;

/// Takes no brackets, and ignores a scope such as `%eth0`.
std::optional<ip_bytes> parse_ip(std::string_view text);

/// An IPv4 address passes too.
bool is_host_name(std::string_view text);
bool is_ipv6(std::string_view text);

/// Whether `text` is a host name, or an IP address without brackets.
inline bool is_host(std::string_view text) { return is_host_name(text) || is_ipv6(text); }

/// Whether `text` is `0.0.0.0` or `::`, which a server listens on but nobody can dial.
bool is_any_address(std::string_view text);

/// Whether `text` is an IP address in `127.0.0.0/8`, or `::1`.
bool is_loopback_address(std::string_view text);

/// Whether two names, or two IP addresses, differ at most in their spelling.
bool same_host(std::string_view a, std::string_view b);

}  // namespace slotwise::proto
