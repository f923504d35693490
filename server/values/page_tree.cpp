// A change is made in a leaf, and the nodes above it are then repaired from the bottom up: one that
// is too large is split, and one that is too small is joined with a neighbour.
#include "server/values/page_tree.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace slotwise::values {
namespace {

constexpr std::size_t min_node_bytes = page_tree::max_node_bytes / 4;

bool holds(tree_node leaf, std::size_t index, std::string_view key) noexcept {
  return index < leaf.size() && leaf[index].key == key;
}

// The shortest key that is above `left` and not above `right`. Short ones keep the tree low.
std::string_view separator(std::string_view left, std::string_view right) noexcept {
  return right.substr(0, std::ranges::mismatch(left, right).in2 - right.begin() + 1);
}

}  // namespace

page_tree::page_tree(page_pool& pages) : pages_(pages), whole_{.top = pages.allocate()} {
  changed_[whole_.top] = empty_node(0);
}

page_tree::page_tree(page_pool& pages, decoder& root)
    : pages_(pages), whole_(subtree::decode(root.bytes(subtree::encoded_bytes))) {}

std::optional<tree_node> page_tree::read(page_number page) const {
  if (const auto found = changed_.find(page); found != changed_.end()) {
    return tree_node(found->second);
  }
  const auto bytes = pages_.read(page);
  if (!bytes) return std::nullopt;
  const auto node = bytes->size() <= max_node_bytes ? tree_node::check(*bytes) : std::nullopt;
  if (!node) pages_.data().fail_as_unreadable();
  return node;
}

// Levels must fall, so that no damage can make a walk go round in circles.
std::optional<tree_node> page_tree::read_child(tree_node parent, std::size_t index) const {
  const auto node = read(parent.child(index).top);
  if (!node || node->level() + 1 == parent.level()) return node;
  pages_.data().fail_as_unreadable();
  return std::nullopt;
}

page_tree::path page_tree::descend(std::string_view key) const {
  path steps;
  page_number page = whole_.top;
  for (auto node = read(page); node; node = read_child(*node, steps.back().index)) {
    steps.reserve(node->level() + 1);
    steps.push_back({page, *node, node->place_of(key)});
    if (node->level() == 0) return steps;
    page = node->child(steps.back().index).top;
  }
  return {};
}

std::optional<std::string_view> page_tree::find(std::string_view key) const {
  const path steps = descend(key);
  if (steps.empty() || !holds(steps.back().node, steps.back().index, key)) return std::nullopt;
  return steps.back().node[steps.back().index].payload;
}

std::optional<std::uint64_t> page_tree::rank_of(std::string_view key) const {
  const path steps = descend(key);
  if (steps.empty()) return std::nullopt;
  std::uint64_t rank = 0;
  for (const step& at : steps) {
    for (std::size_t index = 0; index < at.index; ++index) {
      rank += at.node.entries_of(index);
    }
  }
  return rank;
}

void page_tree::put(tree_cell entry) {
  assert(entry.key.size() <= 255 && entry.key.size() + entry.payload.size() <= max_entry_bytes);
  const path steps = descend(entry.key);
  if (steps.empty()) return;
  const auto& [page, node, index] = steps.back();
  const bool replaces = holds(node, index, entry.key);
  std::string& leaf = change(page, node);
  if (replaces) erase_cell(leaf, index);
  insert_cell(leaf, index, entry);
  repair(steps, replaces ? 0 : 1);
}

void page_tree::erase(std::string_view key) {
  const path steps = descend(key);
  if (steps.empty()) return;
  const auto& [page, node, index] = steps.back();
  if (!holds(node, index, key)) return;
  erase_cell(change(page, node), index);
  repair(steps, -1);
}

std::string& page_tree::change(page_number page, tree_node node) {
  return changed_.try_emplace(page, node.bytes()).first->second;
}

// Whatever a damaged list of free pages says, a node that is being changed keeps its page.
page_number page_tree::allocate() {
  for (;;) {
    const page_number page = pages_.allocate();
    if (!changed_.contains(page)) return page;
    pages_.data().fail_as_unreadable();
  }
}

void page_tree::drop(page_number page) {
  changed_.erase(page);
  pages_.release(page);
}

void page_tree::repair(const path& steps, std::int64_t added) {
  whole_.entries += added;
  for (auto at = steps.rbegin() + 1; at != steps.rend(); ++at) {
    subtree child = at->node.child(at->index);
    const std::size_t bytes = changed_.at(child.top).size();
    const bool too_small = bytes < min_node_bytes && at->node.size() > 1;
    if (added == 0 && !too_small && bytes <= max_node_bytes) return;

    std::string& parent = change(at->page, at->node);
    if (tree_node(parent).level() != at->node.level()) return pages_.data().fail_as_unreadable();
    child.entries += added;
    set_child(parent, at->index, child);
    if (bytes > max_node_bytes) split(parent, at->index);
    if (too_small) join(parent, std::max<std::size_t>(at->index, 1) - 1);
  }
  repair_top();
}

void page_tree::split(std::string& parent, std::size_t index) {
  const page_number left_page = tree_node(parent).child(index).top;
  const std::string bytes = std::move(changed_.at(left_page));
  const tree_node whole(bytes);
  const std::size_t middle = whole.middle();
  const auto make_half = [&](page_number page, std::size_t first, std::size_t end) {
    std::string& half = changed_[page] = empty_node(whole.level());
    append_cells(half, whole, first, end);
    return subtree{page, tree_node(half).entries()};
  };

  std::string_view key = whole[middle].key;
  if (whole.level() == 0) key = separator(whole[middle - 1].key, key);
  const page_number right_page = allocate();
  set_child(parent, index, make_half(left_page, 0, middle));
  insert_cell(parent, index + 1, {key, make_half(right_page, middle, whole.size()).encode()});
}

// Joins the children `left` and `left + 1`, and shares their cells out anew if they do not fit.
void page_tree::join(std::string& parent, std::size_t left) {
  const tree_node above(parent);
  const auto left_node = read_child(above, left);
  const auto right_node = read_child(above, left + 1);
  if (!left_node || !right_node) return;
  const page_number left_page = above.child(left).top;
  const page_number right_page = above.child(left + 1).top;
  if (left_page == right_page) return pages_.data().fail_as_unreadable();

  std::string& joined = change(left_page, *left_node);
  const std::size_t first = right_node->level() == 0 ? 0 : 1;
  if (first == 1) {
    insert_cell(joined, tree_node(joined).size(), {above[left + 1].key, (*right_node)[0].payload});
  }
  append_cells(joined, *right_node, first, right_node->size());
  set_child(parent, left, {left_page, tree_node(joined).entries()});
  erase_cell(parent, left + 1);
  drop(right_page);
  if (joined.size() > max_node_bytes) split(parent, left);
}

void page_tree::repair_top() {
  const tree_node top(changed_.at(whole_.top));
  if (top.bytes().size() > max_node_bytes) {
    const page_number page = allocate();
    std::string& above = changed_[page] = empty_node(top.level() + 1);
    insert_cell(above, 0, {"", whole_.encode()});
    whole_.top = page;
    split(above, 0);
  } else if (top.level() > 0 && top.size() == 1) {
    drop(std::exchange(whole_.top, top.child(0).top));
  }
}

void page_tree::save(std::string& root) {
  for (const auto& [page, bytes] : changed_) pages_.write(page, bytes);
  changed_.clear();
  root.append(whole_.encode());
}

}  // namespace slotwise::values
