// What can be measured of the servers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "report.hpp"
#include "servers/conditions.hpp"

namespace slotwise::bench {

using publisher = std::function<void(comparison)>;

std::vector<std::string> server_work_names();

/// Those of them that measure plain strings.
std::vector<std::string> string_work_names();

/// Measures those of `work` that are servers' work, and gives each result as it comes. Before that
/// it gives `describe` the conditions in words, with any of them that this machine cannot meet.
void measure_servers(conditions given, const std::vector<std::string>& work,
                     const std::function<void(const std::string&)>& describe,
                     const publisher& publish);

/// `get`, `hot-get` and `set`, as far as `work` has them, for every engine.
void measure_throughput(const conditions& given, const std::vector<std::string>& work,
                        const publisher& publish);

/// Records of several fields, for every engine.
void measure_ycsb(const conditions& given, const publisher& publish);

// These measure slotwise-server alone.
void measure_collections(const local::engine& ours, const conditions& given,
                         const publisher& publish);
void measure_overwrites(const local::engine& ours, const conditions& given,
                        const publisher& publish);
void measure_footprint(const local::engine& ours, const conditions& given,
                       const publisher& publish);
void measure_restart(const local::engine& ours, const conditions& given, const publisher& publish);

}  // namespace slotwise::bench
