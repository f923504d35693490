// Operations on the devices, as things to await.
#pragma once

#include <coroutine>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <system_error>

#include "server/disk/queue.hpp"
#include "server/storage/layout.hpp"
#include "server/storage/stats.hpp"
#include "server/storage/task.hpp"

namespace slotwise::storage {

inline std::string error_text(int error) { return std::generic_category().message(error); }

inline constexpr const char* device_advice =
    ". The store takes no more writes: check the device, then restart";

class device_io {
public:
  using kind = disk::operation::kind;

  /// Gives 0 or an errno.
  class [[nodiscard]] awaiter final : disk::operation {
  public:
    awaiter(device_io& io, kind action, device_address at, char* bytes, std::uint64_t count)
        : io_(&io) {
      what = action;
      device = at.device;
      offset = at.offset;
      data = bytes;
      size = count;
    }

    bool await_ready() const noexcept { return false; }
    void await_suspend(std::coroutine_handle<> waiting) {
      waiting_ = waiting;
      io_->start(*this);
    }
    int await_resume() const noexcept { return error_; }

  private:
    void finished(int error) override {
      error_ = error;
      waiting_.resume();
    }

    device_io* io_;
    std::coroutine_handle<> waiting_;
    int error_ = 0;
  };

  device_io(disk::queue& queue, partition_stats& stats) noexcept : queue_(queue), stats_(stats) {}

  std::span<const disk::device_info> devices() const noexcept { return queue_.devices(); }

  awaiter read(device_address at, char* into, std::size_t size) {
    return {*this, kind::read, at, into, size};
  }
  awaiter write(device_address at, char* from, std::size_t size) {
    return {*this, kind::write, at, from, size};
  }
  awaiter allocate(device_address at, std::uint64_t size) {
    return {*this, kind::allocate, at, nullptr, size};
  }
  awaiter sync(std::uint32_t device) { return {*this, kind::sync, {device, 0}, nullptr, 0}; }

  void start(disk::operation& work) {
    if (work.what == kind::read) {
      ++stats_.device_reads;
      stats_.device_read_bytes += work.size;
    } else if (work.what == kind::write) {
      ++stats_.device_writes;
      stats_.device_written_bytes += work.size;
    } else if (work.what == kind::sync) {
      ++stats_.device_syncs;
    }
    queue_.start(work);
  }

  /// Starts an operation now, to be awaited later.
  static task<int> begin(awaiter operation) { co_return co_await operation; }

  /// Blocks the thread, so it is for opening and closing only.
  template <class T>
  T finish(task<T> work) {
    while (!work.done()) queue_.wait();
    return work.result();
  }
  int finish(const awaiter& operation) { return finish(begin(operation)); }

private:
  disk::queue& queue_;
  partition_stats& stats_;
};

}  // namespace slotwise::storage
