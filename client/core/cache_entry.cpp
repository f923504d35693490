// Copying a parsed reply out of its connection's buffer.
#include "core/cache_entry.hpp"

#include <algorithm>
#include <new>

namespace slotwise::core {
namespace {

// The parser limits the depth of both recursions.

struct reply_extent {
  void add(resp::view value) noexcept {
    ++tokens;
    if (!value.is_aggregate()) {
      text_bytes += value.text().size();
      return;
    }
    for (const resp::view element : value) add(element);
  }

  std::size_t tokens = 0;
  std::size_t text_bytes = 0;
};

struct reply_copier {
  void add(resp::view value) noexcept {
    resp::token& token = *new (next_token++) resp::token{value.kind()};
    if (value.is_aggregate()) {
      for (const resp::view element : value) add(element);
      token.size = static_cast<std::uint32_t>(value.size());
      token.value = next_token - &token - 1;
    } else if (const std::string_view text = value.text(); text.empty()) {
      token.value = value.integer();
    } else {
      token.size = static_cast<std::uint32_t>(text.size());
      token.value = next_text - texts;
      next_text = std::ranges::copy(text, next_text).out;
    }
  }

  resp::token* next_token;
  const char* texts;
  char* next_text;
};

}  // namespace

cache_ref cache_entry::make(std::string_view command, resp::view reply, cache_terms given) {
  reply_extent extent;
  extent.add(reply);
  const std::size_t bytes = sizeof(cache_entry) + (extent.tokens * sizeof(resp::token)) +
                            command.size() + extent.text_bytes;
  auto* const entry = new (::operator new(bytes)) cache_entry(std::move(given));
  entry->token_count_ = extent.tokens;
  entry->command_size_ = command.size();
  entry->block_bytes_ = bytes;

  auto* const first_token = reinterpret_cast<resp::token*>(entry + 1);
  auto* const first_text = reinterpret_cast<char*>(first_token + extent.tokens);
  reply_copier{first_token, first_text, std::ranges::copy(command, first_text).out}.add(reply);
  return cache_ref(*entry);
}

void cache_entry::destroy() noexcept {
  this->~cache_entry();
  ::operator delete(this);
}

std::size_t cache_entry::footprint() const noexcept {
  constexpr std::size_t index_and_allocator_bytes = 144;
  return block_bytes_ + index_and_allocator_bytes;
}

}  // namespace slotwise::core
