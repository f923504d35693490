// The topics that a client's subscribers want, and the nodes at which they are heard.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/dispatcher.hpp"
#include "core/message_queue.hpp"
#include "core/push.hpp"

namespace slotwise::core {

/// A topic is subscribed once, however many subscribers want it. Subscribing is an ordinary call,
/// so deadlines, redirects and bulkheads apply to it. As with the engine, the functions that
/// subscribers use only take note of a wish, for the next turn.
class subscriptions final : private alarm {
public:
  using queue = std::shared_ptr<message_queue>;

  subscriptions(context& shared, routing_table& table, dispatcher& path, refresh_schedule& refresh);
  ~subscriptions();

  // What subscribers wish: subscriptions.cpp.

  /// Must come first for a new queue, and again whenever it has ended or needs serve().
  void attend(queue whose);
  /// `parked` says that a thread is blocked until `done` is told.
  void subscribe(queue whose, std::vector<topic> topics, detail::milestone& done, bool parked);
  void unsubscribe(queue whose, std::vector<topic> topics, detail::milestone& done);

  // What the engine does to them all.

  void cancel(std::span<const std::uint64_t> sorted_tickets);
  /// Ends every subscriber, present and future.
  void end(const error& cause);
  /// The same without running user code.
  void abandon();
  bool empty() const noexcept { return feeds_.empty(); }

  // What happens in the cluster: subscriptions_upkeep.cpp.

  /// `awaited` says that it is a confirmation, which its call is about to get as its reply.
  void on_push(node& from, const push& heard, bool awaited);
  /// The connection on which the node's topics were heard is gone.
  void on_deafened(node& which);
  /// Moves the topics that the map no longer has where they are.
  void on_refreshed();

private:
  struct wish {
    queue whose;
    std::vector<topic> topics;
    detail::milestone* done = nullptr;  // Null for attend(), and once it has been told.
    bool joins = false;
    bool parked = false;
    std::size_t unconfirmed = 0;
    std::optional<error> failure;
  };

  /// One topic, and the call that subscribes to it.
  struct feed final : detail::call {
    feed(subscriptions& all, const topic& which)
        : owner(all), name(which), request(subscribe_request(which)) {}

    void on_reply(resp::view value, const std::string& node) noexcept override;
    void on_error(error failure) noexcept override;

    subscriptions& owner;
    const topic name;
    const detail::request request;
    std::vector<queue> listeners;                   // While `heard_at` is null, they miss messages.
    std::vector<std::shared_ptr<wish>> applicants;  // They wait for the call.
    core::node* heard_at = nullptr;
    unsigned failures = 0;
    bool calling = false;
    bool stirred = false;
    bool interrupted = false;
  };

  void ring() override;
  void note(wish next);
  void grant(const std::shared_ptr<wish>& next);
  void look_after(const queue& whose);
  void leave(feed& which, const queue& whose, const error& cause);
  static void conclude(wish& waiting, const std::optional<error>& failure);
  void drop_feeds();

  void stir(feed& which);
  void settle(feed& which);
  void call_for(feed& which);
  node* home();
  void on_confirmed(feed& which, node& at);
  void on_failed(feed& which, const error& failure);
  void deliver(const queue& to, message next);
  bool belongs(const feed& which) const;
  void lose(feed& which);
  void let_go(feed& which);
  void set_interrupted(feed& which, bool now);

  context& context_;
  routing_table& table_;
  dispatcher& dispatcher_;
  refresh_schedule& refresh_;
  std::map<topic, feed> feeds_;
  std::vector<queue> queues_;
  std::vector<std::shared_ptr<wish>> wishes_;
  std::vector<feed*> stirred_;
  time_point retry_at_ = never;
  address home_;                // Where channels and patterns are heard.
  node* confirming_ = nullptr;  // From a confirmation's push until its call has the reply.
  std::optional<error> ended_;
};

}  // namespace slotwise::core
