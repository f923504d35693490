// A set, which is stored as a hash whose values are all empty.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include "server/storage/transaction.hpp"
#include "server/values/blob.hpp"
#include "server/values/hash_value.hpp"

namespace slotwise::values {

/// See `hash_value` for what the calls do, and for how long things last.
class set_value {
public:
  static constexpr storage::value_type type = storage::value_type::set;

  set_value(storage::transaction& data, const std::optional<storage::record>& stored)
      : fields_(data, stored, type) {}

  std::uint64_t size() const noexcept { return fields_.size(); }
  bool contains(std::string_view member) const { return fields_.find(member).has_value(); }

  /// Says whether the member is new. If it is not, nothing changes.
  bool add(std::string_view member) { return !contains(member) && fields_.set(member, {}); }
  bool erase(std::string_view member) { return fields_.erase(member); }

  void fill(std::span<const std::string_view> members) {
    fields_.fill(members.size(),
                 [members](std::size_t at) { return std::pair(members[at], std::string_view()); });
  }

  void visit_all(const blob_visitor& visitor) const { fields_.visit_all(on_names(visitor)); }

  void visit_ranks(std::span<const std::uint64_t> ranks, const blob_visitor& visitor) const {
    fields_.visit_ranks(ranks, on_names(visitor));
  }

  std::uint64_t scan(std::uint64_t cursor, std::uint64_t count, const blob_visitor& visitor) const {
    return fields_.scan(cursor, count, on_names(visitor));
  }

  void save(std::string_view key) { fields_.save(key); }

private:
  static field_visitor on_names(const blob_visitor& visitor) {
    return [&visitor](const hash_field& field) { visitor(field.name); };
  }

  hash_value fields_;
};

}  // namespace slotwise::values
