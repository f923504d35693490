// Builds a tree from the leaves up, with no search and no split.
#include <cassert>
#include <string>
#include <utility>
#include <vector>

#include "server/values/page_tree.hpp"

namespace slotwise::values {
namespace {

struct filled_node {
  std::string first_key;
  subtree below;
};

// A quarter of each node is left free: for the next changes, and for a last node that is too small
// to stand alone.
std::vector<filled_node> fill_level(page_pool& pages, unsigned level, std::uint64_t count,
                                    const std::function<tree_cell(std::uint64_t)>& cell_at) {
  constexpr std::size_t quarter = page_tree::max_node_bytes / 4;
  std::vector<filled_node> written;
  std::string full;
  const auto write = [&](const std::string& bytes) {
    const tree_node node(bytes);
    written.push_back({std::string(node[0].key), {pages.allocate(), node.entries()}});
    pages.write(written.back().below.top, bytes);
  };

  std::string open = empty_node(level);
  for (std::uint64_t index = 0; index < count && !pages.data().incomplete(); ++index) {
    const tree_cell cell = cell_at(index);
    if (open.size() + 3 + cell.key.size() + cell.payload.size() > 3 * quarter) {
      if (!full.empty()) write(full);
      full = std::exchange(open, empty_node(level));
    }
    insert_cell(open, tree_node(open).size(), cell);
  }
  if (pages.data().incomplete()) return {};
  const bool joins = !full.empty() && open.size() < quarter;
  if (joins) append_cells(full, tree_node(open), 0, tree_node(open).size());
  if (!full.empty()) write(full);
  if (!joins) write(open);
  return written;
}

}  // namespace

void page_tree::fill(std::uint64_t count, const std::function<tree_cell(std::uint64_t)>& entry_at) {
  assert(size() == 0 && count > 0);
  drop(whole_.top);
  std::vector<filled_node> nodes = fill_level(pages_, 0, count, entry_at);
  std::string payload;
  for (unsigned level = 1; nodes.size() > 1; ++level) {
    nodes = fill_level(pages_, level, nodes.size(), [&](std::uint64_t index) {
      payload = nodes[index].below.encode();
      return tree_cell{nodes[index].first_key, payload};
    });
  }
  if (!nodes.empty()) whole_ = nodes[0].below;
}

}  // namespace slotwise::values
