// Records as YCSB has them: hashes of ten fields, read whole and updated a field at a time.
#pragma once

#include <cstddef>
#include <cstdint>

#include "servers/load.hpp"

namespace slotwise::bench {

inline constexpr std::size_t ycsb_fields = 10;
inline constexpr std::size_t ycsb_field_bytes = 128;
inline constexpr std::size_t ycsb_record_bytes = ycsb_fields * ycsb_field_bytes;

/// Writes each record, when it is swept.
traffic ycsb_filling(std::uint64_t records);

traffic ycsb_mix(std::uint64_t records, unsigned updates_percent);

}  // namespace slotwise::bench
