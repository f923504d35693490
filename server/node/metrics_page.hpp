// The text that /metrics serves.
#pragma once

#include <span>
#include <string>

#include "server/node/node_report.hpp"

namespace slotwise::server {

/// `command_names` go by their index in `traffic_counters::commands`.
std::string metrics_page(node_state& node, const node_report& report,
                         std::span<const std::string> command_names);

}  // namespace slotwise::server
