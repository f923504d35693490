// A long text is cut into pieces, and the list of their pages takes its place. A list that is still
// too long is cut in its turn, so the largest text is read in two rounds.
#include "server/values/blob.hpp"

#include <algorithm>

namespace slotwise::values {
namespace {

constexpr std::size_t page_list_bytes(std::size_t text_bytes) noexcept {
  return pieces_for(text_bytes) * sizeof(page_number);
}

// Gives the list of the pages.
std::string spill(page_pool& pages, std::string_view text) {
  // The numbers come first, since getting them may take another attempt.
  std::string list;
  while (list.size() < page_list_bytes(text.size())) append_fixed(list, pages.allocate());
  decoder numbers(list);
  for (std::size_t at = 0; at < text.size() && !pages.data().incomplete();
       at += storage::max_piece_bytes) {
    pages.write(numbers.fixed<page_number>(), text.substr(at, storage::max_piece_bytes));
  }
  return list;
}

}  // namespace

void blob::encode(page_pool& pages, std::string_view text, std::string& out) {
  append_varint(out, text.size());
  std::string list;
  while (text.size() > max_bytes_in_place) {
    list = spill(pages, text);
    text = list;
  }
  out.append(text);
}

blob blob::decode(const page_pool& pages, decoder& in) {
  const std::uint64_t size = in.varint();
  if (size > max_text_bytes) in.fail();
  std::size_t in_place = size;
  while (in_place > max_bytes_in_place) in_place = page_list_bytes(in_place);
  const std::string_view bytes = in.bytes(in_place);
  return in.intact() ? blob(&pages, size, bytes) : blob("");
}

blob blob::page_list() const noexcept { return {pages_, page_list_bytes(size_), in_place_}; }

// False if the list of them is not at hand.
template <class Visit>
bool blob::for_each_page(Visit visit) const {
  std::string joined;
  decoder numbers(page_list().view(joined));
  if (numbers.finished()) return false;
  while (!numbers.finished()) visit(numbers.fixed<page_number>());
  return true;
}

bool blob::load() const {
  if (!spilled()) return true;
  std::size_t left = size_;
  const bool listed = for_each_page([&](page_number page) {
    const std::size_t expected = std::min(left, storage::max_piece_bytes);
    left -= expected;
    const auto piece = pages_->read(page);
    if (piece && piece->size() != expected) pages_->data().fail_as_unreadable();
  });
  return listed && !pages_->data().incomplete();
}

void blob::append_to(std::string& out) const {
  if (!spilled()) {
    out.append(in_place_);
    return;
  }
  for_each_page([&](page_number page) { out.append(pages_->read(page).value_or("")); });
}

std::string_view blob::view(std::string& joined) const {
  if (!spilled()) return in_place_;
  if (!load()) return {};
  joined.clear();
  joined.reserve(size_);
  append_to(joined);
  return joined;
}

void blob::release(page_pool& pages) const {
  if (spilled() && for_each_page([&](page_number page) { pages.release(page); })) {
    page_list().release(pages);
  }
}

}  // namespace slotwise::values
