// Growing, joining and shrinking a client's input, in amortised constant time for each byte.
#include "server/net/input_buffer.hpp"

#include <algorithm>
#include <cstring>
#include <new>

#include "server/net/limits.hpp"

namespace slotwise::server {
namespace {

constexpr std::size_t input_block_bytes = 32 * limits::kib;
constexpr std::size_t min_read_bytes = 8 * limits::kib;
constexpr std::size_t max_read_bytes = limits::mib;  // So that a flood starves no other client.

}  // namespace

std::span<char> input_buffer::room(bool pinned) {
  if (!pinned) tidy();
  const bool front_is_closed = spilled() || front_.capacity - front_.size < min_read_bytes;
  filling_ = pinned && front_is_closed ? &spill_ : &front_;
  reserve(*filling_, min_read_bytes);
  return {filling_->bytes.get() + filling_->size,
          std::min(filling_->capacity - filling_->size, max_read_bytes)};
}

void input_buffer::tidy() {
  if (consumed_ > 0 && consumed_ >= unread().size()) {
    input_block rest;
    append(rest, unread());
    give_up(front_);
    front_ = std::move(rest);
    consumed_ = 0;
  }
  if (front_.size == 0) std::swap(front_, spill_);
  append(front_, {spill_.bytes.get(), spill_.size});
  give_up(spill_);
  if (front_.size == 0) give_up(front_);
}

void input_buffer::discard() {
  give_up(front_);
  give_up(spill_);
  consumed_ = 0;
}

void input_buffer::reserve(input_block& block, std::size_t more_bytes) {
  if (!block.bytes) block = pool_.take();
  if (block.capacity - block.size >= more_bytes) return;
  const std::size_t capacity =
      std::max({input_block_bytes, 2 * block.capacity, block.size + more_bytes});
  char* const old = block.bytes.release();
  char* const grown = static_cast<char*>(std::realloc(old, capacity));
  block.bytes.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
  block.capacity = capacity;
}

void input_buffer::append(input_block& block, std::span<const char> bytes) {
  if (bytes.empty()) return;
  reserve(block, bytes.size());
  std::memcpy(block.bytes.get() + block.size, bytes.data(), bytes.size());
  block.size += bytes.size();
}

void input_buffer::give_up(input_block& block) {
  block.size = 0;
  if (block.capacity == input_block_bytes) pool_.give(std::move(block));
  block = {};
}

}  // namespace slotwise::server
