// The ordered cells that a stream is made of. The last few are in the key's record and the others
// in a tree, so a small stream has no pages, and most appends to a large one touch none.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "server/values/encoding.hpp"
#include "server/values/page_tree.hpp"
#include "server/values/stream_id.hpp"
#include "server/values/stream_pages.hpp"

namespace slotwise::values {

/// A number in a key: how many bytes it has, and then those, the highest first. Keys thus sort as
/// their numbers do.
void append_ordered(std::string& out, std::uint64_t number);
void append_ordered(std::string& out, stream_id id);
stream_id take_id(decoder& in) noexcept;

/// Behaves as a `page_tree` does. No key is empty.
class stream_table {
public:
  static constexpr std::size_t max_tail_bytes = page_tree::max_entry_bytes;

  struct ranks {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  explicit stream_table(stream_pages& pages) : pages_(pages) {}

  /// Takes its part from a root.
  void open(decoder& root);

  std::uint64_t size() const noexcept { return in_tree() + tail().size(); }

  std::optional<std::string_view> find(std::string_view key) const;

  /// Of the keys from `first` that are below `end`.
  ranks between(std::string_view first, std::string_view end) const;

  /// Of the keys that are `prefix` and then an id of `range`.
  ranks between(std::string_view prefix, id_range range) const;

  void visit(ranks wanted, const std::function<void(tree_cell)>& visitor) const;

  void put(tree_cell cell);
  void erase(std::string_view key);
  void erase(ranks unwanted);

  bool changed() const noexcept { return changed_; }
  void save(std::string& root);

private:
  tree_node tail() const noexcept { return tree_node(tail_); }
  std::uint64_t in_tree() const noexcept { return tree_ ? tree_->size() : 0; }
  bool belongs_in_tree(std::string_view key) const noexcept {
    return in_tree() > 0 && key <= bound_;
  }
  std::optional<std::uint64_t> rank_of(std::string_view key) const;
  std::optional<std::size_t> place_in_tail(std::string_view key) const noexcept;
  ranks part_in_tail(ranks whole) const noexcept;
  void move_tail_to_tree();

  stream_pages& pages_;
  std::optional<page_tree> tree_;
  std::string bound_;  // No key in the tree is above it. Empty if there is no tree.
  std::string tail_ = empty_node(0);
  bool changed_ = false;
};

}  // namespace slotwise::values
