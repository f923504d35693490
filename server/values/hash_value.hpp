// A hash: packed in its key's record while it is small, and paged from then on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/paged_hash.hpp"

namespace slotwise::values {

/// Lasts for one attempt, and gathers its changes until `save`. A blob lasts until the next change.
/// Fields that are not at hand seem absent, and are asked for.
class hash_value {
public:
  static constexpr storage::value_type type = storage::value_type::hash;

  /// A packed hash is searched from end to end. It also fits `storage::max_piece_bytes`.
  static constexpr std::size_t max_packed_fields = 512;

  /// `stored` is a hash's record, or nothing for a key that is absent and so counts as empty.
  hash_value(storage::transaction& data, const std::optional<storage::record>& stored,
             storage::value_type stored_as = type);
  hash_value(const hash_value&) = delete;
  hash_value& operator=(const hash_value&) = delete;

  std::uint64_t size() const noexcept { return paged_ ? paged_->size() : packed_fields_; }

  /// The value of a field.
  std::optional<blob> find(std::string_view name) const;

  /// Says whether the field is new. Both texts have at most `max_text_bytes`.
  bool set(std::string_view name, std::string_view value);

  /// Gives an empty hash `count` fields whose names all differ, at far less cost than `set`.
  void fill(std::size_t count, const field_source& field_at);

  /// Says whether the field was there.
  bool erase(std::string_view name);

  /// Visits every field. Those of a packed hash come in the order in which they were added.
  void visit_all(const field_visitor& visitor) const;

  /// Visits the fields at these places in that order, each of which is below `size`.
  void visit_ranks(std::span<const std::uint64_t> ranks, const field_visitor& visitor) const;

  /// Visits about `count` fields, and gives the cursor to go on from. A scan starts and ends at 0,
  /// and visits each field that is there throughout.
  std::uint64_t scan(std::uint64_t cursor, std::uint64_t count, const field_visitor& visitor) const;

  /// Stores it under `key` if it has changed, or erases the key if no field is left.
  void save(std::string_view key);

private:
  void splice(std::string_view old_bytes, std::string_view new_bytes);
  void move_to_pages();

  storage::transaction& data_;
  storage::key_info info_;
  std::string_view packed_;  // Lies in the record, or after a change in `edited_`.
  std::string edited_;
  std::size_t packed_fields_ = 0;
  std::optional<paged_hash> paged_;
  bool changed_ = false;
};

}  // namespace slotwise::values
