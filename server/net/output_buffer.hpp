// Replies that have not been sent.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/net/spares.hpp"

namespace slotwise::server {

/// Holds no memory while empty.
class output_buffer {
public:
  using time_point = std::chrono::steady_clock::time_point;

  explicit output_buffer(spares<std::string>& pool) noexcept : pool_(pool) {}

  /// Append to it. It may start with bytes that have been sent.
  std::string& text() {
    if (!std::exchange(borrowed_, true)) text_ = pool_.take();
    return text_;
  }

  /// Appends `bytes`, and may take their memory instead of copying them.
  void take(std::string& bytes);

  /// Notes that `text` from `offset` on was ready at `time`, for the latency fault.
  void delay(std::size_t offset, time_point time);

  /// Lets go of what was delayed at or before `time`.
  void release(time_point time);
  std::optional<time_point> delayed_since() const noexcept;

  std::string_view sendable() const noexcept {
    const std::size_t end = delays_.empty() ? text_.size() : delays_.front().offset;
    return {text_.data() + sent_, end - sent_};
  }
  void sent(std::size_t bytes);
  void discard();

  std::size_t unsent_bytes() const noexcept { return text_.size() - sent_; }
  std::size_t held_bytes() const noexcept { return text_.size(); }

private:
  struct delayed {
    std::size_t offset;
    time_point since;
  };

  spares<std::string>& pool_;
  std::string text_;
  std::size_t sent_ = 0;
  std::vector<delayed> delays_;
  bool borrowed_ = false;
};

}  // namespace slotwise::server
