// Real restrictions for a test to run under: forbidden calls, odd file systems and loop devices.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "server/disk/unique_fd.hpp"

namespace slotwise::test {

/// Runs `body` on a thread for which a seccomp filter fails that system call with `error`. False if
/// filters are not allowed.
bool with_call_failing(long call, int error, const std::function<void()>& body);

/// Runs `body` on a thread that alone sees a new file system at `directory`. False if mounting is
/// not allowed.
bool with_file_system(const char* type, const char* options, const std::filesystem::path& directory,
                      const std::function<void()>& body);

/// A block device backed by a new file. The kernel removes it when nobody has it open.
struct loop_device {
  /// Nothing if loop devices are not allowed.
  static std::optional<loop_device> create(const std::filesystem::path& backing,
                                           std::uint64_t size_bytes, std::uint32_t sector_bytes);

  std::filesystem::path path;
  disk::unique_fd held;
};

}  // namespace slotwise::test
