// Sleeping in a way that a request to stop cuts short.
#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>

#include "drill/settings.hpp"

namespace slotwise::program::drill {

/// False if a stop was requested.
inline bool rest_until(const std::stop_token& stop, clock::time_point time) {
  if (clock::now() < time) {
    std::mutex unshared;
    std::unique_lock lock(unshared);
    std::condition_variable_any().wait_until(lock, stop, time, [] { return false; });
  }
  return !stop.stop_requested();
}

}  // namespace slotwise::program::drill
