// A cell is the size of its key in one byte, the key, and the payload.
#include "server/values/tree_node.hpp"

#include <algorithm>

#include "server/values/encoding.hpp"

namespace slotwise::values {
namespace {

using cell_offset = std::uint16_t;

constexpr std::size_t cell_count_at = 1;

// Where the end of cell `index` is noted. The cells start at `end_note_at(size)`.
constexpr std::size_t end_note_at(std::size_t index) noexcept {
  return cell_count_at + sizeof(cell_offset) * (1 + index);
}

void add_to_note(std::string& node, std::size_t at, std::ptrdiff_t change) noexcept {
  store_fixed(&node[at], static_cast<cell_offset>(load_fixed<cell_offset>(&node[at]) + change));
}

void move_cell_ends(std::string& node, std::size_t first, std::ptrdiff_t change) noexcept {
  const std::size_t end = end_note_at(tree_node(node).size());
  for (std::size_t at = end_note_at(first); at < end; at += sizeof(cell_offset)) {
    add_to_note(node, at, change);
  }
}

}  // namespace

subtree subtree::decode(std::string_view payload) noexcept {
  decoder in(payload);
  return {in.fixed<page_number>(), in.fixed<std::uint64_t>()};
}

std::string subtree::encode() const {
  std::string payload;
  append_fixed(payload, top);
  append_fixed(payload, entries);
  return payload;
}

std::optional<tree_node> tree_node::check(std::string_view bytes) noexcept {
  if (bytes.size() < end_note_at(0)) return std::nullopt;
  const tree_node node(bytes);
  const std::size_t size = node.size();
  const bool leaf = node.level() == 0;
  if (bytes.size() < end_note_at(size) || (!leaf && size == 0)) return std::nullopt;

  const std::string_view cells = bytes.substr(end_note_at(size));
  std::size_t start = 0;
  for (std::size_t index = 0; index < size; ++index) {
    const std::size_t end = load_fixed<cell_offset>(&bytes[end_note_at(index)]);
    if (end <= start || end > cells.size()) return std::nullopt;
    const std::size_t payload = start + 1 + static_cast<unsigned char>(cells[start]);
    if (leaf ? payload > end : payload + subtree::encoded_bytes != end) return std::nullopt;
    start = end;
  }
  if (start != cells.size()) return std::nullopt;
  return node;
}

std::size_t tree_node::size() const noexcept {
  return load_fixed<cell_offset>(&bytes_[cell_count_at]);
}

std::size_t tree_node::offset_of(std::size_t index) const noexcept {
  return index == 0 ? 0 : load_fixed<cell_offset>(&bytes_[end_note_at(index - 1)]);
}

tree_cell tree_node::operator[](std::size_t index) const noexcept {
  const std::size_t start = offset_of(index);
  const std::string_view cell =
      bytes_.substr(end_note_at(size()) + start, offset_of(index + 1) - start);
  const std::size_t key_bytes = static_cast<unsigned char>(cell[0]);
  return {cell.substr(1, key_bytes), cell.substr(1 + key_bytes)};
}

std::uint64_t tree_node::entries() const noexcept {
  if (level() == 0) return size();
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < size(); ++index) sum += child(index).entries;
  return sum;
}

std::size_t tree_node::place_of(std::string_view key) const noexcept {
  const bool leaf = level() == 0;
  std::size_t low = leaf ? 0 : 1;
  for (std::size_t high = size(); low < high;) {
    const std::size_t probe = (low + high) / 2;
    const std::string_view found = (*this)[probe].key;
    if (leaf ? found < key : found <= key) {
      low = probe + 1;
    } else {
      high = probe;
    }
  }
  return leaf ? low : low - 1;
}

std::size_t tree_node::place_of_rank(std::uint64_t& rank) const noexcept {
  if (level() == 0) {
    const std::size_t index = std::min<std::uint64_t>(rank, size());
    rank -= index;
    return index;
  }
  std::size_t index = 0;
  for (; index + 1 < size(); ++index) {
    const std::uint64_t under = child(index).entries;
    if (rank < under) break;
    rank -= under;
  }
  return index;
}

std::size_t tree_node::middle() const noexcept {
  const auto bytes_before = [this](std::size_t index) {
    return offset_of(index) + index * sizeof(cell_offset);
  };
  // A cell goes to the half that holds most of it.
  std::size_t index = 1;
  while (index + 1 < size() &&
         bytes_before(index) + bytes_before(index + 1) < bytes_before(size())) {
    ++index;
  }
  return index;
}

std::string empty_node(unsigned level) {
  std::string node(end_note_at(0), '\0');
  node[0] = static_cast<char>(level);
  return node;
}

void insert_cell(std::string& node, std::size_t index, tree_cell cell) {
  const std::size_t start = tree_node(node).offset_of(index);
  const std::size_t at = end_note_at(tree_node(node).size()) + start;
  const std::size_t bytes = 1 + cell.key.size() + cell.payload.size();
  node.insert(at, bytes, static_cast<char>(cell.key.size()));
  cell.key.copy(node.data() + at + 1, cell.key.size());
  cell.payload.copy(node.data() + at + 1 + cell.key.size(), cell.payload.size());

  node.insert(end_note_at(index), sizeof(cell_offset), '\0');
  store_fixed(&node[end_note_at(index)], static_cast<cell_offset>(start));
  add_to_note(node, cell_count_at, 1);
  move_cell_ends(node, index, static_cast<std::ptrdiff_t>(bytes));
}

void erase_cells(std::string& node, std::size_t index, std::size_t count) {
  const std::size_t start = tree_node(node).offset_of(index);
  const std::size_t bytes = tree_node(node).offset_of(index + count) - start;
  node.erase(end_note_at(tree_node(node).size()) + start, bytes);
  node.erase(end_note_at(index), count * sizeof(cell_offset));
  add_to_note(node, cell_count_at, -static_cast<std::ptrdiff_t>(count));
  move_cell_ends(node, index, -static_cast<std::ptrdiff_t>(bytes));
}

void set_child(std::string& node, std::size_t index, subtree child) {
  const std::ptrdiff_t at = tree_node(node)[index].payload.data() - node.data();
  child.encode().copy(node.data() + at, subtree::encoded_bytes);
}

void append_cells(std::string& node, tree_node from, std::size_t first, std::size_t end) {
  for (std::size_t index = first; index < end; ++index) {
    insert_cell(node, tree_node(node).size(), from[index]);
  }
}

}  // namespace slotwise::values
