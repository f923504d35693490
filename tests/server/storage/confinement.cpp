// Real restrictions for a test to run under: forbidden calls, odd file systems and loop devices.
#include "server/storage/confinement.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/loop.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>

#include <array>
#include <cstddef>
#include <future>
#include <string>

namespace slotwise::test {
namespace {

// Filters and mount namespaces belong to a thread and to those that it starts, and end with them.
bool on_own_thread(const std::function<bool()>& confine, const std::function<void()>& body) {
  const auto confined = [&] {
    if (!confine()) return false;
    body();
    return true;
  };
  return std::async(std::launch::async, confined).get();
}

}  // namespace

bool with_call_failing(long call, int error, const std::function<void()>& body) {
  std::array<sock_filter, 4> rules = {{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, static_cast<std::uint32_t>(call), 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | static_cast<std::uint32_t>(error)),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{.len = rules.size(), .filter = rules.data()};
  const auto filter = [&] {
    return ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
  };
  return on_own_thread(filter, body);
}

bool with_file_system(const char* type, const char* options, const std::filesystem::path& directory,
                      const std::function<void()>& body) {
  const auto mount = [&] {
    return ::unshare(CLONE_NEWNS) == 0 &&
           ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
           ::mount(type, directory.c_str(), type, 0, options) == 0;
  };
  return on_own_thread(mount, body);
}

std::optional<loop_device> loop_device::create(const std::filesystem::path& backing,
                                               std::uint64_t size_bytes,
                                               std::uint32_t sector_bytes) {
  const disk::unique_fd control(::open("/dev/loop-control", O_RDWR | O_CLOEXEC));
  const disk::unique_fd file(::open(backing.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600), "open");
  std::filesystem::resize_file(backing, size_bytes);
  loop_config config{.fd = static_cast<std::uint32_t>(file.get()), .block_size = sector_bytes};
  config.info.lo_flags = LO_FLAGS_AUTOCLEAR;
  do {
    const int number = ::ioctl(control.get(), LOOP_CTL_GET_FREE);
    if (number < 0) break;
    loop_device made{.path = "/dev/loop" + std::to_string(number)};
    made.held = disk::unique_fd(::open(made.path.c_str(), O_RDWR | O_CLOEXEC));
    if (::ioctl(made.held.get(), LOOP_CONFIGURE, &config) == 0) return made;
  } while (errno == EBUSY);  // Another process took it first.
  return std::nullopt;
}

}  // namespace slotwise::test
