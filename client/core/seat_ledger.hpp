// The threads that each sick node holds, counted over all of a client's engines.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>

namespace slotwise::core {

/// Every other limit is an engine's own, but the application's threads are common to all. For any
/// thread; it is touched only while a node is sick.
class seat_ledger {
public:
  bool take(const std::string& node, std::size_t limit) {
    const std::lock_guard lock(mutex_);
    std::size_t& taken = taken_[node];
    if (taken >= limit) return false;
    ++taken;
    return true;
  }

  void give_back(const std::string& node) noexcept {
    const std::lock_guard lock(mutex_);
    const auto found = taken_.find(node);
    if (--found->second == 0) taken_.erase(found);
  }

private:
  std::mutex mutex_;
  std::map<std::string, std::size_t> taken_;
};

}  // namespace slotwise::core
