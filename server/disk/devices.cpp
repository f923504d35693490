// The real devices of a store, owned by this process alone.
#include "server/disk/devices.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "server/disk/device.hpp"
#include "server/disk/thread_queue.hpp"
#include "server/disk/uring_queue.hpp"

namespace slotwise::disk {
namespace {

namespace fs = std::filesystem;

void sync_directory(const fs::path& path) {
  const unique_fd directory(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // EINVAL: the file system has nothing to do for a directory.
  if (!directory || (::fsync(directory.get()) != 0 && errno != EINVAL)) refuse("sync", path, errno);
}

void create_durably(const fs::path& directory) {
  std::error_code unknown;
  if (fs::is_directory(directory, unknown)) return;
  if (fs::exists(directory, unknown)) refuse("use", directory, "it is not a directory");
  const fs::path parent = directory.has_parent_path() ? directory.parent_path() : ".";
  if (parent != directory) create_durably(parent);
  if (::mkdir(directory.c_str(), ACCESSPERMS) != 0 && errno != EEXIST) {
    refuse("create", directory, errno);
  }
  sync_directory(parent);
}

}  // namespace

device_set::device_set(device_options options)
    : options_(std::move(options)),
      io_(options_.io == back_end::threads ? back_end::threads : back_end::uring) {
  if (options_.directory.empty() == options_.devices.empty()) {
    throw device_error("a store needs either a directory or devices, and cannot have both");
  }
  if (options_.devices.empty()) {
    open_directory();
  } else {
    open_devices();
  }

  std::string buffered;
  for (const auto& each : devices_) {
    if (!each->direct()) buffered += (buffered.empty() ? "" : ", ") + each->info().name;
  }
  if (options_.direct && !buffered.empty()) {
    options_.warn("direct I/O is not available for " + buffered + ": using the page cache");
  }
}

device_set::~device_set() = default;

void device_set::open_directory() {
  if (!options_.read_only) create_durably(options_.directory);
  const device::access wanted{
      .grows = true, .read_only = options_.read_only, .direct = options_.direct};
  devices_.push_back(std::make_unique<device>(options_.directory / file_name, wanted));
  // Also for a file that was there, since its maker may have been killed before this step.
  if (!options_.read_only) sync_directory(options_.directory);
}

void device_set::open_devices() {
  const device::access wanted{.read_only = options_.read_only, .direct = options_.direct};
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const fs::path& path : options_.devices) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) refuse("open", path, errno);
    const auto identity = S_ISBLK(status.st_mode) ? std::pair(status.st_rdev, ino_t{0})
                                                  : std::pair(status.st_dev, status.st_ino);
    if (!seen.insert(identity).second) refuse("use", path, "the same device is given twice");
    devices_.push_back(std::make_unique<device>(path, wanted));
  }
}

bool device_set::direct() const noexcept {
  return std::ranges::all_of(devices_, [](const auto& each) { return each->direct(); });
}

std::unique_ptr<queue> device_set::make_queue() {
  if (io_ == back_end::uring) {
    try {
      return make_uring_queue(devices_);
    } catch (const std::system_error& failure) {
      const std::string cause = "io_uring is not available (" + std::string(failure.what()) + ')';
      if (options_.io == back_end::uring) {
        throw device_error(cause + ": allow it, or choose the threads back end");
      }
      if (io_.exchange(back_end::threads) == back_end::uring) {
        options_.warn(cause + ": using a pool of threads");
      }
    }
  }
  try {
    return make_thread_queue(devices_);
  } catch (const std::system_error& failure) {
    throw device_error("cannot start threads for the disk: " + std::string(failure.what()));
  }
}

}  // namespace slotwise::disk
