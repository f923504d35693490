// A large hash: a tree of its fields, in the order of their digests.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/page_pool.hpp"
#include "server/values/page_tree.hpp"

namespace slotwise::values {

struct hash_field {
  blob name;
  blob value;
};

using field_visitor = std::function<void(const hash_field&)>;

/// Gives the name and the value of the field with an index.
using field_source = std::function<std::pair<std::string_view, std::string_view>(std::size_t)>;

/// See `hash_value` for what the calls do.
class paged_hash {
public:
  /// An empty one.
  explicit paged_hash(storage::transaction& data);
  paged_hash(storage::transaction& data, storage::object_id object, decoder root);

  storage::object_id object() const noexcept { return pages_.object(); }
  std::uint64_t size() const noexcept { return tree_.size(); }

  /// For a tree that is to share the object.
  page_pool& pages() noexcept { return pages_; }
  const page_pool& pages() const noexcept { return pages_; }

  std::optional<blob> find(std::string_view name) const;
  bool set(std::string_view name, std::string_view value);
  void fill(std::size_t count, const field_source& field_at);
  bool erase(std::string_view name);
  void visit(std::uint64_t first, std::uint64_t count, const field_visitor& visitor) const;
  std::uint64_t scan(std::uint64_t cursor, std::uint64_t count, const field_visitor& visitor) const;

  /// Writes the pages that have changed, and gives the root.
  std::string save();

private:
  std::string key_of(std::string_view name) const;
  hash_field decode(std::string_view payload) const;
  bool release(std::string_view key);

  page_pool pages_;
  page_tree tree_;
  std::uint64_t salt_;
};

}  // namespace slotwise::values
