// A memory cgroup, which holds a server's page cache and its own memory to one limit.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace slotwise::bench {

/// Must outlive the processes in it.
class memory_limit {
public:
  /// Throws `local::failure` if this process may not make one.
  explicit memory_limit(std::uint64_t bytes);
  memory_limit(const memory_limit&) = delete;
  memory_limit& operator=(const memory_limit&) = delete;
  ~memory_limit();

  /// A command that enters the cgroup, and then executes its further arguments.
  std::vector<std::string> launcher() const;

private:
  std::filesystem::path group_;
};

}  // namespace slotwise::bench
