// What a client has sent and the server has not yet finished with.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <memory>
#include <span>

#include "server/net/spares.hpp"

namespace slotwise::server {

/// From malloc, since realloc grows a large block without copying it.
struct input_block {
  struct release {
    void operator()(char* block) const noexcept { std::free(block); }
  };

  std::unique_ptr<char, release> bytes;
  std::size_t size = 0;
  std::size_t capacity = 0;
};

/// Grows with the bytes received, never with a length announced, and holds no memory while empty.
/// Commands under way keep views of it; it is then `pinned`, and new input goes to a second block.
class input_buffer {
public:
  explicit input_buffer(spares<input_block>& pool) noexcept : pool_(pool) {}

  /// Where the next read goes. Follow it with `received`.
  std::span<char> room(bool pinned);
  void received(std::size_t bytes) noexcept { filling_->size += bytes; }

  /// The start of what has not been consumed: all of it unless input has `spilled`.
  std::span<char> unread() const noexcept {
    return {front_.bytes.get() + consumed_, front_.size - consumed_};
  }
  void consume(std::size_t bytes) noexcept { consumed_ += bytes; }
  bool spilled() const noexcept { return spill_.size > 0; }

  /// Makes `unread` whole, and gives up memory that it does not need. Not while pinned.
  void tidy();
  void discard();

  std::size_t unread_bytes() const noexcept { return held_bytes() - consumed_; }
  std::size_t held_bytes() const noexcept { return front_.size + spill_.size; }

private:
  void reserve(input_block& block, std::size_t more_bytes);
  void append(input_block& block, std::span<const char> bytes);
  void give_up(input_block& block);

  spares<input_block>& pool_;
  input_block front_;
  input_block spill_;
  input_block* filling_ = &front_;
  std::size_t consumed_ = 0;  // Of `front_`.
};

}  // namespace slotwise::server
