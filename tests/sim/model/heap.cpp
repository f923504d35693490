// Asking glibc, or the sanitizer that has taken its place.
#include "sim/model/heap.hpp"

#include <malloc.h>

// NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*,readability-identifier-naming): GCC has no header
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace slotwise::sim {

std::size_t heap_bytes() {
  if (&__sanitizer_get_current_allocated_bytes != nullptr) {
    return __sanitizer_get_current_allocated_bytes();
  }
  const auto info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

}  // namespace slotwise::sim
