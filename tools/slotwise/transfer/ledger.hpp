// The fingerprints of the keys that a job has written, by which it tells them from other people's
// when it meets one again: after a restart, or because a scan gave it twice.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include <slotwise/local/descriptor.hpp>

namespace slotwise::program::transfer {

/// A file of 8 bytes for each key, in runs of equal length. All runs but the last are sorted and
/// are searched in place, so memory holds only that one. For any thread.
class ledger {
public:
  /// Takes up what `file` holds, creating it if need be. Throws `if_taken` if it is in use.
  ledger(std::filesystem::path file, const std::string& if_taken,
         std::size_t run_length = std::size_t{1} << 18U);

  const std::filesystem::path& file() const noexcept { return file_; }

  /// They outlive this process once it returns.
  void add(std::span<const std::uint64_t> fingerprints);
  bool has(std::uint64_t fingerprint);
  void clear();

private:
  std::uint64_t entry_at(std::uint64_t index) const;
  void write_last_run_from(std::size_t first);

  std::filesystem::path file_;
  local::descriptor descriptor_;
  std::size_t run_length_;

  std::mutex mutex_;
  std::uint64_t sorted_runs_ = 0;
  std::vector<std::uint64_t> last_run_;
};

}  // namespace slotwise::program::transfer
