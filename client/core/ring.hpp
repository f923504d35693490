// A queue whose elements keep a number by which they can be found again.
#pragma once

#include <cassert>
#include <cstdint>
#include <vector>

namespace slotwise::core {

/// Positions count up for ever, and wrap around. Unlike std::deque, it allocates only to grow.
template <class T>
class ring {
public:
  bool empty() const noexcept { return first_ == end_; }
  std::uint32_t size() const noexcept { return end_ - first_; }
  std::uint32_t first_position() const noexcept { return first_; }
  std::uint32_t end_position() const noexcept { return end_; }
  bool contains(std::uint32_t position) const noexcept { return position - first_ < size(); }

  T& at(std::uint32_t position) noexcept {
    assert(contains(position));
    return slots_[position & mask_];
  }

  std::uint32_t push(const T& element) {
    if (slots_.empty() || size() > mask_) grow();
    slots_[end_ & mask_] = element;
    return end_++;
  }

  T pop() noexcept {
    assert(!empty());
    return slots_[first_++ & mask_];
  }

  /// Gives back what a burst made it grow to, if it is empty.
  void shrink() noexcept {
    if (empty() && slots_.size() > small_capacity) slots_ = std::vector<T>();
  }

private:
  static constexpr std::size_t small_capacity = 16;

  void grow() {
    std::vector<T> larger(slots_.empty() ? small_capacity : 2 * slots_.size());
    const auto mask = static_cast<std::uint32_t>(larger.size() - 1);
    for (std::uint32_t position = first_; position != end_; ++position) {
      larger[position & mask] = at(position);
    }
    slots_.swap(larger);
    mask_ = mask;
  }

  std::vector<T> slots_;
  std::uint32_t mask_ = 0;
  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace slotwise::core
