// A queue on io_uring.
#include "server/disk/uring_queue.hpp"

#include <liburing.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <deque>
#include <system_error>
#include <vector>

#include "server/disk/thread_queue.hpp"

namespace slotwise::disk {
namespace {

/// The most operations that the kernel has at once. Neither of its rings can then be full.
constexpr unsigned ring_depth = 512;

bool is_transient(int result) noexcept { return result == -EINTR || result == -EAGAIN; }

void require(int result, const char* call) {
  if (result < 0) throw std::system_error(-result, std::generic_category(), call);
}

struct kernel_ring : io_uring {
  kernel_ring() : io_uring{} {
    // With these flags (Linux 5.19) a completion does not interrupt a running thread. Deferring
    // completions altogether would leave the ring's descriptor silent, and need an eventfd.
    int result = io_uring_queue_init(ring_depth, this,
                                     IORING_SETUP_COOP_TASKRUN | IORING_SETUP_TASKRUN_FLAG);
    if (result == -EINVAL) result = io_uring_queue_init(ring_depth, this, 0);
    require(result, "io_uring_setup");
  }
  kernel_ring(const kernel_ring&) = delete;
  kernel_ring& operator=(const kernel_ring&) = delete;
  ~kernel_ring() { io_uring_queue_exit(this); }
};

class uring_queue final : public queue {
public:
  explicit uring_queue(device_list devices) : devices_(devices), infos_(describe(devices)) {
    // This feature came with the operations used here. A filter may also allow only the setup.
    if ((ring_.features & IORING_FEAT_RW_CUR_POS) == 0) require(-ENOSYS, "Linux before 5.6");
    require(io_uring_get_events(&ring_), "io_uring_enter");
    for (request& each : requests_) free_.push_back(&each);
  }

  ~uring_queue() override {
    std::size_t in_kernel = ring_depth - free_.size() - io_uring_sq_ready(&ring_);
    while (in_kernel > 0) {
      io_uring_cqe* completion = nullptr;
      const int result = io_uring_wait_cqe(&ring_, &completion);
      if (is_transient(result)) continue;
      if (result < 0) std::terminate();  // Going on would let the kernel write to freed memory.
      io_uring_cqe_seen(&ring_, completion);
      --in_kernel;
    }
  }

  std::span<const device_info> devices() const noexcept override { return infos_; }
  int descriptor() const noexcept override { return ring_.ring_fd; }

  void start(operation& work) override {
    if (free_.empty() || !backlog_.empty()) {
      backlog_.push_back(&work);
    } else {
      admit(work);
    }
  }

  std::size_t poll() override {
    std::size_t count = reap();
    // Sending is also when the kernel posts completions. One more look saves the loop a turn, and
    // no more than one keeps a chain of reads from the page cache from holding the thread.
    if (send()) {
      count += reap();
      send();
    }
    return count;
  }

  void wait() override {
    while (poll() == 0) check_entry(io_uring_submit_and_wait(&ring_, 1));
  }

private:
  struct request {
    operation* work = nullptr;  ///< Null while it waits for `threads_`.
    std::uint64_t done_bytes = 0;
  };

  static void check_entry(int result) {
    // A kernel that is short of memory leaves the entries in the ring for the next poll.
    if (!is_transient(result) && result != -EBUSY && result != -ENOMEM) {
      require(result, "io_uring_enter");
    }
  }

  void admit(operation& work) {
    request& next = *free_.back();
    free_.pop_back();
    next = {.work = &work};
    prepare(next);
  }

  io_uring_sqe& prepare(request& next) {
    io_uring_sqe* entry = io_uring_get_sqe(&ring_);
    if (next.work == nullptr) {
      io_uring_prep_poll_add(entry, threads_->descriptor(), POLLIN);
    } else {
      describe_to_kernel(entry, *next.work, next.done_bytes);
    }
    io_uring_sqe_set_data(entry, &next);
    return *entry;
  }

  /// What `device::perform` does with more care than the kernel. It passes the ring as a no-op.
  bool is_for_threads(const operation& work) const noexcept {
    return (work.what == operation::kind::sync && !devices_[work.device]->direct()) ||
           (work.what == operation::kind::allocate && !infos_[work.device].grows);
  }

  void describe_to_kernel(io_uring_sqe* entry, const operation& work, std::uint64_t done) const {
    constexpr std::uint64_t max_step_bytes = std::uint64_t{1} << 30U;
    if (is_for_threads(work)) return io_uring_prep_nop(entry);
    const int fd = devices_[work.device]->descriptor();
    const auto step = static_cast<unsigned>(std::min(work.size - done, max_step_bytes));
    switch (work.what) {
      case operation::kind::read:
        return io_uring_prep_read(entry, fd, work.data + done, step, work.offset + done);
      case operation::kind::write:
        return io_uring_prep_write(entry, fd, work.data + done, step, work.offset + done);
      case operation::kind::sync: return io_uring_prep_fsync(entry, fd, IORING_FSYNC_DATASYNC);
      case operation::kind::allocate:
        return io_uring_prep_fallocate(entry, fd, 0, static_cast<off_t>(work.offset),
                                       static_cast<off_t>(work.size));
    }
  }

  /// Says whether there was anything to send.
  bool send() {
    for (; !backlog_.empty() && !free_.empty(); backlog_.pop_front()) admit(*backlog_.front());
    if (io_uring_sq_ready(&ring_) == 0) return false;
    int result = 0;
    do {
      result = io_uring_submit(&ring_);  // Stops early at an entry that it rejects.
    } while (result > 0 && io_uring_sq_ready(&ring_) > 0);
    check_entry(result);
    return true;
  }

  std::size_t reap() {
    std::size_t count = 0;
    io_uring_cqe* completion = nullptr;
    while (io_uring_peek_cqe(&ring_, &completion) == 0 && completion != nullptr) {
      request& ended = *static_cast<request*>(io_uring_cqe_get_data(completion));
      const int result = completion->res;
      io_uring_cqe_seen(&ring_, completion);
      count += ended.work != nullptr ? advance(ended, result) : poll_threads(ended);
    }
    return count;
  }

  /// Gives the number of operations that this finishes.
  std::size_t advance(request& ended, int result) {
    operation& work = *ended.work;
    if (is_transient(result)) {
      prepare(ended).flags |= IOSQE_ASYNC;
      return 0;
    }
    int error = std::max(-result, 0);
    if (is_for_threads(work) || (work.what == operation::kind::allocate && error == EOPNOTSUPP)) {
      return hand_to_threads(ended);
    }
    if (error == 0 && (work.what == operation::kind::read || work.what == operation::kind::write)) {
      ended.done_bytes += static_cast<std::uint64_t>(result);
      if (ended.done_bytes < work.size) {
        if (result > 0) {
          prepare(ended);
          return 0;
        }
        error = work.what == operation::kind::read ? ENODATA : EIO;
      }
    }
    free_.push_back(&ended);
    work.finished(error);
    return 1;
  }

  /// One request watches the threads for as long as they have any.
  std::size_t hand_to_threads(request& ended) {
    if (!threads_) threads_ = make_thread_queue(devices_);
    threads_->start(*ended.work);
    ended.work = nullptr;
    if (++with_threads_ == 1) return poll_threads(ended);
    free_.push_back(&ended);  // It is sent when the one before it has finished.
    return 0;
  }

  std::size_t poll_threads(request& watcher) {
    const std::size_t count = threads_->poll();
    with_threads_ -= count;
    if (with_threads_ > 0) {
      prepare(watcher);
    } else {
      free_.push_back(&watcher);
    }
    return count;
  }

  device_list devices_;
  std::vector<device_info> infos_;
  kernel_ring ring_;
  std::array<request, ring_depth> requests_;
  std::vector<request*> free_;
  std::deque<operation*> backlog_;
  std::unique_ptr<queue> threads_;
  std::size_t with_threads_ = 0;
};

}  // namespace

std::unique_ptr<queue> make_uring_queue(device_list devices) {
  return std::make_unique<uring_queue>(devices);
}

}  // namespace slotwise::disk
