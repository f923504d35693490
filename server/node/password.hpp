// The password that clients must give, which CONFIG SET may change.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <string_view>

namespace slotwise::server {

/// Safe to use from any thread.
class shared_password {
public:
  /// So that AUTH fits in what a client may send before it.
  static constexpr std::size_t max_bytes = 512;

  explicit shared_password(std::string_view text) { set(text); }

  bool required() const noexcept { return required_.load(std::memory_order_relaxed); }

  /// Takes a time that depends only on the size of `attempt`. True if none is required.
  bool accepts(std::string_view attempt) const;

  /// What this node gives to other nodes, and to nobody else.
  std::string for_peers() const;

  void set(std::string_view text);  ///< Empty: none.

private:
  std::atomic<bool> required_{false};
  mutable std::mutex mutex_;
  std::string text_;
};

}  // namespace slotwise::server
