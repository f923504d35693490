// Per-thread free lists, by size.
#include <slotwise/detail/recycled.hpp>

#include <array>
#include <utility>

namespace slotwise::detail {
namespace {

constexpr std::size_t granule_bytes = 64;
constexpr std::size_t size_classes = 32;
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t max_cached_bytes = 0;  // Reuse would hide a use after free.
#else
constexpr std::size_t max_cached_bytes = std::size_t{1} << 20U;
#endif

struct free_block {
  free_block* next;
};

// Trivially destructible, so that it can still be used while its thread ends.
struct cache {
  std::array<free_block*, size_classes> lists;
  std::size_t room_bytes;
  bool opened;
};
constinit thread_local cache local{};

std::size_t class_of(std::size_t bytes) { return (bytes + granule_bytes - 1) / granule_bytes; }

void* take(std::size_t size_class) {
  free_block* block = local.lists[size_class];
  local.lists[size_class] = block->next;
  local.room_bytes += size_class * granule_bytes;
  return block;
}

struct cache_owner {
  cache_owner() noexcept { local.room_bytes = max_cached_bytes; }
  cache_owner(const cache_owner&) = delete;
  cache_owner& operator=(const cache_owner&) = delete;
  ~cache_owner() {
    for (std::size_t size_class = 0; size_class < size_classes; ++size_class) {
      while (local.lists[size_class] != nullptr) ::operator delete(take(size_class));
    }
    local.room_bytes = 0;
  }
};

}  // namespace

void* recycled::operator new(std::size_t bytes) {
  const std::size_t size_class = class_of(bytes);
  if (size_class < size_classes && local.lists[size_class] != nullptr) return take(size_class);
  return ::operator new(size_class * granule_bytes);
}

void recycled::operator delete(void* block, std::size_t bytes) noexcept {
  if (!std::exchange(local.opened, true)) {
    thread_local const cache_owner owner;
  }
  const std::size_t size_class = class_of(bytes);
  const std::size_t block_bytes = size_class * granule_bytes;
  if (size_class >= size_classes || block_bytes > local.room_bytes) {
    ::operator delete(block);
    return;
  }
  local.lists[size_class] = new (block) free_block{local.lists[size_class]};
  local.room_bytes -= block_bytes;
}

}  // namespace slotwise::detail
