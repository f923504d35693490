// Memory for short-lived operations, reused without asking the allocator. Not for users.
#pragma once

#include <cstddef>
#include <new>

namespace slotwise::detail {

/// A base that gives `new` and `delete` a per-thread cache of at most 1 MiB. An object may be
/// deleted on another thread than the one that made it.
struct recycled {
  static void* operator new(std::size_t bytes);
  static void operator delete(void* block, std::size_t bytes) noexcept;

  static void* operator new(std::size_t bytes, std::align_val_t alignment) {
    return ::operator new(bytes, alignment);
  }
  static void operator delete(void* block, std::align_val_t alignment) noexcept {
    ::operator delete(block, alignment);
  }
};

}  // namespace slotwise::detail
