// Hash slots: the 16,384 parts that a cluster divides its keys into.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <slotwise/text_view.hpp>

namespace slotwise {

inline constexpr std::size_t slot_count = 16384;

/// A slot number, below `slot_count`.
enum class hash_slot : std::uint16_t {};

constexpr std::size_t to_index(hash_slot slot) noexcept { return static_cast<std::size_t>(slot); }

/// The slots from `first` to `last`, both included.
struct slot_range {
  hash_slot first{};
  hash_slot last{};

  std::size_t size() const noexcept { return to_index(last) - to_index(first) + 1; }
  bool operator==(const slot_range&) const = default;
};

/// The part of `key` that is hashed: what its first `{...}` holds if that is not empty, or else
/// the whole key. Keys with equal tags share a slot.
std::string_view hash_tag(text_view key) noexcept;

hash_slot slot_of(text_view key) noexcept;

namespace proto {
/// hash_tag with other marks than braces.
std::string_view hash_tag_between(std::string_view key, char opening, char closing) noexcept;
}  // namespace proto

}  // namespace slotwise
