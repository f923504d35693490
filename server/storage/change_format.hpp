// The bytes of a change, as it goes from one store to another.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/storage/record_format.hpp"

namespace slotwise::storage {

/// A change is a row of these. It names keys, never digests, since each store has its own.
struct effect {
  enum class kind : std::uint8_t {
    put = 1,
    put_page = 2,
    erase = 3,
    erase_owner = 4,  ///< Of `info.object`: eviction may know a value by one of its pages alone.
    void_slots = 5,
  };

  kind what = kind::put;
  key_info info;
  std::uint32_t page = 0;
  std::string_view key;
  std::string_view value;
  voiding slots;  ///< Without its position.

  /// What writing this value or page did.
  static effect of(const entry& record, const body& content) noexcept;

  void append_to(std::string& change) const;

  /// Takes the first effect off `change`, unless it is malformed or beyond the store's limits.
  static std::optional<effect> take_from(std::string_view& change) noexcept;
};

}  // namespace slotwise::storage
