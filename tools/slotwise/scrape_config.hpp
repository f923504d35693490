// The Prometheus configuration that `cluster up` leaves beside a cluster of slotwise-servers.
#pragma once

#include <filesystem>
#include <string>

#include <slotwise/local/cluster.hpp>

namespace slotwise::program {

std::filesystem::path scrape_config_in(const std::filesystem::path& directory);

void write_scrape_config(const std::filesystem::path& directory, const local::cluster& cluster);

/// The shell command that runs Prometheus on it.
std::string prometheus_command(const std::filesystem::path& directory);

}  // namespace slotwise::program
