// The tail is a leaf like the tree's own. When it is full, all of it moves into the tree.
#include "server/values/stream_table.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace slotwise::values {
namespace {

std::uint64_t take_ordered(decoder& in) noexcept {
  const auto size = in.fixed<std::uint8_t>();
  if (size > sizeof(std::uint64_t)) in.fail();
  return load_big_endian(in.bytes(size));
}

}  // namespace

void append_ordered(std::string& out, std::uint64_t number) {
  const auto size = static_cast<unsigned>(std::bit_width(number) + 7) / 8;
  out.push_back(static_cast<char>(size));
  append_big_endian(out, number, size);
}

void append_ordered(std::string& out, stream_id id) {
  append_ordered(out, id.ms);
  append_ordered(out, id.sequence);
}

stream_id take_id(decoder& in) noexcept { return {take_ordered(in), take_ordered(in)}; }

void stream_table::open(decoder& root) {
  bound_ = root.sized();
  if (!bound_.empty()) {
    if (pages_.object() == storage::object_id::none) return root.fail();
    tree_.emplace(pages_.pool(), root);
  }
  const auto node = tree_node::check(root.sized());
  if (!node || node->level() != 0 || node->bytes().size() > max_tail_bytes) return root.fail();
  tail_ = node->bytes();
}

std::optional<std::size_t> stream_table::place_in_tail(std::string_view key) const noexcept {
  const std::size_t place = tail().place_of(key);
  if (place == tail().size() || tail()[place].key != key) return std::nullopt;
  return place;
}

std::optional<std::string_view> stream_table::find(std::string_view key) const {
  if (belongs_in_tree(key)) return tree_->find(key);
  const auto place = place_in_tail(key);
  if (!place) return std::nullopt;
  return tail()[*place].payload;
}

std::optional<std::uint64_t> stream_table::rank_of(std::string_view key) const {
  if (key.empty()) return 0;
  if (belongs_in_tree(key)) return tree_->rank_of(key);
  return in_tree() + tail().place_of(key);
}

stream_table::ranks stream_table::between(std::string_view first, std::string_view end) const {
  if (first >= end) return {};
  const auto from = rank_of(first);
  const auto to = rank_of(end);
  if (!from || !to || *to < *from) return {};
  return {*from, *to - *from};
}

stream_table::ranks stream_table::between(std::string_view prefix, id_range range) const {
  std::string first(prefix);
  if (range.first != stream_id{}) append_ordered(first, range.first);
  std::string end(prefix);
  append_ordered(end, range.last);
  end.push_back('\0');
  return between(first, end);
}

void stream_table::visit(ranks wanted, const std::function<void(tree_cell)>& visitor) const {
  if (wanted.count == 0) return;
  if (wanted.first < in_tree()) tree_->visit(wanted.first, wanted.count, visitor);
  const ranks places = part_in_tail(wanted);
  for (std::size_t at = 0; at < places.count; ++at) visitor(tail()[places.first + at]);
}

stream_table::ranks stream_table::part_in_tail(ranks whole) const noexcept {
  const std::uint64_t before = in_tree() - std::min(whole.first, in_tree());
  const std::uint64_t first = whole.first + before - in_tree();
  if (before >= whole.count || first >= tail().size()) return {};
  return {first, std::min<std::uint64_t>(whole.count - before, tail().size() - first)};
}

void stream_table::put(tree_cell cell) {
  changed_ = true;
  if (belongs_in_tree(cell.key)) return tree_->put(cell);
  if (const auto place = place_in_tail(cell.key)) erase_cell(tail_, *place);
  insert_cell(tail_, tail().place_of(cell.key), cell);
  if (tail_.size() > max_tail_bytes) move_tail_to_tree();
}

void stream_table::move_tail_to_tree() {
  if (!tree_) tree_.emplace(pages_.pool());
  const std::string bytes = std::exchange(tail_, empty_node(0));
  const tree_node moved(bytes);
  for (std::size_t place = 0; place < moved.size(); ++place) tree_->put(moved[place]);
  bound_ = moved[moved.size() - 1].key;
}

void stream_table::erase(std::string_view key) {
  changed_ = true;
  if (belongs_in_tree(key)) return tree_->erase(key);
  if (const auto place = place_in_tail(key)) erase_cell(tail_, *place);
}

void stream_table::erase(ranks unwanted) {
  if (unwanted.count == 0) return;
  changed_ = true;
  const ranks places = part_in_tail(unwanted);
  if (places.count > 0) erase_cells(tail_, places.first, places.count);
  if (tree_) tree_->erase_ranks(unwanted.first, unwanted.count);
}

void stream_table::save(std::string& root) {
  append_sized(root, bound_);
  if (tree_) tree_->save(root);
  append_sized(root, tail_);
}

}  // namespace slotwise::values
