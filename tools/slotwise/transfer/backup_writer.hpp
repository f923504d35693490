// Writing a backup, which gets its name only once it is whole and durable.
#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <string_view>
#include <vector>

#include <slotwise/local/descriptor.hpp>

#include "transfer/backup_format.hpp"
#include "transfer/outcome.hpp"

namespace slotwise::program::transfer {

class backup_writer {
public:
  /// Writes to `file` with `.partial` appended. Throws if `file` exists, unless it `replaces` it.
  backup_writer(std::filesystem::path file, bool replaces);
  backup_writer(const backup_writer&) = delete;
  backup_writer& operator=(const backup_writer&) = delete;

  /// Removes an unfinished backup.
  ~backup_writer();

  /// For any thread. A large value keeps the others waiting, since its blocks are contiguous.
  std::vector<outcome> write(std::vector<record>& group);

  /// `summary` is completed with the counts of what was written. Gives the backup's name, which
  /// has `.incomplete` appended if it lacks keys and would have replaced another.
  std::filesystem::path finish(backup_summary summary);

private:
  outcome write_large(record& value);
  void append(block_kind kind, std::string_view body);
  void truncate(std::uint64_t size);
  void tally(const record& value, bool has_field_expiry);
  void require_vacancy() const;

  std::filesystem::path file_;
  std::filesystem::path draft_;
  bool replaces_;
  std::uint64_t id_;
  local::descriptor out_;

  std::mutex mutex_;
  std::uint64_t size_ = 0;
  backup_summary counts_;
};

}  // namespace slotwise::program::transfer
