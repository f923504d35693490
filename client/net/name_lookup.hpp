// Host names to addresses.
#pragma once

#include <string>
#include <vector>

#include <slotwise/result.hpp>

namespace slotwise::net {

bool is_ip_address(const std::string& host) noexcept;

/// Asks the system, and blocks meanwhile.
result<std::vector<std::string>> look_up(const std::string& host);

}  // namespace slotwise::net
