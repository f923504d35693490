// Where a server listens.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace slotwise {

struct address {
  std::string host;  ///< A name, or an IP address without brackets.
  std::uint16_t port = 0;

  address() = default;
  address(std::string hostname, std::uint16_t port_number)
      : host(std::move(hostname)), port(port_number) {}

  /// Reads `host:port` as servers write it: split at the last colon, so that IPv6 needs no
  /// brackets. The host may be empty.
  static std::optional<address> parse(std::string_view text);

  /// `host:port`, with an IPv6 host in brackets.
  std::string to_string() const;

  bool operator==(const address&) const = default;
  std::strong_ordering operator<=>(const address&) const = default;
};

}  // namespace slotwise
