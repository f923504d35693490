// A TCP relay that can make the path to one server slow, silent or broken.
#pragma once

#include <slotwise/address.hpp>

#include <chrono>
#include <cstddef>
#include <memory>

namespace slotwise::local {

/// Listens on a free loopback port, and forwards each connection to `target` from a thread of its
/// own. It holds at most 1 MiB per connection and direction, and then stops reading. Thread-safe;
/// a change is in force when its call returns.
class relay {
public:
  /// Throws if `target` cannot be resolved. If it cannot be reached, connections are closed.
  explicit relay(const slotwise::address& target);
  relay(const relay&) = delete;
  relay& operator=(const relay&) = delete;
  ~relay();

  /// Where clients connect.
  slotwise::address address() const;

  /// Holds everything that the target sends, including what is held already, for this long.
  void set_delay(std::chrono::microseconds delay);

  /// While on, connections are accepted but nothing passes either way, not even their end. As
  /// with TCP over a link that comes back, what was sent arrives afterwards.
  void set_black_hole(bool on);

  /// Resets every current connection, and drops what it holds.
  void reset_connections();

  std::size_t connections_accepted() const;
  std::size_t connections_open() const;

  /// What the target has sent on the connections that are open.
  std::size_t bytes_from_target() const;

private:
  class loop;
  std::unique_ptr<loop> loop_;
};

}  // namespace slotwise::local
