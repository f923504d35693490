// A field is known by 96 bits of a SipHash of its name, as a key is in the index, under a salt that
// clients never see. So names of any length make short keys, and a scan's cursor is a number that
// keeps its meaning however the hash changes.
#include "server/values/paged_hash.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

namespace slotwise::values {
namespace {

constexpr std::size_t field_key_bytes = 12;

// A cursor is the start of a key. Clients that keep it in a double lose none of these bits.
constexpr std::size_t cursor_bytes = 6;

static_assert(field_key_bytes + 2 * (5 + blob::max_bytes_in_place) <= page_tree::max_entry_bytes);

std::uint64_t cursor_at(std::string_view key) noexcept {
  return load_big_endian(key.substr(0, cursor_bytes));
}

std::string key_at(std::uint64_t cursor) {
  std::string key;
  append_big_endian(key, cursor, cursor_bytes);
  return key;
}

}  // namespace

paged_hash::paged_hash(storage::transaction& data)
    : pages_(data), tree_(pages_), salt_(data.seed()) {}

paged_hash::paged_hash(storage::transaction& data, storage::object_id object, decoder root)
    : pages_(data, object, root), tree_(pages_, root), salt_(root.fixed<std::uint64_t>()) {
  if (!root.finished() || size() == 0) data.fail_as_unreadable();
}

std::string paged_hash::save() {
  std::string root;
  pages_.save(root);
  tree_.save(root);
  append_fixed(root, salt_);
  return root;
}

std::string paged_hash::key_of(std::string_view name) const {
  std::array<char, crypto_shorthash_siphashx24_KEYBYTES> secret{};
  store_fixed(secret.data(), salt_);
  std::array<char, crypto_shorthash_siphashx24_BYTES> digest{};
  crypto_shorthash_siphashx24(reinterpret_cast<unsigned char*>(digest.data()),
                              reinterpret_cast<const unsigned char*>(name.data()), name.size(),
                              reinterpret_cast<const unsigned char*>(secret.data()));
  return {digest.data(), field_key_bytes};
}

hash_field paged_hash::decode(std::string_view payload) const {
  decoder in(payload);
  const hash_field field{blob::decode(pages_, in), blob::decode(pages_, in)};
  if (!in.finished()) pages_.data().fail_as_unreadable();
  return field;
}

std::optional<blob> paged_hash::find(std::string_view name) const {
  const auto payload = tree_.find(key_of(name));
  if (!payload) return std::nullopt;
  return decode(*payload).value;
}

// Frees the pages of a field that is about to go, and says whether there is one.
bool paged_hash::release(std::string_view key) {
  const auto payload = tree_.find(key);
  if (!payload) return false;
  const hash_field old = decode(*payload);
  old.name.release(pages_);
  old.value.release(pages_);
  return true;
}

bool paged_hash::set(std::string_view name, std::string_view value) {
  const std::string key = key_of(name);
  const bool replaces = release(key);
  std::string payload;
  blob::encode(pages_, name, payload);
  blob::encode(pages_, value, payload);
  tree_.put({key, payload});
  return !replaces;
}

void paged_hash::fill(std::size_t count, const field_source& field_at) {
  struct place {
    std::array<char, field_key_bytes> key;
    std::uint32_t index;
  };
  std::vector<place> order(count);
  for (std::uint32_t index = 0; index < count; ++index) {
    key_of(field_at(index).first).copy(order[index].key.data(), field_key_bytes);
    order[index].index = index;
  }
  std::ranges::sort(order, [](const place& left, const place& right) {
    return std::memcmp(left.key.data(), right.key.data(), field_key_bytes) < 0;
  });
  std::string payload;
  tree_.fill(count, [&](std::uint64_t rank) {
    const auto [name, value] = field_at(order[rank].index);
    payload.clear();
    blob::encode(pages_, name, payload);
    blob::encode(pages_, value, payload);
    return tree_cell{{order[rank].key.data(), field_key_bytes}, payload};
  });
}

bool paged_hash::erase(std::string_view name) {
  const std::string key = key_of(name);
  if (!release(key)) return false;
  tree_.erase(key);
  return true;
}

void paged_hash::visit(std::uint64_t first, std::uint64_t count,
                       const field_visitor& visitor) const {
  tree_.visit(first, count, [&](tree_cell entry) { visitor(decode(entry.payload)); });
}

std::uint64_t paged_hash::scan(std::uint64_t cursor, std::uint64_t count,
                               const field_visitor& visitor) const {
  constexpr std::uint64_t end_of_cursors = std::uint64_t{1} << (8 * cursor_bytes);
  if (cursor >= end_of_cursors) return 0;
  const auto first = tree_.rank_of(key_at(cursor));
  if (!first || *first >= size()) return 0;
  if (count >= size() - *first) {
    visit(*first, count, visitor);
    return 0;
  }

  std::uint64_t next = 0;
  tree_.visit(*first, count, [&](tree_cell entry) {
    visitor(decode(entry.payload));
    next = cursor_at(entry.key) + 1;
  });
  if (pages_.data().incomplete()) return 0;
  // No cursor lies between fields whose keys start alike, so they go into one reply.
  const std::uint64_t done = *first + count;
  const auto end = next < end_of_cursors ? tree_.rank_of(key_at(next)) : size();
  if (end > done) visit(done, *end - done, visitor);
  return end == size() ? 0 : next;
}

}  // namespace slotwise::values
