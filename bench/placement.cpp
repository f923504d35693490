// Reading and setting the CPU affinity.
#include "placement.hpp"

#include <sched.h>

namespace slotwise::bench {

placement placement::claim() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  placement chosen;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) chosen.all_cpus.push_back(cpu);
  }
  chosen.client_cpus = {chosen.all_cpus.back()};
  chosen.server_cpus = chosen.all_cpus;
  if (chosen.server_cpus.size() > 1) chosen.server_cpus.pop_back();
  run_on(chosen.client_cpus);
  return chosen;
}

void run_on(const std::vector<int>& cpus) {
  cpu_set_t allowed{};
  for (const int cpu : cpus) CPU_SET(cpu, &allowed);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace slotwise::bench
