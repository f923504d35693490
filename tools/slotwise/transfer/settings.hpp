// What `import`, `backup` and `restore` are all told about how to work.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

namespace slotwise::program::transfer {

struct job_settings {
  std::size_t jobs = 4;
  std::uint64_t keys_per_second = 0;   ///< 0: no limit.
  std::uint64_t bytes_per_second = 0;  ///< 0: no limit.
  std::chrono::nanoseconds timeout = std::chrono::minutes(1);
  /// MIGRATE, and tools that copy a TTL rather than its end, shift an expiry a little.
  std::chrono::nanoseconds ttl_tolerance = std::chrono::seconds(1);
  std::chrono::nanoseconds progress_every = std::chrono::seconds(5);
};

}  // namespace slotwise::program::transfer
