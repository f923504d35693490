// What the disk can do with no server in between, by fio.
#pragma once

#include <slotwise/local/files.hpp>

#include "servers/conditions.hpp"

namespace slotwise::bench {

/// A file as large as the servers' values, beside their stores.
class raw_disk {
public:
  static bool available();

  explicit raw_disk(const server_conditions& given) : given_(given) {}

  /// One round of direct 4 KiB reads, 128 at a time, on the servers' core.
  double random_reads_per_second() const;

private:
  const server_conditions& given_;
  local::temporary_directory directory_;
};

}  // namespace slotwise::bench
