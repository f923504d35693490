// The room that keys take in Valkey and in slotwise-server. docs/sizing.md has the measurements.
#pragma once

#include <cstdint>

namespace slotwise::program::sizing {

/// Of one copy of some keys.
struct footprint {
  double keys = 0;
  double data_bytes = 0;    ///< Names and values alone.
  double valkey_bytes = 0;  ///< Valkey's `used_memory`.
  double log_bytes = 0;     ///< slotwise-server's live bytes on its devices,
  double index_bytes = 0;   ///< and its memory for finding them.

  /// Adds `times` as much as `other`.
  void add(const footprint& other, double times) noexcept;
};

enum class layout : std::uint8_t {
  string,
  sequence,  ///< A list or a stream.
  table,     ///< A hash or a set.
  ranking,   ///< A sorted set, which holds each member twice.
};

struct key_shape {
  double name_bytes = 0;
  double value_bytes = 0;
  layout kind = layout::string;
  double elements = 0;
};

footprint footprint_of(const key_shape& key) noexcept;

/// What a time to live adds to a key.
inline constexpr footprint of_expiry{.valkey_bytes = 38, .log_bytes = 16, .index_bytes = 9.3};

/// What Valkey's tables add to the `MEMORY USAGE` of a key.
inline constexpr double valkey_table_bytes = 22;

}  // namespace slotwise::program::sizing
