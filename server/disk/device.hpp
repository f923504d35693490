// One open file or block device, and the blocking form of each operation on it.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "server/disk/queue.hpp"
#include "server/disk/unique_fd.hpp"

namespace slotwise::disk {

/// Throws a `device_error` that reads "cannot VERB PATH: REASON".
[[noreturn]] void refuse(std::string_view verb, const std::filesystem::path& path,
                         std::string_view reason);
[[noreturn]] void refuse(std::string_view verb, const std::filesystem::path& path, int error);

/// Safe to use from any thread.
class device {
public:
  struct access {
    bool grows = false;  ///< A file that is created if it is missing, unless `read_only`.
    bool read_only = false;
    bool direct = true;
  };

  /// Shuts out other processes. Blocks; throws `device_error`.
  device(const std::filesystem::path& path, access wanted);

  const device_info& info() const noexcept { return info_; }
  int descriptor() const noexcept { return file_.get(); }
  bool direct() const noexcept { return direct_; }

  /// Blocks, and gives what `operation::finished` is to be told.
  int perform(const operation& work) noexcept;

private:
  void claim(const std::filesystem::path& path, int flags, bool read_only);
  void try_direct();
  int transfer(operation::kind what, char* data, std::uint64_t offset, std::uint64_t size) noexcept;
  int sync() noexcept;
  int extend_with_zeros(std::uint64_t end) noexcept;

  unique_fd file_;
  device_info info_;
  bool block_ = false;
  bool direct_ = false;
  std::mutex extending_;
  std::mutex syncing_;
  int sync_error_ = 0;
};

using device_list = std::span<const std::unique_ptr<device>>;

std::vector<device_info> describe(device_list devices);

}  // namespace slotwise::disk
