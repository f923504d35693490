// The ways to make a node sick.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>
#include <string_view>

#include <slotwise/address.hpp>
#include <slotwise/result.hpp>

#include "drill/settings.hpp"

namespace slotwise::program::drill {

class drilled_cluster;
class schedule;
struct plan;
struct planned_step;

/// One node's part in one step. What it refers to must outlive the fault.
struct fault_site {
  drilled_cluster& cluster;
  const plan& drill;
  const schedule& calls;
  const planned_step& wanted;
  address node;
};

/// Making one checks that the node can take it, or throws, and does not disturb it.
struct fault {
  /// What becomes of the node, to follow "is": `frozen`.
  std::string effect;

  /// Brings it about, holds it up to `until` or a request to stop, and returns once it is undone.
  /// Gives how many it has done of what its kind `counts`. Throws if it did not hold.
  std::function<std::uint64_t(const std::stop_token& stop, clock::time_point until)> hold;
};

struct fault_kind {
  std::string_view name;
  fault (*make)(const fault_site& site);
  std::string_view parameter{};  ///< The field of a step that it takes, if any.
  bool risks_failover = false;   ///< Whether the other nodes might take the node for dead.
  std::string_view counts{};     ///< As in `connections closed`.
};

/// Null if there is none of that name.
const fault_kind* find_fault(std::string_view name);

/// For messages: `auto, stall, ...`.
std::string fault_names();

/// Whether `node` is a slotwise-server that takes FAULT.
bool injects_faults(drilled_cluster& cluster, const address& node);

/// Throws if `command` was not carried out.
void require_done(const result<void>& sent, std::string_view command);

fault make_stall_fault(const fault_site& site);
fault make_latency_fault(const fault_site& site);
fault make_disk_latency_fault(const fault_site& site);
fault make_errors_fault(const fault_site& site);
fault make_pause_fault(const fault_site& site);
fault make_write_pause_fault(const fault_site& site);
fault make_busy_fault(const fault_site& site);
fault make_disconnect_fault(const fault_site& site);
fault make_freeze_fault(const fault_site& site);
fault make_kill_fault(const fault_site& site);
fault make_reshard_fault(const fault_site& site);
fault make_delay_fault(const fault_site& site);

}  // namespace slotwise::program::drill
