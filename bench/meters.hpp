// Time, and what a process uses of the machine.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace slotwise::bench {

using clock = std::chrono::steady_clock;

inline double in_microseconds(clock::duration time) {
  return std::chrono::duration<double, std::micro>(time).count();
}

inline double in_seconds(clock::duration time) {
  return std::chrono::duration<double>(time).count();
}

inline clock::duration from_seconds(double count) {
  return std::chrono::duration_cast<clock::duration>(std::chrono::duration<double>(count));
}

/// User plus system time of every thread.
double cpu_seconds_of(pid_t process);

/// The number after `field` in `/proc/PROCESS/file`.
double kernel_figure(pid_t process, const char* file, const std::string& field);

inline double resident_kib_of(pid_t process) { return kernel_figure(process, "status", "VmRSS"); }

double descriptors_of(pid_t process);

/// How often any thread asked the C library for memory during `work`. Nothing in a build with a
/// sanitizer, which has the allocator to itself.
std::optional<std::uint64_t> allocations_during(const std::function<void()>& work);

}  // namespace slotwise::bench
