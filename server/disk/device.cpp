// One open file or block device, and the blocking form of each operation on it.
#include "server/disk/device.hpp"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <string>
#include <thread>

#include <slotwise/proto/text.hpp>

#include "server/disk/buffer.hpp"
#include "server/disk/devices.hpp"

namespace slotwise::disk {
namespace {

// The kernel keeps a killed process's claim until its last write has landed, which may be after the
// process is gone. That is the fence between it and its successor, so the successor waits a little.
constexpr std::chrono::milliseconds claim_patience{1000};
constexpr std::chrono::milliseconds claim_interval{10};

template <class Call>
int error_of(Call call) noexcept {
  while (call() != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

/// What direct I/O on a file must be aligned to, or 0 if its file system would only pretend.
std::uint32_t file_alignment(int fd) {
  struct statx facts{};
  if (::statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &facts) != 0) return block_bytes;
  if ((facts.stx_mask & STATX_DIOALIGN) != 0) return facts.stx_dio_offset_align;

  // Before Linux 6.1. A trial read would prove nothing, since a hole takes any alignment.
  const std::string disk = "/sys/dev/block/" + std::to_string(facts.stx_dev_major) + ':' +
                           std::to_string(facts.stx_dev_minor);
  for (const char* whole : {"", "/.."}) {
    std::uint32_t bytes = 0;
    if (std::ifstream(disk + whole + "/queue/logical_block_size") >> bytes) return bytes;
  }
  return block_bytes;
}

std::uint32_t block_device_alignment(int fd) {
  int bytes = 0;
  return ::ioctl(fd, BLKSSZGET, &bytes) == 0 ? static_cast<std::uint32_t>(bytes) : block_bytes;
}

}  // namespace

void refuse(std::string_view verb, const std::filesystem::path& path, std::string_view reason) {
  throw device_error("cannot " + std::string(verb) + ' ' + proto::printable(path.native()) + ": " +
                     std::string(reason));
}

void refuse(std::string_view verb, const std::filesystem::path& path, int error) {
  refuse(verb, path, std::generic_category().message(error));
}

device::device(const std::filesystem::path& path, access wanted)
    : info_{.name = proto::printable(path.native()),
            .grows = wanted.grows,
            .read_alignment = sector_bytes} {
  // Looked at before it is opened, because opening a pipe or a terminal has effects.
  struct stat status{};
  if (::stat(path.c_str(), &status) == 0) {
    block_ = S_ISBLK(status.st_mode) && !wanted.grows;
    if (!block_ && !S_ISREG(status.st_mode)) {
      refuse("use", path, wanted.grows ? "it is not a file" : "it is no block device and no file");
    }
  }

  int flags = O_CLOEXEC | (wanted.read_only ? O_RDONLY : O_RDWR);
  if (wanted.grows && !wanted.read_only) flags |= O_CREAT;
  if (block_) flags |= O_EXCL;
  claim(path, flags, wanted.read_only);

  const off_t size = ::lseek(file_.get(), 0, SEEK_END);
  if (size < 0) refuse("find the size of", path, errno);
  info_.size_bytes = static_cast<std::uint64_t>(size);

  if (wanted.direct) try_direct();
  if (!direct_) ::posix_fadvise(file_.get(), 0, 0, POSIX_FADV_RANDOM);
}

void device::claim(const std::filesystem::path& path, int flags, bool read_only) {
  const int lock = (read_only ? LOCK_SH : LOCK_EX) | LOCK_NB;
  for (std::chrono::milliseconds waited{}; waited < claim_patience; waited += claim_interval) {
    unique_fd file(::open(path.c_str(), flags, S_IRUSR | S_IWUSR));
    // O_EXCL is a block device's lock. udev holds a flock on one while it looks at it.
    if (file && (block_ || ::flock(file.get(), lock) == 0)) {
      file_ = std::move(file);
      return;
    }
    if (errno != EBUSY && errno != EWOULDBLOCK) refuse(file ? "lock" : "open", path, errno);
    std::this_thread::sleep_for(claim_interval);
  }
  refuse("use", path,
         block_ ? "another process has it open, or it is mounted; stop that or unmount it"
                : "another process has it open; stop that one, or give this one its own store");
}

void device::try_direct() {
  const int fd = file_.get();
  const std::uint32_t alignment = block_ ? block_device_alignment(fd) : file_alignment(fd);
  if (alignment == 0 || alignment > block_bytes) return;
  if (::fcntl(fd, F_SETFL, O_DIRECT) != 0) return;
  direct_ = true;
  info_.read_alignment = std::max<std::uint32_t>(alignment, sector_bytes);
}

int device::perform(const operation& work) noexcept {
  const int fd = file_.get();
  switch (work.what) {
    case operation::kind::read:
    case operation::kind::write: return transfer(work.what, work.data, work.offset, work.size);
    case operation::kind::sync: return sync();
    case operation::kind::allocate: break;
  }
  if (!info_.grows) return work.offset + work.size <= info_.size_bytes ? 0 : ENOSPC;
  const int error = error_of([&] {
    return ::fallocate(fd, 0, static_cast<off_t>(work.offset), static_cast<off_t>(work.size));
  });
  return error == EOPNOTSUPP ? extend_with_zeros(work.offset + work.size) : error;
}

// When the page cache fails to write, it tells just one of those who sync the file, whoever's data
// it was. So they go one at a time, and none succeeds after one has failed.
int device::sync() noexcept {
  const auto call = [this] { return ::fdatasync(file_.get()); };
  if (direct_) return error_of(call);
  const std::scoped_lock lock(syncing_);
  if (sync_error_ == 0) sync_error_ = error_of(call);
  return sync_error_;
}

int device::transfer(operation::kind what, char* data, std::uint64_t offset,
                     std::uint64_t size) noexcept {
  const bool reading = what == operation::kind::read;
  for (std::uint64_t done = 0; done < size;) {
    const auto at = static_cast<off_t>(offset + done);
    const ssize_t moved = reading ? ::pread(file_.get(), data + done, size - done, at)
                                  : ::pwrite(file_.get(), data + done, size - done, at);
    if (moved == 0) return reading ? ENODATA : EIO;
    if (moved > 0) {
      done += static_cast<std::uint64_t>(moved);
    } else if (errno != EINTR && errno != EAGAIN) {
      return errno;
    }
  }
  return 0;
}

// From the file's end rather than the range's start: that leaves no hole, and spares what is there.
int device::extend_with_zeros(std::uint64_t end) noexcept {
  alignas(block_bytes) static std::array<char, std::size_t{256} << 10U> zeros{};
  const std::scoped_lock lock(extending_);
  const off_t size = ::lseek(file_.get(), 0, SEEK_END);
  if (size < 0) return errno;
  for (auto at = round_up(static_cast<std::uint64_t>(size)); at < end; at += zeros.size()) {
    const std::uint64_t step = std::min<std::uint64_t>(zeros.size(), round_up(end - at));
    if (const int error = transfer(operation::kind::write, zeros.data(), at, step)) return error;
  }
  return 0;
}

std::vector<device_info> describe(device_list devices) {
  std::vector<device_info> all;
  for (const auto& each : devices) all.push_back(each->info());
  return all;
}

}  // namespace slotwise::disk
