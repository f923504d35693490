// What the metrics port answers.
#include "server/node/metrics_endpoint.hpp"

#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "server/node/metrics_page.hpp"
#include "server/node/unavailability.hpp"

namespace slotwise::server {
namespace {

constexpr std::string_view unavailable = "503 Service Unavailable";

http_reply readiness(const node_state& node) {
  switch (node.phase()) {
    case node_phase::loading:
      return {unavailable, fmt::format("loading: {:.0f}%\n", loaded_share(node) * 100)};
    case node_phase::failed: return {unavailable, "failed: " + *node.store()->failure() + '\n'};
    case node_phase::stopping: return {unavailable, "stopping\n"};
    case node_phase::serving: break;
  }
  if (const std::string error = unavailability(node); !error.empty()) {
    return {unavailable, error + '\n'};
  }
  return {.body = "ready\n"};
}

http_reply scrape(node_state& node, worker_set& workers, std::span<const std::string> names) {
  node_report report;
  const auto add = [&](worker_view& worker) { report.add(node, worker); };
  // Part of a sum would look like a counter that went down.
  if (node.store() != nullptr && !workers.visit_all(add)) return {unavailable, "stopping\n"};
  return {.body = metrics_page(node, report, names),
          .content_type = "text/plain; version=0.0.4; charset=utf-8"};
}

}  // namespace

metrics_endpoint::metrics_endpoint(node_state& node, worker_set& workers,
                                   std::vector<std::string> command_names) try
    : server_(
          {node.config.bind, node.config.metrics_port},
          {{"/healthz", [] { return http_reply{.body = "ok\n"}; }},
           {"/readyz", [&node] { return readiness(node); }},
           {.path = "/metrics",
            .answer = [&node, &workers,
                       names = std::move(command_names)] { return scrape(node, workers, names); },
            .may_block = true}}) {
  log::info("metrics and probes on http://" +
            address(node.config.bind, node.config.metrics_port).to_string());
} catch (const std::system_error& failure) {
  throw std::runtime_error(fmt::format(
      "cannot serve metrics on {}: {}: choose another --metrics-port",
      address(node.config.bind, node.config.metrics_port).to_string(), failure.code().message()));
}

}  // namespace slotwise::server
