// The real devices of a store, owned by this process alone.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "server/disk/queue.hpp"

namespace slotwise::disk {

class device;

/// Why devices cannot be used. The text names the cause and the cure.
class device_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

enum class back_end : std::uint8_t {
  automatic,  ///< io_uring where it is allowed, and otherwise threads.
  uring,
  threads,
};

struct device_options {
  /// Holds the store as one growing file. Give this or `devices`.
  std::filesystem::path directory;
  /// Block devices, or files that exist and keep their size.
  std::vector<std::filesystem::path> devices;

  back_end io = back_end::automatic;
  bool direct = true;      ///< Bypass the page cache, where that is allowed.
  bool read_only = false;  ///< Create nothing, and fail every write.

  /// Told of each kind of fallback once, by the constructor or by `make_queue`.
  std::function<void(std::string_view)> warn = [](std::string_view) {};
};

/// Safe to use from any thread. Outlives its queues.
class device_set {
public:
  static constexpr std::string_view file_name = "store";

  /// Does not look at what the devices hold. Blocks; throws `device_error`.
  explicit device_set(device_options options);
  ~device_set();

  /// One for each thread, which need not be the one that makes it. Throws `device_error`.
  std::unique_ptr<queue> make_queue();

  /// `uring` or `threads`: what the last queue got.
  back_end io() const noexcept { return io_; }
  bool direct() const noexcept;  ///< True if every device bypasses the page cache.

private:
  void open_directory();
  void open_devices();

  device_options options_;
  std::vector<std::unique_ptr<device>> devices_;
  std::atomic<back_end> io_;
};

}  // namespace slotwise::disk
