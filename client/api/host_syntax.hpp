// Host names, IP addresses and ports, as users write them.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/address.hpp>
#include <slotwise/result.hpp>

namespace slotwise::detail {

/// The error for any part of a connection string that is wrong.
inline error invalid(std::string_view cause) { return {errc::invalid_options, cause}; }

/// An IPv6 address, or an IPv4 one mapped into `::ffff:0:0/96`.
using ip_bytes = std::array<std::uint8_t, 16>;

/// Takes no brackets, and ignores a scope such as `%eth0`.
std::optional<ip_bytes> parse_ip(std::string_view text);

/// Whether `text` is a host name, or an IP address without brackets.
bool is_host(std::string_view text);

/// Reads `host`, `host:port`, `[ipv6]` or `[ipv6]:port`, and puts a name in lower case. An error
/// quotes nothing, for `app:secret` may be credentials that lost their host.
result<address> parse_host_and_port(std::string_view text, std::uint16_t usual_port);

}  // namespace slotwise::detail
