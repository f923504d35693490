// A large sorted set: a hash from members to scores, and beside it a tree in the set's order.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/encoding.hpp"
#include "server/values/page_tree.hpp"
#include "server/values/paged_hash.hpp"

namespace slotwise::values {

struct scored_member {
  blob member;
  double score;
};

using scored_visitor = std::function<void(const scored_member&)>;

/// Eight bytes that compare as the scores do. Both zeros are one.
void append_score(std::string& out, double score);
double take_score(decoder& in) noexcept;

/// See `sorted_set_value` for what the calls do.
class paged_sorted_set {
public:
  /// An empty one.
  explicit paged_sorted_set(storage::transaction& data);
  paged_sorted_set(storage::transaction& data, storage::object_id object, decoder root);

  storage::object_id object() const noexcept { return scores_.object(); }
  std::uint64_t size() const noexcept { return scores_.size(); }

  std::optional<double> score_of(std::string_view member) const;
  std::optional<std::uint64_t> count_below(double score, std::string_view member) const;
  std::optional<std::uint64_t> count_below(std::string_view member) const;
  void visit(std::uint64_t first, std::uint64_t count, const scored_visitor& visitor) const;
  std::uint64_t scan(std::uint64_t cursor, std::uint64_t count,
                     const scored_visitor& visitor) const;

  bool set(std::string_view member, double score);
  void fill(std::span<const std::string_view> members, std::span<const double> scores);
  bool erase(std::string_view member);
  void erase_ranks(std::uint64_t first, std::uint64_t count);

  /// Writes the pages that have changed, and gives the root.
  std::string save();

private:
  /// The ranks of the long members that share a key, and the place of one among them.
  struct place_in_run {
    std::uint64_t first;
    std::uint64_t rank;
    std::uint64_t end;
  };

  double decode_score(const blob& value) const;
  scored_member decode(tree_cell entry) const;
  std::optional<scored_member> at(std::uint64_t rank) const;
  std::optional<std::uint64_t> bisect(std::uint64_t first, std::uint64_t end,
                                      std::string_view member) const;
  std::optional<place_in_run> place_of_long(double score, std::string_view member) const;
  void enter(double score, std::string_view member);
  void leave(double score, std::string_view member);

  storage::transaction& data_;
  paged_hash scores_;
  page_tree order_;
};

}  // namespace slotwise::values
