// The calls of a tree that go by ranks: visits, and changes to runs of entries.
#include <algorithm>
#include <cassert>

#include "server/values/page_tree.hpp"

namespace slotwise::values {

page_tree::path page_tree::descend_to_rank(std::uint64_t rank) const {
  path steps;
  page_number page = whole_.top;
  const bool appends = rank == size();
  for (auto node = read(page); node; node = read_child(*node, steps.back().index)) {
    steps.reserve(node->level() + 1);
    steps.push_back({page, *node, node->place_of_rank(rank)});
    if (node->level() == 0) {
      if (rank == 0 && (appends || steps.back().index < node->size())) return steps;
      pages_.data().fail_as_unreadable();
      break;
    }
    page = node->child(steps.back().index).top;
  }
  return {};
}

void page_tree::visit(std::uint64_t first, std::uint64_t count,
                      const std::function<void(tree_cell)>& visitor, direction way) const {
  if (first >= size()) return;
  const auto top = read(whole_.top);
  if (!top) return;
  const std::uint64_t end = first + std::min(count, size() - first);
  walk_under(*top, size(), first, end, way, [&](tree_cell entry) {
    visitor(entry);
    return true;
  });
}

void page_tree::walk(std::uint64_t first, std::uint64_t count, direction way,
                     const std::function<bool(tree_cell)>& visitor) const {
  if (first >= size()) return;
  const auto top = read(whole_.top);
  if (!top) return;
  count = std::min(count, size() - first);
  for (std::uint64_t done = 0; done < count;) {
    const std::uint64_t batch = std::min(count - done, 4 + 2 * done);
    const std::uint64_t from = first + (way == direction::forward ? done : count - done - batch);
    if (!walk_under(*top, size(), from, from + batch, way, visitor)) return;
    if (pages_.data().incomplete()) return;
    done += batch;
  }
}

// `entries` is what the node is said to hold. False if the walk is to stop.
bool page_tree::walk_under(tree_node node, std::uint64_t entries, std::uint64_t first,
                           std::uint64_t end, direction way,
                           const std::function<bool(tree_cell)>& visitor) const {
  if (node.entries() != entries) {
    pages_.data().fail_as_unreadable();
    return false;
  }
  if (first >= end) return true;
  std::uint64_t last = end - 1;
  const std::size_t low = node.place_of_rank(first);
  const std::size_t high = node.place_of_rank(last);
  for (std::size_t done = 0; low + done <= high; ++done) {
    const std::size_t index = way == direction::forward ? low + done : high - done;
    if (node.level() == 0) {
      if (!visitor(node[index])) return false;
    } else if (const auto child = read_child(node, index)) {
      const std::uint64_t under = node.entries_of(index);
      if (!walk_under(*child, under, index == low ? first : 0, index == high ? last + 1 : under,
                      way, visitor)) {
        return false;
      }
    }
  }
  return true;
}

void page_tree::insert_at(std::uint64_t rank, std::span<const tree_cell> entries) {
  while (!entries.empty() && rank <= size()) {
    const path steps = descend_to_rank(rank);
    if (steps.empty()) return;
    const auto& [page, node, index] = steps.back();
    std::string& leaf = change(page, node);
    std::size_t added = 0;
    for (; added < entries.size() && leaf.size() <= max_node_bytes; ++added) {
      assert(entries[added].key.size() + entries[added].payload.size() <= max_entry_bytes);
      insert_cell(leaf, index + added, entries[added]);
    }
    if (added == 0) return pages_.data().fail_as_unreadable();
    repair(steps, static_cast<std::int64_t>(added));
    rank += added;
    entries = entries.subspan(added);
  }
}

void page_tree::replace_at(std::uint64_t rank, tree_cell entry) {
  assert(entry.key.size() + entry.payload.size() <= max_entry_bytes);
  const path steps = rank < size() ? descend_to_rank(rank) : path();
  if (steps.empty()) return;
  const auto& [page, node, index] = steps.back();
  std::string& leaf = change(page, node);
  erase_cell(leaf, index);
  insert_cell(leaf, index, entry);
  repair(steps, 0);
}

// From the back, so that the ranks still to come keep their meaning, and a leaf at a time.
void page_tree::erase_each(std::span<const std::uint64_t> ranks) {
  std::size_t left = ranks.size();
  while (left > 0 && ranks[left - 1] < size()) {
    const path steps = descend_to_rank(ranks[left - 1]);
    if (steps.empty()) {
      --left;
      continue;
    }
    const auto& [page, node, index] = steps.back();
    const std::uint64_t leaf_start = ranks[left - 1] - index;
    std::string& leaf = change(page, node);
    std::int64_t erased = 0;
    for (; left > 0 && ranks[left - 1] >= leaf_start; --left, ++erased) {
      erase_cell(leaf, ranks[left - 1] - leaf_start);
    }
    repair(steps, -erased);
  }
}

void page_tree::erase_ranks(std::uint64_t first, std::uint64_t count) {
  if (first >= size()) return;
  for (count = std::min(count, size() - first); count > 0;) {
    const std::uint64_t erased = erase_highest_run(first, count);
    if (erased == 0) return;
    count -= erased;
  }
}

// Erases the cells that lie wholly in the range, in the highest node that has any on the way to
// `first`, and gives the number of their entries. Starting high, no repair has to read a node that
// is about to go; and only the top can lose all its cells.
std::uint64_t page_tree::erase_highest_run(std::uint64_t first, std::uint64_t count) {
  path steps;
  subtree at = whole_;
  for (auto node = read(at.top); node; node = read_child(*node, steps.back().index)) {
    if (node->entries() != at.entries || first >= at.entries) {
      pages_.data().fail_as_unreadable();
      break;
    }
    const std::size_t index = node->place_of_rank(first);
    steps.push_back({at.top, *node, index});
    const std::size_t begin = first == 0 ? index : index + 1;
    const std::uint64_t room =
        count - std::min(count, first == 0 ? 0 : node->entries_of(index) - first);
    std::size_t end = begin;
    std::uint64_t erased = 0;
    while (end < node->size() && node->entries_of(end) <= room - erased) {
      erased += node->entries_of(end++);
    }
    if (erased == 0) {
      at = node->child(index);
      continue;
    }

    std::vector<page_number> freed;
    gather_pages(*node, begin, end, freed);
    std::string& bytes = change(at.top, *node);
    erase_cells(bytes, begin, end - begin);
    if (tree_node(bytes).size() == 0) bytes = empty_node(0);
    repair(steps, -static_cast<std::int64_t>(erased));
    for (const page_number page : freed) drop(page);
    return erased;
  }
  return 0;
}

// Adds the pages of all nodes under the cells in [`first`, `end`).
void page_tree::gather_pages(tree_node node, std::size_t first, std::size_t end,
                             std::vector<page_number>& pages) const {
  for (std::size_t index = first; index < end && node.level() > 0; ++index) {
    pages.push_back(node.child(index).top);
    if (const auto child = node.level() > 1 ? read_child(node, index) : std::nullopt) {
      gather_pages(*child, 0, child->size(), pages);
    }
  }
}

}  // namespace slotwise::values
