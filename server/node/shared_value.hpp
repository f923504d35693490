// A value that one thread sets and others read.
#pragma once

#include <mutex>
#include <utility>

namespace slotwise::server {

template <class Value>
class shared_value {
public:
  Value get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  void set(Value value) {
    const std::scoped_lock lock(mutex_);
    value_ = std::move(value);
  }

private:
  mutable std::mutex mutex_;
  Value value_;
};

}  // namespace slotwise::server
