// Which copy of a shard serves a read.
#pragma once

#include <cstdint>
#include <string_view>

namespace slotwise {

/// Writes always go to the primary. Every policy but `primary` may read a replica, which can lag
/// behind, and falls back on any healthy copy when those that it prefers are not.
enum class read_policy : std::uint8_t {
  primary,  ///< Only the primary, so that reads see earlier writes.
  replica,  ///< Spread over the replicas.
  zone,     ///< Spread over the copies in the client's zone, the primary included.
  nearest,  ///< Spread over the copies that answer fastest.
};

std::string_view to_string(read_policy policy) noexcept;

}  // namespace slotwise
