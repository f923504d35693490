// A line of text that one thread sets and others read.
#pragma once

#include <mutex>
#include <string>
#include <utility>

namespace slotwise::server {

class shared_text {
public:
  std::string get() const {
    const std::scoped_lock lock(mutex_);
    return text_;
  }

  void set(std::string text) {
    const std::scoped_lock lock(mutex_);
    text_ = std::move(text);
  }

private:
  mutable std::mutex mutex_;
  std::string text_;
};

}  // namespace slotwise::server
