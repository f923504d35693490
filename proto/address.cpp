// Reading and writing `host:port`.
#include <slotwise/address.hpp>

#include <slotwise/proto/text.hpp>

namespace slotwise {

std::optional<address> address::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto number = proto::parse_number<std::uint16_t>(text.substr(colon + 1));
  if (!number || *number == 0) return std::nullopt;
  auto name = text.substr(0, colon);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  return address(std::string(name), *number);
}

std::string address::to_string() const {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace slotwise
