// Counting the threads that a sick node holds.
#include "core/bulkhead.hpp"

#include <algorithm>
#include <cassert>

#include "core/seat_ledger.hpp"

namespace slotwise::core {

bool bulkhead::take_seat(detail::call& call, std::size_t limit) {
  if (call.progress.seated) return true;
  auto taken = std::ranges::find(seats_, call.parked_thread, &seat::thread);
  if (taken == seats_.end()) {
    if (ledger_ != nullptr ? !ledger_->take(*name_, limit) : seats_.size() >= limit) return false;
    taken = seats_.insert(seats_.end(), {call.parked_thread, 0});
  }
  ++taken->calls;
  call.progress.seated = true;
  return true;
}

void bulkhead::vacate(detail::call& call) noexcept {
  const auto taken = std::ranges::find(seats_, call.parked_thread, &seat::thread);
  assert(taken != seats_.end());
  call.progress.seated = false;
  if (--taken->calls > 0) return;
  seats_.erase(taken);
  if (ledger_ != nullptr) ledger_->give_back(*name_);
}

}  // namespace slotwise::core
