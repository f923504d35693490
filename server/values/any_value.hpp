// What values of all types share. One is either held whole in its key's record, or paged: the
// record then names an object and holds a root, which starts with the number of its pages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "server/storage/transaction.hpp"

namespace slotwise::values {

/// Of a string, and of an element of a collection.
inline constexpr std::size_t max_text_bytes = std::size_t{512} << 20U;

using page_number = std::uint32_t;

/// How many pieces hold `bytes`.
constexpr page_number pieces_for(std::size_t bytes) noexcept {
  return static_cast<page_number>((bytes + storage::max_piece_bytes - 1) /
                                  storage::max_piece_bytes);
}

/// Gives `key` the value and the expiry of `original`, with pages of its own.
void copy_value(storage::transaction& data, const storage::record& original, std::string_view key);

}  // namespace slotwise::values
