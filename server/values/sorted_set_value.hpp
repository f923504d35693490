// A sorted set: packed in its key's record while it is small, and paged from then on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/storage/transaction.hpp"
#include "server/values/paged_sorted_set.hpp"

namespace slotwise::values {

/// Members in the order of their scores, and then of their bytes. No score is NaN, and -0 is kept
/// as 0.
///
/// Lasts for one attempt, and gathers its changes until `save`. A blob lasts until the next change.
/// Members that are not at hand seem absent, and are asked for; a count that needs them is 0.
class sorted_set_value {
public:
  static constexpr storage::value_type type = storage::value_type::sorted_set;

  /// A packed one is decoded whole. It also fits `storage::max_piece_bytes`.
  static constexpr std::size_t max_packed_members = 512;

  /// `stored` is a sorted set's record, or nothing for a key that is absent and so counts as empty.
  sorted_set_value(storage::transaction& data, const std::optional<storage::record>& stored);
  sorted_set_value(const sorted_set_value&) = delete;
  sorted_set_value& operator=(const sorted_set_value&) = delete;

  std::uint64_t size() const noexcept { return paged_ ? paged_->size() : packed_.size(); }

  std::optional<double> score_of(std::string_view member) const;

  /// How many elements come before this one, which need not be there.
  std::uint64_t count_below(double score, std::string_view member) const;

  /// How many members are below `member`, if the order is also that of the members alone. If it
  /// is not, this is some number up to `size`.
  std::uint64_t count_below(std::string_view member) const;

  /// Visits those of the `count` elements from rank `first` that there are, in order.
  void visit(std::uint64_t first, std::uint64_t count, const scored_visitor& visitor) const;
  void visit_all(const scored_visitor& visitor) const { visit(0, size(), visitor); }

  /// Visits about `count` elements, and gives the cursor to go on from. A scan starts and ends at
  /// 0, and visits each member that is there throughout.
  std::uint64_t scan(std::uint64_t cursor, std::uint64_t count,
                     const scored_visitor& visitor) const;

  /// Says whether the member is new. It has at most `max_text_bytes`.
  bool set(std::string_view member, double score);

  /// Gives an empty set `members`, which all differ, at far less cost than `set`.
  void fill(std::span<const std::string_view> members, std::span<const double> scores);

  /// Says whether the member was there.
  bool erase(std::string_view member);

  /// These ranks are below `size`.
  void erase_ranks(std::uint64_t first, std::uint64_t count);

  /// Stores it under `key` if it has changed, or erases the key if no member is left.
  void save(std::string_view key);

private:
  using packed_element = std::pair<double, std::string_view>;

  std::vector<packed_element>::const_iterator find_packed(std::string_view member) const noexcept;
  void move_to_pages();

  storage::transaction& data_;
  storage::key_info info_{.type = type};
  std::vector<packed_element> packed_;  // The members lie in the record, or in `added_`.
  std::forward_list<std::string> added_;
  std::optional<paged_sorted_set> paged_;
  bool changed_ = false;
};

}  // namespace slotwise::values
