// The Prometheus configuration that `cluster up` leaves beside a cluster.
#pragma once

#include <filesystem>
#include <string>

#include <slotwise/local/cluster.hpp>

namespace slotwise::program {

std::filesystem::path scrape_config_in(const std::filesystem::path& directory);

/// Valkey serves no metrics, so a cluster of it gets only the job for clients.
void write_scrape_config(const std::filesystem::path& directory, const local::cluster& cluster,
                         const local::engine& engine);

/// The shell command that runs Prometheus on it.
std::string prometheus_command(const std::filesystem::path& directory);

}  // namespace slotwise::program
