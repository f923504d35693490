// Reading the affinity mask and the control group's quota.
#include "server/net/usable_cores.hpp"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>

namespace slotwise::server {

std::uint64_t usable_cores() {
  cpu_set_t allowed;
  std::int64_t cores = ::sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? std::int64_t{CPU_COUNT(&allowed)}
                           : std::int64_t{std::thread::hardware_concurrency()};

  // A container sees its own group at the root. No quota is `max` in version 2, and -1 in
  // version 1.
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) cores = std::min(cores, (quota + period - 1) / period);
  return static_cast<std::uint64_t>(std::max<std::int64_t>(cores, 1));
}

}  // namespace slotwise::server
