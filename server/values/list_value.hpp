// A list: packed in its key's record while it is small, and paged from then on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/paged_list.hpp"

namespace slotwise::values {

/// Lasts for one attempt, and gathers its changes until `save`. A blob lasts until the next change.
/// Elements that are not at hand are passed over, and asked for. So are ranks that it lacks.
class list_value {
public:
  static constexpr storage::value_type type = storage::value_type::list;

  /// A packed list is decoded whole. It also fits `storage::max_piece_bytes`.
  static constexpr std::size_t max_packed_elements = 512;

  /// `stored` is a list's record, or nothing for a key that is absent and so counts as empty.
  list_value(storage::transaction& data, const std::optional<storage::record>& stored);
  list_value(const list_value&) = delete;
  list_value& operator=(const list_value&) = delete;

  std::uint64_t size() const noexcept { return paged_ ? paged_->size() : packed_.size(); }

  /// Visits the `count` elements from rank `first`, and asks for all their pages at once.
  void visit(std::uint64_t first, std::uint64_t count, const blob_visitor& visitor,
             direction way = direction::forward) const;
  void visit_all(const blob_visitor& visitor) const { visit(0, size(), visitor); }

  /// Looks at up to `count` elements from one end, and gives `found` the rank of each that equals
  /// `wanted`, until it gives false.
  void search(std::string_view wanted, direction way, std::uint64_t count,
              const std::function<bool(std::uint64_t)>& found) const;

  /// The first of `elements` gets `rank`, which is at most `size`. None is over `max_text_bytes`.
  void insert(std::uint64_t rank, std::span<const std::string_view> elements);
  void replace(std::uint64_t rank, std::string_view element);
  void erase(std::uint64_t first, std::uint64_t count);

  /// `ranks` ascend.
  void erase_each(std::span<const std::uint64_t> ranks);

  /// Stores it under `key` if it has changed, or erases the key if no element is left.
  void save(std::string_view key);

private:
  bool has_room_for(std::span<const std::string_view> elements) const noexcept;
  void clear();

  storage::transaction& data_;
  storage::key_info info_{.type = type};
  std::vector<std::string_view> packed_;  // They lie in the record, or in `added_`.
  std::forward_list<std::string> added_;
  std::optional<paged_list> paged_;
  bool changed_ = false;
};

}  // namespace slotwise::values
