// One page of a tree: cells in the order of their keys, which are searched where they lie.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/values/any_value.hpp"

namespace slotwise::values {

struct tree_cell {
  std::string_view key;  ///< At most 255 bytes.
  std::string_view payload;
};

/// The payload of a cell above the leaves. No entry under it has a key below the cell's, and the
/// first cell's key is not looked at.
struct subtree {
  static constexpr std::size_t encoded_bytes = 12;

  page_number top = 0;
  std::uint64_t entries = 0;

  static subtree decode(std::string_view payload) noexcept;
  std::string encode() const;
};

/// A view of a node's bytes: its level, the number of cells, where each ends, and the cells.
class tree_node {
public:
  /// Nothing if `bytes` are malformed.
  static std::optional<tree_node> check(std::string_view bytes) noexcept;

  /// Of bytes that were checked, or made by the functions below.
  explicit tree_node(std::string_view bytes) noexcept : bytes_(bytes) {}

  std::string_view bytes() const noexcept { return bytes_; }
  unsigned level() const noexcept { return static_cast<unsigned char>(bytes_[0]); }  ///< 0: a leaf.
  std::size_t size() const noexcept;
  tree_cell operator[](std::size_t index) const noexcept;
  subtree child(std::size_t index) const noexcept {
    return subtree::decode((*this)[index].payload);
  }

  /// In all leaves under it.
  std::uint64_t entries() const noexcept;
  std::uint64_t entries_of(std::size_t index) const noexcept {
    return level() == 0 ? 1 : child(index).entries;
  }

  /// The cell that holds the entry of `rank`, which becomes its rank within that cell. For the rank
  /// after the last, the place at which an entry is appended.
  std::size_t place_of_rank(std::uint64_t& rank) const noexcept;

  /// In a leaf, the first cell whose key is not below `key`. Above, the child that covers `key`.
  std::size_t place_of(std::string_view key) const noexcept;

  /// The cell that starts the second half, by bytes. It has at least two.
  std::size_t middle() const noexcept;

  /// Where a cell starts, from the start of the first.
  std::size_t offset_of(std::size_t index) const noexcept;

private:
  std::string_view bytes_;
};

std::string empty_node(unsigned level);

/// `cell` does not lie in `node`, which stays under 64 KiB.
void insert_cell(std::string& node, std::size_t index, tree_cell cell);
void erase_cells(std::string& node, std::size_t index, std::size_t count);
inline void erase_cell(std::string& node, std::size_t index) { erase_cells(node, index, 1); }
void set_child(std::string& node, std::size_t index, subtree child);

/// Appends the cells of `from` that lie in [`first`, `end`).
void append_cells(std::string& node, tree_node from, std::size_t first, std::size_t end);

}  // namespace slotwise::values
