// Memory that direct I/O accepts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <string_view>

#include "server/disk/queue.hpp"

namespace slotwise::disk {

/// `unit` is a power of two.
constexpr std::uint64_t round_down(std::uint64_t bytes, std::uint64_t unit = block_bytes) noexcept {
  return bytes & ~(unit - 1);
}
constexpr std::uint64_t round_up(std::uint64_t bytes, std::uint64_t unit = block_bytes) noexcept {
  return round_down(bytes + unit - 1, unit);
}

/// Whole blocks, not initialised.
class buffer {
public:
  buffer() = default;
  explicit buffer(std::size_t at_least)
      : size_(round_up(at_least)), bytes_(static_cast<char*>(::operator new(size_, alignment))) {}

  char* data() const noexcept { return bytes_.get(); }
  std::size_t size() const noexcept { return bytes_ ? size_ : 0; }
  std::string_view view() const noexcept { return {data(), size()}; }

private:
  static constexpr std::align_val_t alignment{block_bytes};
  struct release {
    void operator()(char* bytes) const noexcept { ::operator delete(bytes, alignment); }
  };

  std::size_t size_ = 0;
  std::unique_ptr<char, release> bytes_;
};

}  // namespace slotwise::disk
