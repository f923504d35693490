// Finding a live record's body in memory, or else noting that it must be loaded.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/storage/holdings.hpp"

namespace slotwise::storage {

struct fetched {
  outcome verdict = outcome::done;
  std::string_view bytes;  ///< Of a damaged record too.
};

enum class reading : std::uint8_t { for_a_client, in_passing };

/// Counts and logs what is `unreadable`.
fetched fetch(holdings& set, record_id id, location where, std::uint32_t body_bytes, reading why);

void note_unreadable(partition_parts& parts, location where, const char* how);

}  // namespace slotwise::storage
