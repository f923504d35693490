// Page N of a paged string holds its Nth piece. A page may be short, and zeros stand for the rest,
// so a gap takes next to no space.
#include "server/values/string_value.hpp"

#include <algorithm>
#include <cstdint>

#include "server/values/encoding.hpp"

namespace slotwise::values {
namespace {

using storage::max_piece_bytes;

// Where a range of a string meets one of its pieces.
struct piece_range {
  page_number page;
  std::size_t offset;
  std::size_t size;
};

template <class Visit>
void for_each_piece(std::size_t offset, std::size_t size, Visit visit) {
  for (const std::size_t end = offset + size; offset < end;) {
    const std::size_t within = offset % max_piece_bytes;
    const std::size_t taken = std::min(end - offset, max_piece_bytes - within);
    visit(piece_range{static_cast<page_number>(offset / max_piece_bytes), within, taken});
    offset += taken;
  }
}

void overwrite(std::string& text, std::size_t offset, std::string_view bytes) {
  text.resize(std::max(text.size(), offset + bytes.size()));
  bytes.copy(text.data() + offset, bytes.size());
}

void put_string_root(storage::transaction& data, std::string_view key,
                     const storage::key_info& info, std::size_t size) {
  std::string root;
  append_fixed(root, pieces_for(size));
  append_fixed(root, static_cast<std::uint32_t>(size));
  data.put(key, info, root);
}

}  // namespace

void put_string(storage::transaction& data, std::string_view key, std::string_view bytes,
                storage::unix_ms expires_at) {
  if (data.incomplete()) return;
  storage::key_info info{.type = storage::value_type::string, .expires_at = expires_at};
  if (bytes.size() <= max_piece_bytes) return data.put(key, info, bytes);

  info.object = data.create_object();
  for_each_piece(0, bytes.size(), [&](piece_range piece) {
    data.put_page(info.object, piece.page, bytes.substr(piece.page * max_piece_bytes, piece.size));
  });
  put_string_root(data, key, info, bytes.size());
}

string_value::string_value(storage::transaction& data, const std::optional<storage::record>& stored)
    : data_(&data), exists_(stored.has_value()) {
  if (!stored) return;
  info_ = stored->info;
  if (!paged()) {
    whole_ = stored->value;
    size_ = whole_.size();
    return;
  }
  decoder root(stored->value);
  const auto pages = root.fixed<page_number>();
  const auto size = root.fixed<std::uint32_t>();
  if (root.finished() && size > max_piece_bytes && size <= max_text_bytes &&
      pages == pieces_for(size)) {
    size_ = size;
  } else {
    data.fail_as_unreadable();
  }
}

string_value string_value::part(std::size_t offset, std::size_t size) const noexcept {
  string_value narrowed = *this;
  narrowed.offset_ += offset;
  narrowed.size_ = size;
  return narrowed;
}

bool string_value::load() const {
  if (paged()) {
    for_each_piece(offset_, size_,
                   [&](piece_range piece) { data_->read_page(info_.object, piece.page); });
  }
  return !data_->incomplete();
}

void string_value::append_to(std::string& out) const {
  if (!paged()) {
    out.append(whole_.substr(offset_, size_));
    return;
  }
  for_each_piece(offset_, size_, [&](piece_range piece) {
    std::string_view bytes = data_->read_page(info_.object, piece.page).value_or("");
    bytes = bytes.substr(std::min(piece.offset, bytes.size()), piece.size);
    out.append(bytes).append(piece.size - bytes.size(), '\0');
  });
}

std::string_view string_value::view(std::string& joined) const {
  if (!load()) return {};
  if (!paged()) return whole_.substr(offset_, size_);
  joined.clear();
  joined.reserve(size_);
  append_to(joined);
  return joined;
}

void string_value::put_with(std::string_view key, std::size_t offset,
                            std::string_view bytes) const {
  const std::size_t new_size = std::max(size_, offset + bytes.size());
  std::string changed;
  if (new_size <= max_piece_bytes) {
    changed = whole_;
    overwrite(changed, offset, bytes);
    return put_string(*data_, key, changed, info_.expires_at);
  }

  const page_number old_pages = pieces_for(size_);
  const auto kept = [&](piece_range piece) -> std::string_view {
    if (piece.size == max_piece_bytes || piece.page >= old_pages) return {};
    return paged() ? data_->read_page(info_.object, piece.page).value_or("") : whole_;
  };
  for_each_piece(offset, bytes.size(), kept);
  if (data_->incomplete()) return;

  storage::key_info info = info_;
  if (!paged()) info.object = data_->create_object();
  for (page_number page = paged() ? old_pages : 0; page < offset / max_piece_bytes; ++page) {
    data_->put_page(info.object, page, page == 0 ? whole_ : "");
  }
  for_each_piece(offset, bytes.size(), [&](piece_range piece) {
    changed = kept(piece);
    overwrite(changed, piece.offset, bytes.substr(0, piece.size));
    bytes.remove_prefix(piece.size);
    data_->put_page(info.object, piece.page, changed);
  });
  put_string_root(*data_, key, info, new_size);
}

}  // namespace slotwise::values
