// What replication needs of the server around it: worker threads, and connections to other nodes.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <slotwise/topology.hpp>

namespace slotwise::replication {

/// An authenticated connection between two nodes. Never blocks.
class channel {
public:
  struct transfer {
    std::size_t bytes = 0;
    bool ended = false;  ///< For good, in order or not.
  };

  virtual ~channel() = default;

  virtual int descriptor() const noexcept = 0;
  virtual transfer receive(std::span<char> room) = 0;

  /// What was not taken must be offered again.
  virtual transfer send(std::string_view bytes) = 0;

  /// `receive` has more to give, although the descriptor may not be readable.
  virtual bool has_input() const noexcept = 0;
};

/// Safe to use from any thread.
class host {
public:
  /// With no channel, `problem` says why.
  using dialled = std::function<void(std::unique_ptr<channel> made, std::string problem)>;

  /// Runs `work` on a worker's thread, after what was posted before, and then polls its partition.
  virtual void post(std::size_t worker, std::function<void()> work) = 0;

  /// Called on each worker's thread after the gate has changed.
  virtual void heed_gate(std::size_t worker) = 0;

  /// Never blocks. Calls `then` once, from any thread, within a few seconds.
  virtual void dial(const node_info& peer, const dialled& then) = 0;

  virtual node_info self() const = 0;

  /// Whether a write must be durable before it is acknowledged.
  virtual bool syncs_always() const noexcept = 0;

protected:
  ~host() = default;
};

}  // namespace slotwise::replication
