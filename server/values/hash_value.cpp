// A packed hash is its names and values in turn, each after its size.
#include "server/values/hash_value.hpp"

#include <vector>

#include "server/values/encoding.hpp"

namespace slotwise::values {
namespace {

struct packed_field {
  std::string_view name;
  std::string_view value;
  std::string_view bytes;  // Of both, as they are packed.

  hash_field as_blobs() const noexcept { return {blob(name), blob(value)}; }
};

packed_field take_field(decoder& in) noexcept {
  const std::string_view from = in.rest();
  return {in.sized(), in.sized(), from.substr(0, from.size() - in.rest().size())};
}

std::optional<packed_field> find_packed(std::string_view packed, std::string_view name) noexcept {
  for (decoder in(packed); !in.rest().empty();) {
    if (const packed_field field = take_field(in); field.name == name) return field;
  }
  return std::nullopt;
}

}  // namespace

hash_value::hash_value(storage::transaction& data, const std::optional<storage::record>& stored,
                       storage::value_type stored_as)
    : data_(data), info_{.type = stored_as} {
  if (!stored) return;
  info_ = stored->info;
  decoder in(stored->value);
  if (info_.object != storage::object_id::none) {
    paged_.emplace(data, info_.object, in);
    return;
  }
  std::size_t fields = 0;
  for (; !in.rest().empty(); ++fields) take_field(in);
  if (in.intact() && fields > 0) {
    packed_ = stored->value;
    packed_fields_ = fields;
  } else {
    data.fail_as_unreadable();
  }
}

std::optional<blob> hash_value::find(std::string_view name) const {
  if (paged_) return paged_->find(name);
  const auto field = find_packed(packed_, name);
  if (!field) return std::nullopt;
  return blob(field->value);
}

bool hash_value::set(std::string_view name, std::string_view value) {
  changed_ = true;
  if (!paged_ && name.size() + value.size() <= storage::max_piece_bytes) {
    std::string bytes;
    append_sized(bytes, name);
    append_sized(bytes, value);
    const auto old = find_packed(packed_, name);
    const std::string_view old_bytes = old ? old->bytes : packed_.substr(packed_.size());
    if (packed_.size() - old_bytes.size() + bytes.size() <= storage::max_piece_bytes &&
        (old || packed_fields_ < max_packed_fields)) {
      splice(old_bytes, bytes);
      if (!old) ++packed_fields_;
      return !old;
    }
  }
  if (!paged_) move_to_pages();
  return paged_->set(name, value);
}

void hash_value::fill(std::size_t count, const field_source& field_at) {
  changed_ = true;
  if (count <= max_packed_fields) {
    for (std::size_t index = 0; index < count; ++index) {
      const auto [name, value] = field_at(index);
      set(name, value);
    }
    return;
  }
  move_to_pages();
  paged_->fill(count, field_at);
}

bool hash_value::erase(std::string_view name) {
  if (paged_) {
    if (!paged_->erase(name)) return false;
  } else {
    const auto field = find_packed(packed_, name);
    if (!field) return false;
    splice(field->bytes, {});
    --packed_fields_;
  }
  changed_ = true;
  return true;
}

void hash_value::splice(std::string_view old_bytes, std::string_view new_bytes) {
  const auto at = static_cast<std::size_t>(old_bytes.data() - packed_.data());
  if (packed_.data() != edited_.data()) {
    edited_.reserve(packed_.size() + new_bytes.size());
    edited_ = packed_;
  }
  packed_ = edited_.replace(at, old_bytes.size(), new_bytes);
}

void hash_value::move_to_pages() {
  paged_.emplace(data_);
  info_.object = paged_->object();
  for (decoder in(packed_); !in.rest().empty();) {
    const packed_field field = take_field(in);
    paged_->set(field.name, field.value);
  }
}

void hash_value::visit_all(const field_visitor& visitor) const {
  if (paged_) return paged_->visit(0, size(), visitor);
  for (decoder in(packed_); !in.rest().empty();) visitor(take_field(in).as_blobs());
}

void hash_value::visit_ranks(std::span<const std::uint64_t> ranks,
                             const field_visitor& visitor) const {
  // Past this, one walk over all fields costs less than a search for each.
  if (paged_ && ranks.size() < size() / 64) {
    for (const std::uint64_t rank : ranks) paged_->visit(rank, 1, visitor);
    return;
  }
  std::vector<hash_field> fields;
  visit_all([&](const hash_field& field) { fields.push_back(field); });
  if (fields.size() != size()) return;
  for (const std::uint64_t rank : ranks) visitor(fields[rank]);
}

std::uint64_t hash_value::scan(std::uint64_t cursor, std::uint64_t count,
                               const field_visitor& visitor) const {
  if (paged_) return paged_->scan(cursor, count, visitor);
  visit_all(visitor);
  return 0;
}

void hash_value::save(std::string_view key) {
  if (!changed_ || data_.incomplete()) return;
  if (size() == 0) {
    data_.erase(key);
  } else if (paged_) {
    data_.put(key, info_, paged_->save());
  } else {
    data_.put(key, info_, packed_);
  }
}

}  // namespace slotwise::values
