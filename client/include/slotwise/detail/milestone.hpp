// Something that waits for the client, but not for a reply. Not for users.
#pragma once

#include <cstdint>

#include <slotwise/result.hpp>

namespace slotwise::detail {

/// Gets exactly one of its two calls, on the loop.
template <class T>
class waiter {
public:
  std::uint64_t ticket = 0;

  virtual void on_reached(result<T> outcome) noexcept = 0;
  virtual void on_abandon() noexcept = 0;

protected:
  ~waiter() = default;
};

/// Waits for the client to connect, to close, or to change its subscriptions.
using milestone = waiter<void>;

}  // namespace slotwise::detail
