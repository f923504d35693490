// Adding up the partitions' counts.
#include "server/storage/stats.hpp"

#include <array>
#include <bit>

namespace slotwise::storage {

partition_stats& partition_stats::operator+=(const partition_stats& other) noexcept {
  // Every member is such a number, so a new one cannot be forgotten here.
  using numbers = std::array<std::uint64_t, sizeof(partition_stats) / sizeof(std::uint64_t)>;
  auto sums = std::bit_cast<numbers>(*this);
  const auto added = std::bit_cast<numbers>(other);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += added[i];
  return *this = std::bit_cast<partition_stats>(sums);
}

}  // namespace slotwise::storage
