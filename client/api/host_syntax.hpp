// A host and its port, as users write them.
#pragma once

#include <cstdint>
#include <string_view>

#include <slotwise/address.hpp>
#include <slotwise/result.hpp>

namespace slotwise::detail {

/// Reads `host`, `host:port`, `[ipv6]` or `[ipv6]:port`, and puts a name in lower case. An error
/// quotes nothing, for `app:secret` may be credentials that lost their host.
result<address> parse_host_and_port(std::string_view text, std::uint16_t usual_port);

}  // namespace slotwise::detail
