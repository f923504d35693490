// Pushes on their way from any thread to one client.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <initializer_list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::messages {

/// Encoded once, whatever the number of its recipients and their protocols.
using push_body = std::shared_ptr<const std::string>;

/// An aggregate of strings, and of a number if there is one, without its first byte.
push_body make_push(std::initializer_list<std::string_view> words,
                    std::optional<std::uint64_t> number = {});

enum class push_kind : std::uint8_t {
  message,       ///< Made by `make_push`.
  notice,        ///< The same, but only for RESP3.
  invalidation,  ///< The body is an array of keys, or null for all keys.
  redirected,    ///< The same, on behalf of another client.
};

struct push {
  push_kind kind = push_kind::message;
  push_body body;
};

/// Safe to use from any thread.
class inbox {
public:
  /// `wake` asks the client's thread to `take`. It is called under a lock, and never after `close`.
  explicit inbox(std::function<void()> wake) noexcept : wake_(std::move(wake)) {}

  /// False if the client is gone, or is about to be since it has `overflowed`.
  bool post(push item);

  /// Moves pushes to `taken`, in order, until they have `room_bytes`. None, if they must wait.
  void take(std::size_t room_bytes, std::vector<push>& taken);
  void close();

  std::size_t bytes() const noexcept { return bytes_.load(std::memory_order_acquire); }
  bool overflowed() const noexcept { return overflowed_.load(std::memory_order_acquire); }

  // A reply may travel for longer than the pushes that follow it. A client that got a value behind
  // its invalidation would keep it for ever. So pushes wait from when a command takes effect until
  // its reply is in the client's output, or it turns out to block.
  void reply_begun() noexcept { reply_under_way_ = true; }
  void replies_arrived() noexcept { reply_under_way_.store(false, std::memory_order_relaxed); }
  void reply_postponed();

private:
  void drop_all();

  std::mutex mutex_;
  const std::function<void()> wake_;
  std::deque<push> queue_;
  bool woken_ = false;
  bool closed_ = false;
  std::atomic<std::size_t> bytes_{0};
  std::atomic<bool> overflowed_{false};
  std::atomic<bool> reply_under_way_{false};
};

}  // namespace slotwise::messages
