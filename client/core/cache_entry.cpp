// Copying a parsed reply out of its connection's buffer.
#include "core/cache_entry.hpp"

namespace slotwise::core {

resp::token cache_entry::token_for(resp::view value) {
  if (value.is_aggregate()) return {value.kind(), static_cast<std::uint32_t>(value.size())};
  const std::string_view text = value.text();
  if (text.empty()) return {value.kind(), 0, value.integer()};
  const auto start = static_cast<std::int64_t>(bytes_.size());
  bytes_.append(text);
  return {value.kind(), static_cast<std::uint32_t>(text.size()), start};
}

// The parser limits the depth of this recursion.
void cache_entry::append(resp::view value) {
  const std::size_t place = tokens_.size();
  tokens_.push_back(token_for(value));
  if (!value.is_aggregate()) return;
  for (const resp::view element : value) append(element);
  tokens_[place].value = static_cast<std::int64_t>(tokens_.size() - place - 1);
}

void cache_entry::set_reply(resp::view value) {
  if (value.is_aggregate()) {
    append(value);
  } else {
    only_token_ = token_for(value);
  }
  bytes_.shrink_to_fit();
  tokens_.shrink_to_fit();
}

std::size_t cache_entry::footprint() const noexcept {
  constexpr std::size_t index_and_allocator_bytes = 144;
  return sizeof(cache_entry) + index_and_allocator_bytes + bytes_.capacity() +
         (tokens_.capacity() * sizeof(resp::token));
}

}  // namespace slotwise::core
