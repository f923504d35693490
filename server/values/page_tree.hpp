// The ordered structure under large collections: a B+tree that counts the entries of each subtree,
// so that one is found by its key or by its rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "server/values/encoding.hpp"
#include "server/values/page_pool.hpp"
#include "server/values/tree_node.hpp"

namespace slotwise::values {

enum class direction : std::uint8_t { forward, backward };

/// Lasts for one attempt, and gathers its changes until `save`. A view lasts until the next change.
///
/// Where a page is not at hand, a call finds nothing and changes nothing, and later calls still ask
/// for theirs. So a command takes as many rounds as the tree has levels, however much it touches.
class page_tree {
public:
  static constexpr std::size_t max_node_bytes = 8192;

  /// Of a key and its payload together. Both halves of a node that splits then fit.
  static constexpr std::size_t max_entry_bytes = 3500;

  /// An empty one.
  explicit page_tree(page_pool& pages);

  /// Takes its part from a root.
  page_tree(page_pool& pages, decoder& root);

  std::uint64_t size() const noexcept { return whole_.entries; }

  /// The payload under `key`.
  std::optional<std::string_view> find(std::string_view key) const;

  /// How many entries have keys below `key`.
  std::optional<std::uint64_t> rank_of(std::string_view key) const;

  /// Visits those of the `count` entries from rank `first` that there are.
  void visit(std::uint64_t first, std::uint64_t count,
             const std::function<void(tree_cell)>& visitor,
             direction way = direction::forward) const;

  /// The same, until the visitor gives false. It asks for pages in batches that grow, so a search
  /// that ends early reads little, and a long one takes few rounds.
  void walk(std::uint64_t first, std::uint64_t count, direction way,
            const std::function<bool(tree_cell)>& visitor) const;

  /// Adds an entry, or replaces the one with its key.
  void put(tree_cell entry);
  void erase(std::string_view key);

  /// Adds entries to the leaf of the one that now has `rank`, or after the last. Their keys must
  /// keep the order; they may repeat, as the empty one does, if they are never searched for.
  void insert_at(std::uint64_t rank, std::span<const tree_cell> entries);
  void replace_at(std::uint64_t rank, tree_cell entry);

  /// Erases those of the `count` entries from rank `first` that there are. Of the leaves, it reads
  /// only those at the two ends.
  void erase_ranks(std::uint64_t first, std::uint64_t count);

  /// `ranks` ascend, and are those before the call.
  void erase_each(std::span<const std::uint64_t> ranks);

  /// Gives an empty tree `count` entries, at least one, at far less cost than `put`. Their keys
  /// ascend. Each has to last only until the next is asked for.
  void fill(std::uint64_t count, const std::function<tree_cell(std::uint64_t)>& entry_at);

  /// Writes the nodes that have changed, and appends its part to a root.
  void save(std::string& root);

private:
  struct step {
    page_number page;
    tree_node node;  // As it was before the change.
    std::size_t index;
  };
  using path = std::vector<step>;  // From the top to a leaf. Empty if a page is not at hand.

  std::optional<tree_node> read(page_number page) const;
  std::optional<tree_node> read_child(tree_node parent, std::size_t index) const;
  path descend(std::string_view key) const;
  path descend_to_rank(std::uint64_t rank) const;
  bool walk_under(tree_node node, std::uint64_t entries, std::uint64_t first, std::uint64_t end,
                  direction way, const std::function<bool(tree_cell)>& visitor) const;
  void gather_pages(tree_node node, std::size_t first, std::size_t end,
                    std::vector<page_number>& pages) const;
  std::uint64_t erase_highest_run(std::uint64_t first, std::uint64_t count);

  std::string& change(page_number page, tree_node node);
  page_number allocate();
  void drop(page_number page);
  void repair(const path& steps, std::int64_t added);
  void split(std::string& parent, std::size_t index);
  void join(std::string& parent, std::size_t left);
  void repair_top();

  page_pool& pages_;
  subtree whole_;
  std::map<page_number, std::string> changed_;
};

}  // namespace slotwise::values
