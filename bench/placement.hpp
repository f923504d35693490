// Which CPUs the measured programs get.
#pragma once

#include <vector>

namespace slotwise::bench {

/// Where the client may run, and where the servers do, so that they do not take each other's time.
struct placement {
  std::vector<int> client_cpus;
  std::vector<int> server_cpus;
  std::vector<int> all_cpus;

  /// Gives this process the last of its CPUs, and the servers the rest. With one, they share it.
  static placement claim();
};

/// Confines this thread, and those that it starts from now on.
void run_on(const std::vector<int>& cpus);

}  // namespace slotwise::bench
