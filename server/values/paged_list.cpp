// The root counts the elements that have pages of their own. While there are none, a range is
// erased without reading it.
#include "server/values/paged_list.hpp"

#include <vector>

namespace slotwise::values {

paged_list::paged_list(storage::transaction& data) : pages_(data), tree_(pages_) {}

paged_list::paged_list(storage::transaction& data, storage::object_id object, decoder root)
    : pages_(data, object, root), tree_(pages_, root), long_elements_(root.fixed<std::uint64_t>()) {
  if (!root.finished() || size() == 0 || long_elements_ > size()) data.fail_as_unreadable();
}

std::string paged_list::save() {
  std::string root;
  pages_.save(root);
  tree_.save(root);
  append_fixed(root, long_elements_);
  return root;
}

std::string paged_list::encode(std::string_view element) {
  std::string payload;
  blob::encode(pages_, element, payload);
  if (element.size() > blob::max_bytes_in_place) ++long_elements_;
  return payload;
}

blob paged_list::decode(std::string_view payload) const {
  decoder in(payload);
  const blob element = blob::decode(pages_, in);
  if (!in.finished()) pages_.data().fail_as_unreadable();
  return element;
}

// Frees the pages of elements that are about to go.
void paged_list::release(std::uint64_t first, std::uint64_t count) {
  if (long_elements_ == 0) return;
  tree_.visit(first, count, [&](tree_cell entry) {
    const blob element = decode(entry.payload);
    if (element.size() <= blob::max_bytes_in_place) return;
    element.release(pages_);
    --long_elements_;
  });
}

void paged_list::visit(std::uint64_t first, std::uint64_t count, const blob_visitor& visitor,
                       direction way) const {
  tree_.visit(first, count, [&](tree_cell entry) { visitor(decode(entry.payload)); }, way);
}

void paged_list::walk(std::uint64_t first, std::uint64_t count, direction way,
                      const std::function<bool(const blob&)>& visitor) const {
  tree_.walk(first, count, way, [&](tree_cell entry) { return visitor(decode(entry.payload)); });
}

void paged_list::insert(std::uint64_t rank, std::span<const std::string_view> elements) {
  std::vector<std::string> payloads;
  payloads.reserve(elements.size());
  std::vector<tree_cell> entries;
  entries.reserve(elements.size());
  for (const std::string_view element : elements) {
    entries.push_back({{}, payloads.emplace_back(encode(element))});
  }
  tree_.insert_at(rank, entries);
}

void paged_list::replace(std::uint64_t rank, std::string_view element) {
  release(rank, 1);
  tree_.replace_at(rank, {{}, encode(element)});
}

void paged_list::erase(std::uint64_t first, std::uint64_t count) {
  release(first, count);
  tree_.erase_ranks(first, count);
}

void paged_list::erase_each(std::span<const std::uint64_t> ranks) {
  for (const std::uint64_t rank : ranks) release(rank, 1);
  tree_.erase_each(ranks);
}

}  // namespace slotwise::values
