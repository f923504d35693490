// What nodes and their connections report upward, and ask of the engine.
#pragma once

#include <optional>
#include <string>

#include <slotwise/detail/call.hpp>
#include <slotwise/resp/view.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

class node;
struct push;

/// By the time that a call is passed to one of these, the connection has let go of it.
class node_host {
public:
  virtual void on_answer(detail::call& call, node& from, resp::view reply) = 0;
  /// It was sent, and its connection ended.
  virtual void on_lost(detail::call& call, node& from, const error& cause) = 0;
  /// It was not sent, and its connection ended or could not be made.
  virtual void on_returned(detail::call& call, const error& cause) = 0;

  /// These two are as in `subscriptions`.
  virtual void on_push(node& from, const push& heard, bool awaited) = 0;
  virtual void on_deafened(node& which) = 0;

  /// The read is late enough to be hedged. The connection keeps it.
  virtual void on_late(detail::call& call, node& at) = 0;
  virtual std::optional<duration> hedge_after() const = 0;

  /// The node is no longer healthy.
  virtual void on_fallen_sick(node& which) = 0;
  /// The node's slots may be about to move.
  virtual void on_trouble() = 0;
  /// The node has begun to spread its slots differently over its connections.
  virtual void on_reassigned() = 0;
  virtual void on_zone_learned() = 0;

  /// A connection has begun, or ceased, to wait for its peer.
  virtual void on_busy(bool busy) = 0;

  /// Has flush() called on the node in the next turn.
  virtual void schedule_flush(node& which) = 0;
  /// A buffer for building one write, shared so that an idle connection needs none.
  virtual std::string& write_buffer() = 0;
  /// How long the other nodes take to answer, if that is known.
  virtual std::optional<duration> peer_latency(const node& except) = 0;

protected:
  ~node_host() = default;
};

}  // namespace slotwise::core
