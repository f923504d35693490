// What one command holds in memory from one attempt to the next.
#pragma once

#include <memory>

namespace slotwise::storage {

class partition;
struct holdings;

/// Resumed from `partition::poll`, on the partition's thread, and never from any other call.
class waiter {
public:
  virtual void resume() = 0;

protected:
  ~waiter() = default;
};

/// The records loaded for a command, and its place in the queues for the device and for room. May
/// be cleared or destroyed at any time on the partition's thread, but not after the partition.
/// Keep one and use it again: it allocates only while it grows.
class working_set {
public:
  working_set(partition& owner, waiter& to_resume);
  working_set(working_set&&) noexcept;
  working_set& operator=(working_set&&) noexcept;
  ~working_set();

  /// Lets go of everything, and of any wait. Call it when the command is over.
  void clear() noexcept;

  holdings& held() noexcept { return *held_; }  ///< For the engine.

private:
  std::unique_ptr<holdings> held_;
};

}  // namespace slotwise::storage
