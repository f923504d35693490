// Listening to channels with the blocking client.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <slotwise/client.hpp>
#include <slotwise/message.hpp>
#include <slotwise/result.hpp>
#include <slotwise/time_limit.hpp>

namespace slotwise {

/// A set of topics, and the queue of their messages. The client keeps the topics subscribed through
/// lost connections, failovers and resharding, and puts a notice in the queue wherever messages may
/// be missing. For any number of threads; each message goes to one. It may outlive its client.
class subscriber {
public:
  /// Does no I/O.
  explicit subscriber(client& db, const subscriber_options& limits = {});

  /// A subscriber that was moved from may only be assigned to or destroyed.
  subscriber(subscriber&&) noexcept;
  subscriber& operator=(subscriber&&) noexcept;
  subscriber(const subscriber&) = delete;
  subscriber& operator=(const subscriber&) = delete;

  /// Closes. Calls that other threads are blocked in return; none may begin any more.
  ~subscriber();

  /// Returns once the servers have confirmed, within the client's `timeout`: what is published
  /// after that is heard. An error is that of the first topic that failed, and the others stand.
  /// Subscribing to a topic again does nothing.
  result<void> subscribe(topic one);
  result<void> subscribe(std::vector<topic> several);

  /// After this, no more of their messages are queued. Waits for no server.
  result<void> unsubscribe(topic one);
  result<void> unsubscribe(std::vector<topic> several);

  /// Waits, with no deadline, for a message or a notice of a gap. Once the subscriber or its client
  /// is closed, gives what is still queued, and then `errc::closed`.
  result<message> receive();
  /// The same, but gives `errc::timeout` if nothing has come within `limit`.
  result<message> receive(time_limit limit);
  /// Takes a message only if one is waiting.
  std::optional<message> try_receive();

  /// Leaves every topic, and wakes the threads that wait in receive().
  void close();

private:
  class implementation;

  std::shared_ptr<implementation> state_;
};

}  // namespace slotwise
