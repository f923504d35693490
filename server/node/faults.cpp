// Injected faults, and their expiry.
#include "server/node/faults.hpp"

namespace slotwise::server {

active_faults fault_board::active(std::chrono::steady_clock::time_point now) {
  if (!any()) return {};
  const std::scoped_lock lock(mutex_);
  bool some_left = false;
  for (fault& each : faults_.by_kind) {
    if (each.until <= now) each = {};
    some_left = some_left || each.amount != 0;
  }
  if (!some_left) any_ = false;
  return faults_;
}

void fault_board::inject(fault_kind kind, fault what) {
  const std::scoped_lock lock(mutex_);
  faults_.by_kind.at(static_cast<std::size_t>(kind)) = what;
  any_ = true;
}

void fault_board::clear() {
  const std::scoped_lock lock(mutex_);
  faults_ = {};
  any_ = false;
}

}  // namespace slotwise::server
