// Copying a parsed value into one that owns its contents.
#include <slotwise/reply.hpp>

namespace slotwise {

// The parser limits the depth of this recursion.
reply::reply(resp::view value)
    : kind_(value.kind()), integer_(value.integer()), text_(value.text()) {
  elements_.reserve(value.size());
  for (const resp::view element : value) elements_.emplace_back(element);
}

const reply* reply::find(text_view key) const noexcept {
  for (std::size_t at = 0; at + 1 < elements_.size(); at += 2) {
    if (elements_[at].text_ == std::string_view(key)) return &elements_[at + 1];
  }
  return nullptr;
}

}  // namespace slotwise
