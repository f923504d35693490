// What the store knows of a key without reading it, and the limits on what it holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace slotwise::storage {

inline constexpr std::size_t max_key_bytes = std::size_t{1} << 20U;

/// The most that one key's record or one page holds. Larger values are cut into pages.
inline constexpr std::size_t max_piece_bytes = std::size_t{16} << 10U;

/// The most that one transaction may read from the devices, and the most that it may write.
inline constexpr std::size_t max_transaction_bytes = std::size_t{1} << 30U;

/// Milliseconds since 1970, as in the protocol.
using unix_ms = std::int64_t;
inline constexpr unix_ms never = std::numeric_limits<unix_ms>::min();

/// The numbers are stored. The engine gives them no meaning.
enum class value_type : std::uint8_t {
  string = 0,
  hash = 1,
  list = 2,
  set = 3,
  sorted_set = 4,
  stream = 5,
};

/// Names a set of numbered pages. It lives for as long as some key's record refers to it.
enum class object_id : std::uint64_t { none = 0 };

struct key_info {
  value_type type = value_type::string;
  unix_ms expires_at = never;  ///< The key is gone once the time is later than this.
  object_id object = object_id::none;

  bool operator==(const key_info&) const = default;
};

}  // namespace slotwise::storage
