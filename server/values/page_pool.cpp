// Free pages are empty, but for those that list them. Such a list holds the number of the next
// list and then those of many free pages, so that taking many costs few reads.
#include "server/values/page_pool.hpp"

#include <utility>

namespace slotwise::values {
namespace {

constexpr std::size_t max_free_list_bytes = 4096;

}  // namespace

page_pool::page_pool(storage::transaction& data, storage::object_id object, decoder& root)
    : data_(data),
      object_(object),
      count_(root.fixed<page_number>()),
      list_page_(root.fixed<page_number>()) {}

std::optional<std::string_view> page_pool::read(page_number page) const {
  if (page < count_) return data_.read_page(object_, page);
  data_.fail_as_unreadable();
  return std::nullopt;
}

bool page_pool::open_list() {
  if (!list_.empty()) return true;
  if (list_page_ == no_page) return false;
  const auto bytes = read(list_page_);
  if (!bytes) return false;
  if (bytes->empty() || bytes->size() % sizeof(page_number) != 0) {
    data_.fail_as_unreadable();
    return false;
  }
  list_ = *bytes;
  return true;
}

page_number page_pool::allocate() {
  if (!open_list()) return count_++;
  const std::size_t last = list_.size() - sizeof(page_number);
  auto page = load_fixed<page_number>(&list_[last]);
  list_.resize(last);
  if (list_.empty()) std::swap(page, list_page_);  // That was the link: the list itself is next.
  if (page < count_) return page;
  data_.fail_as_unreadable();
  return count_++;
}

void page_pool::release(page_number page) {
  if (page >= count_) return data_.fail_as_unreadable();
  if (open_list() && list_.size() < max_free_list_bytes) {
    append_fixed(list_, page);
    return write(page, {});
  }
  if (!list_.empty()) write(list_page_, list_);
  list_.clear();
  append_fixed(list_, std::exchange(list_page_, page));
}

void page_pool::save(std::string& root) {
  if (!list_.empty()) write(list_page_, list_);
  append_fixed(root, count_);
  append_fixed(root, list_page_);
}

}  // namespace slotwise::values
