// What can be measured of the servers.
#pragma once

#include <string>
#include <vector>

#include "chosen_work.hpp"
#include "report.hpp"
#include "servers/conditions.hpp"

namespace slotwise::bench {

/// Those of the usual comparison, and those that are measured only on request.
std::vector<std::string> usual_server_work();
std::vector<std::string> further_server_work();

/// Measures those of `work` that are the servers', on the `engines` named or else on all that are
/// installed. Before that it says the conditions, with any that this machine cannot meet.
void measure_servers(server_conditions given, const std::vector<std::string>& engines,
                     const chosen_work& work, report& out);

/// Those of `work` that run at full speed on a server with all the keys.
void measure_throughput(const server_conditions& given, const chosen_work& work, report& out);

/// Latencies at half the peak load, for the engines that can form a cluster.
void measure_steady_load(const server_conditions& given, report& out);

/// Records of several fields, for every engine.
void measure_ycsb(const server_conditions& given, report& out);

// These measure slotwise-server alone.
void measure_workers(const local::engine& ours, const server_conditions& given, report& out);
void measure_collections(const local::engine& ours, const server_conditions& given, report& out);
void measure_overwrites(const local::engine& ours, const server_conditions& given, report& out);
void measure_footprint(const local::engine& ours, const server_conditions& given, report& out);
void measure_restart(const local::engine& ours, const server_conditions& given, report& out);

}  // namespace slotwise::bench
