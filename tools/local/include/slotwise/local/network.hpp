// Pretended machines, each a network namespace, that can be cut off from each other.
#pragma once

#include <slotwise/local/descriptor.hpp>
#include <slotwise/local/machine.hpp>

#include <string>
#include <vector>

namespace slotwise::local {

/// Moves the calling thread, and all that it starts, into a namespace with no route to the world,
/// until destruction on the same thread. The namespaces have no names, so they end with the last
/// process that is in them, even after a crash. Needs root, iproute2 and nftables, or throws.
class network {
public:
  network();

  /// One more, on a bridge with the others and with the calling thread.
  machine add_machine();

  /// Where the calling thread is.
  static machine hub();

  /// Drops every packet between `one`, which `add_machine` gave, and `others`.
  static void cut(const machine& one, const std::vector<machine>& others);

  /// Ends every cut that was made with this as `one`.
  static void heal(const machine& one);

private:
  /// Keeps the thread in a new namespace.
  class visit {
  public:
    visit();
    visit(const visit&) = delete;
    visit& operator=(const visit&) = delete;
    ~visit();

  private:
    descriptor home_;
  };

  visit hub_;
  std::vector<descriptor> machines_;
};

}  // namespace slotwise::local
