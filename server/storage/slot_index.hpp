// Where the live records of one slot are. It holds digests, and no key.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <vector>

#include "server/storage/digest_table.hpp"
#include "server/storage/layout.hpp"

namespace slotwise::storage {

struct key_entry {
  std::uint64_t high;
  std::uint32_t low;
  std::uint32_t body_bytes : 24;
  std::uint32_t type : 4;
  std::uint32_t paged : 1;
  std::uint32_t used : 1;  ///< Since eviction last passed it over.
  location where;

  record_id id() const noexcept { return {high, low}; }
};
static_assert(sizeof(key_entry) == 24);

struct expiring_entry : key_entry {
  unix_ms expires_at;
};

struct page_entry {
  location where;
  std::uint32_t body_bytes = 0;  ///< 0 if there is no such page.
};

struct paged_object {
  std::vector<page_entry> pages;
  std::uint64_t stored_bytes = 0;
  std::uint32_t roots = 0;  ///< Keys that refer to it: one, except half way through a frame.
  record_id root;
  generation last_used = generation::none;  ///< The log's head at that time.
};

struct paged_values {
  std::map<record_id, object_id> object_of;
  std::map<object_id, paged_object> objects;
  std::uint64_t page_places = 0;  ///< In all the objects.
};

/// Keys with and without an expiry have a table each, so that only the former pay for the time.
struct slot_index {
  static constexpr unix_ms no_expiry_due = std::numeric_limits<unix_ms>::max();

  digest_table<key_entry> lasting;
  digest_table<expiring_entry> expiring;
  unix_ms earliest_expiry = no_expiry_due;  ///< None is earlier, but for those that a sweep is at.
  std::uint64_t stored_bytes = 0;
  std::unique_ptr<paged_values> paged;  ///< Few slots have any, and there are many slots.
};

}  // namespace slotwise::storage
