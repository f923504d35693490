// A node's replication: obeys orders, reports a status, and steers the request path.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "server/replication/details.hpp"
#include "server/replication/gate.hpp"
#include "server/replication/orders.hpp"
#include "server/replication/peer_standing.hpp"

namespace slotwise::disk {
class queue;
}

namespace slotwise::storage {
class partition;
class store;
}  // namespace slotwise::storage

namespace slotwise::replication {

class channel;
class host;

struct service_options {
  /// False for a lone node, which leads from the start, takes no orders and has no links.
  bool directed = false;

  bool salvaged = false;  ///< The store may have given up records, so its copy is not exact.

  std::uint64_t backlog_bytes = std::uint64_t{64} << 20U;

  /// A follower that may be staler than this, with or without a link, is no longer in sync. It is
  /// again at half of it.
  std::chrono::milliseconds max_lag{10'000};

  /// Called from any thread.
  std::function<void(std::string_view)> inform = [](std::string_view) {};
  std::function<void(std::string_view)> warn = [](std::string_view) {};
};

enum class wait_id : std::uint64_t {};

/// Safe to use from any thread, and never blocks, unless it says otherwise. Callbacks run on the
/// service's own thread, and must be brief. Until its first orders a node holds.
class service {
public:
  explicit service(service_options options);
  ~service();

  bool directed() const noexcept;

  // For whoever decides.

  /// Takes effect soon; orders that are overtaken may never. Change what clients are told of slots'
  /// owners first, since commands that a lifted pause lets go will ask.
  void direct(orders next);

  replication::status status() const;

  /// `changed` is called when `status` has, in more than offsets, bytes and the times of promises;
  /// and also for a follower's first promise, and for offsets while the leader's writes are paused.
  /// It may call all of this class but `on_change`. Once replaced, it is not running. May be empty.
  void on_change(std::function<void()> changed);

  /// Calls `then` once, within a few seconds, unless the service stops first. It may do so after
  /// its caller has gone, so it should own what it uses.
  void ask(node_info peer, std::function<void(peer_standing)> then);

  // For the request path.

  const replication::gate& gate() const noexcept { return gate_; }
  replication::details details() const;

  /// A place in the stream that is at or after every write that has been made here.
  position written() const noexcept;

  /// Whether it has led without a break since `place`. Offset 0 stands for the start of that run.
  bool still_leads(position place) const;

  /// How many followers have finished their full sync and applied all up to `place`. None, if this
  /// node has stopped leading since.
  std::size_t followers_at(position place) const;

  /// Hurries the stream along, and calls `wake` once: when `followers_at(place)` has reached
  /// `count`, or when this node stops leading. That may be within this call. `wake` runs under a
  /// lock, and so must not call the service.
  wait_id await_followers(position place, std::size_t count, std::function<void()> wake);

  /// After it, that `wake` is not running and will not. Harmless if it has run.
  void cancel(wait_id wait);

  // For the server's life, in this order. These block, but for `attach` and `adopt`.

  /// Reads the store's note, and marks it as in use. `io` is the service's alone until `close`.
  /// Throws `storage::store_error`.
  void open(storage::store& store, disk::queue& io, host& server);

  /// On the worker's thread, as soon as it has made its partition.
  void attach(std::size_t worker, storage::partition& data);

  /// Once every worker has attached.
  void start();

  /// Takes a connection that another node has dialled. Closes it, unless the service runs.
  void adopt(std::unique_ptr<channel> peer);

  /// When clients can write no more, and before the partitions stop. Gives followers a moment to
  /// catch up, and ends all links. Harmless if it never started.
  void stop();

  /// When the partitions have stopped without a failure: notes the exact position. Throws
  /// `storage::store_error`.
  void close();

private:
  struct parts;

  replication::gate gate_;
  std::unique_ptr<parts> parts_;
};

}  // namespace slotwise::replication
