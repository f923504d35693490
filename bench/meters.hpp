// The processor time that a process has used.
#pragma once

#include <unistd.h>

#include <ctime>
#include <stdexcept>

namespace slotwise::bench {

/// User plus system time of every thread.
inline double cpu_seconds_of(pid_t process) {
  clockid_t id{};
  timespec used{};
  if (::clock_getcpuclockid(process, &id) != 0 || ::clock_gettime(id, &used) != 0) {
    throw std::runtime_error("a process that was being measured has ended");
  }
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

}  // namespace slotwise::bench
