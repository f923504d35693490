// Checksums, and the one that ends a label.
#include "server/storage/bytes.hpp"

#include <xxhash.h>

#include "server/disk/queue.hpp"

namespace slotwise::storage {
namespace {

constexpr std::size_t signed_bytes = disk::sector_bytes - sizeof(std::uint64_t);

}  // namespace

std::uint64_t checksum(std::string_view bytes, std::uint64_t seed) noexcept {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void sign_label(char* sector, std::uint64_t seed) noexcept {
  pack(sector + signed_bytes, checksum({sector, signed_bytes}, seed));
}

bool label_is_intact(const char* sector, std::uint64_t seed) noexcept {
  std::uint64_t stored = 0;
  unpack(sector + signed_bytes, stored);
  return stored == checksum({sector, signed_bytes}, seed);
}

}  // namespace slotwise::storage
