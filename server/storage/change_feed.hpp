// How a partition's writes reach other stores.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <slotwise/slot.hpp>

namespace slotwise::storage {

/// A change is the effect of one commit: whole records and deletions by key, which any store can
/// apply whatever its digest key and its number of workers. Applying a slot's changes in order
/// gives the same keys, whatever state came before for those that they name.
class change_feed {
public:
  /// Called on the partition's thread, within the commit. A change without a `slot` voids many:
  /// every partition of the other store must apply it. Up to `max_transaction_bytes`, and a little.
  virtual void append(std::optional<hash_slot> slot, std::string_view change) = 0;

  /// While true, commands' writes wait. It is asked again at each poll.
  virtual bool backed_up() noexcept = 0;

protected:
  ~change_feed() = default;
};

/// How far the copying of a slot has got: first its keys, and then their pages.
struct export_cursor {
  explicit export_cursor(hash_slot of) noexcept : slot(of) {}

  hash_slot slot;
  enum class phase : std::uint8_t { keys, pages, done } stage = phase::keys;
  std::uint64_t place = 0;
  std::uint32_t page = 0;
  std::uint32_t unreadable = 0;  ///< Records that the copy lacks.
};

}  // namespace slotwise::storage
