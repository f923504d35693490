// Something that waits for the client as a whole. Not for users.
#pragma once

#include <cstdint>

#include <slotwise/result.hpp>

namespace slotwise::detail {

/// Waits for the client to connect or to close. Gets exactly one of its two calls.
class milestone {
public:
  std::uint64_t ticket = 0;

  virtual void on_reached(result<void> outcome) noexcept = 0;
  virtual void on_abandon() noexcept = 0;

protected:
  ~milestone() = default;
};

}  // namespace slotwise::detail
