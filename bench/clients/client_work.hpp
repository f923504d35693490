// What can be measured of the client.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "chosen_work.hpp"
#include "meters.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace slotwise::bench {

struct client_conditions {
  placement cpus;
  std::vector<std::string> contenders;
  std::size_t value_bytes = 100;
  std::size_t rounds = 5;
  clock::duration round_time = std::chrono::seconds(1);
  clock::duration soak_time = std::chrono::minutes(30);
};

/// Those of the usual comparison, and those that are measured only on request.
std::vector<std::string> usual_client_work();
std::vector<std::string> further_client_work();

/// Measures those of `work` that are the client's.
void measure_clients(const client_conditions& given, const chosen_work& work, report& out);

}  // namespace slotwise::bench
