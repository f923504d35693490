// A large list: a tree whose entries have no keys, and are found by their ranks.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/page_pool.hpp"
#include "server/values/page_tree.hpp"

namespace slotwise::values {

/// See `list_value` for what the calls do.
class paged_list {
public:
  /// An empty one.
  explicit paged_list(storage::transaction& data);
  paged_list(storage::transaction& data, storage::object_id object, decoder root);

  storage::object_id object() const noexcept { return pages_.object(); }
  std::uint64_t size() const noexcept { return tree_.size(); }

  void visit(std::uint64_t first, std::uint64_t count, const blob_visitor& visitor,
             direction way) const;
  void walk(std::uint64_t first, std::uint64_t count, direction way,
            const std::function<bool(const blob&)>& visitor) const;

  void insert(std::uint64_t rank, std::span<const std::string_view> elements);
  void replace(std::uint64_t rank, std::string_view element);
  void erase(std::uint64_t first, std::uint64_t count);
  void erase_each(std::span<const std::uint64_t> ranks);

  /// Writes the pages that have changed, and gives the root.
  std::string save();

private:
  std::string encode(std::string_view element);
  blob decode(std::string_view payload) const;
  void release(std::uint64_t first, std::uint64_t count);

  page_pool pages_;
  page_tree tree_;
  std::uint64_t long_elements_ = 0;  // Those with pages of their own.
};

}  // namespace slotwise::values
