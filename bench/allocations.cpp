// Counts allocations by standing before glibc's allocator, which C and C++ libraries all use.
#include <atomic>
#include <cstddef>

#include "meters.hpp"

#ifdef SLOTWISE_BENCH_COUNTS_ALLOCATIONS

namespace {

// Off while anything is timed, or the count would slow those who allocate most.
constinit std::atomic<bool> counting{false};
constinit std::atomic<std::uint64_t> allocations{0};

void* counted(void* block) noexcept {
  if (counting.load(std::memory_order_relaxed)) allocations.fetch_add(1, std::memory_order_relaxed);
  return block;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {
void* __libc_malloc(std::size_t) noexcept;
void* __libc_calloc(std::size_t, std::size_t) noexcept;
void* __libc_realloc(void*, std::size_t) noexcept;
void* __libc_memalign(std::size_t, std::size_t) noexcept;

void* malloc(std::size_t bytes) noexcept { return counted(__libc_malloc(bytes)); }
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  return counted(__libc_calloc(count, bytes));
}
void* realloc(void* block, std::size_t bytes) noexcept {
  return counted(__libc_realloc(block, bytes));
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  return counted(__libc_memalign(alignment, bytes));
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

std::optional<std::uint64_t> slotwise::bench::allocations_during(
    const std::function<void()>& work) {
  allocations = 0;
  counting = true;
  work();
  counting = false;
  return allocations.load();
}

#else

std::optional<std::uint64_t> slotwise::bench::allocations_during(const std::function<void()>&) {
  return std::nullopt;
}

#endif
