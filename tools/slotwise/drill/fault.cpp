// The faults by name.
#include "drill/fault.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>

#include <fmt/core.h>

namespace slotwise::program::drill {
namespace {

/// For a control run.
fault make_no_fault(const fault_site& /*site*/) {
  return {"left alone",
          [](const std::stop_token& /*stop*/, clock::time_point /*until*/) { return 0U; }};
}

fault make_usual_fault(const fault_site& site) {
  return injects_faults(site.cluster, site.node) ? make_stall_fault(site) : make_pause_fault(site);
}

// A node that is stalled or paused still answers its peers.
constexpr auto fault_kinds = std::to_array<fault_kind>({
    {.name = "auto", .make = &make_usual_fault},
    {.name = "stall", .make = &make_stall_fault},
    {.name = "latency", .make = &make_latency_fault, .parameter = "delay"},
    {.name = "disk-latency", .make = &make_disk_latency_fault, .parameter = "delay"},
    {.name = "errors", .make = &make_errors_fault, .parameter = "percent"},
    {.name = "pause", .make = &make_pause_fault},
    {.name = "write-pause", .make = &make_write_pause_fault, .parameter = "delay"},
    {.name = "busy", .make = &make_busy_fault, .risks_failover = true},
    {.name = "disconnect",
     .make = &make_disconnect_fault,
     .parameter = "every",
     .counts = "connections closed"},
    {.name = "freeze", .make = &make_freeze_fault, .risks_failover = true},
    {.name = "kill", .make = &make_kill_fault, .risks_failover = true, .counts = "nodes restarted"},
    {.name = "reshard",
     .make = &make_reshard_fault,
     .parameter = "slots",
     .counts = "slots moved away and back"},
    {.name = "delay", .make = &make_delay_fault, .parameter = "delay"},
    {.name = "none", .make = &make_no_fault},
});

}  // namespace

const fault_kind* find_fault(std::string_view name) {
  const auto* const found = std::ranges::find(fault_kinds, name, &fault_kind::name);
  return found == fault_kinds.end() ? nullptr : found;
}

std::string fault_names() {
  std::string names;
  for (const fault_kind& kind : fault_kinds) {
    names.append(names.empty() ? "" : ", ").append(kind.name);
  }
  return names;
}

void require_done(const result<void>& sent, std::string_view command) {
  if (sent) return;
  throw std::runtime_error(
      fmt::format("{} failed, so choose another fault: {}", command, sent.error().message()));
}

}  // namespace slotwise::program::drill
