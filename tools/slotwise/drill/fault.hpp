// The ways to make a shard sick.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <slotwise/options.hpp>

#include "drill/settings.hpp"

namespace slotwise {
class client;
}

namespace slotwise::program::drill {

/// Making one checks that the target can take it, or throws. Destroying one undoes it, and so does
/// the death of this process, however that comes.
class fault {
public:
  fault() = default;
  fault(const fault&) = delete;
  fault& operator=(const fault&) = delete;
  virtual ~fault() = default;

  /// What becomes of the target, to follow "is": `frozen`.
  virtual std::string effect() const = 0;

  /// Whether the cluster's other nodes might take the target for dead.
  virtual bool risks_failover() const noexcept { return false; }

  /// Changes the options of the clients that are to feel the fault.
  virtual void intercept(options& /*connection*/) const {}

  /// Returns at once. end() will be called at `until`, or earlier.
  virtual void begin(clock::time_point until) = 0;

  /// Returns once it is undone, at once if it is not in force. Throws if it did not hold.
  virtual void end() = 0;
};

struct fault_target {
  client& control;  ///< Must outlive the fault.
  address node;
  const settings& wanted;
};

std::vector<std::string> fault_names();

/// The name of the fault that `auto` stands for.
std::string usual_fault(client& control, const address& node);

/// Whether `node` is a slotwise-server that takes FAULT.
bool injects_faults(client& control, const address& node);

/// The fault that `target.wanted` names, which is one of fault_names() other than `auto`.
std::unique_ptr<fault> make_fault(const fault_target& target);

std::unique_ptr<fault> make_stall_fault(const fault_target& target);
std::unique_ptr<fault> make_latency_fault(const fault_target& target);
std::unique_ptr<fault> make_disk_latency_fault(const fault_target& target);
std::unique_ptr<fault> make_errors_fault(const fault_target& target);
std::unique_ptr<fault> make_pause_fault(const fault_target& target);
std::unique_ptr<fault> make_busy_fault(const fault_target& target);
std::unique_ptr<fault> make_freeze_fault(const fault_target& target);
std::unique_ptr<fault> make_delay_fault(const fault_target& target);

}  // namespace slotwise::program::drill
