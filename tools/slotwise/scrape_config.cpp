// Writing a Prometheus configuration, and the command that uses it.
#include "scrape_config.hpp"

#include <string_view>

#include <fmt/core.h>

#include <slotwise/local/files.hpp>

#include "terminal.hpp"

namespace slotwise::program {
namespace {

constexpr std::string_view up_to_the_clients =
    R"(# Written anew by each `slotwise cluster up`. Paths start at this file's directory.
global:
  scrape_interval: 2s
  evaluation_interval: 2s

# For alerts, copy slotwise.rules.yml here.
rule_files: ["*.rules.yml"]

scrape_configs:
  # For a service or a drill, write this to clients.yml: [{targets: ["127.0.0.1:9464"]}]
  - job_name: slotwise-client
    file_sd_configs:
      - files: [clients.yml]
)";

constexpr std::string_view before_the_nodes = R"(
  - job_name: slotwise-server
    static_configs:
      - targets:
)";

}  // namespace

std::filesystem::path scrape_config_in(const std::filesystem::path& directory) {
  return directory / "slotwise.prometheus.yml";
}

void write_scrape_config(const std::filesystem::path& directory, const local::cluster& cluster,
                         const local::engine& engine) {
  std::string text(up_to_the_clients);
  if (engine.is_slotwise()) {
    text += before_the_nodes;
    for (const local::server* node : cluster.nodes()) {
      text += fmt::format("          - {}  # {}\n", node->metrics_address().to_string(),
                          node->address().to_string());
    }
  }
  local::write_file(scrape_config_in(directory), text);
}

std::string prometheus_command(const std::filesystem::path& directory) {
  return fmt::format(
      "prometheus --config.file={} --storage.tsdb.path={} --web.listen-address=127.0.0.1:9090",
      shell_word(scrape_config_in(directory).string()),
      shell_word((directory / "prometheus-data").string()));
}

}  // namespace slotwise::program
