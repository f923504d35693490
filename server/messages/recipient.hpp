// One client's subscriptions and tracking, and the pushes that they bring it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <string_view>

#include "server/messages/channel_board.hpp"
#include "server/messages/inbox.hpp"
#include "server/messages/tracker_board.hpp"

namespace slotwise::server {
class membership;
}

namespace slotwise::messages {

class hub;

enum class tracking_mode : std::uint8_t { off, every_read, opt_in, opt_out, broadcast };

struct tracking_options {
  tracking_mode mode = tracking_mode::off;
  bool no_loop = false;
  redirection redirect;
  prefix_set prefixes;

  /// As clients are shown it: -1 without tracking, and 0 without a redirection.
  std::int64_t redirect_number() const noexcept {
    return mode == tracking_mode::off ? -1 : static_cast<std::int64_t>(redirect.client_id);
  }
};

/// How the reply to the present command stands to pushes.
enum class reply_order : std::uint8_t {
  plain,
  first_push,  ///< It is one itself, and so is sent even if replies are off.
  last_push,   ///< The same, and what is queued must come before it.
  after_pushes,
};

/// Belongs to the client's thread. A client has none until it subscribes or tracks.
class recipient {
public:
  using name_set = std::set<std::string, std::less<>>;

  /// `wake` is called from any thread when there is something to `deliver`.
  recipient(hub& node, std::function<void()> wake);
  recipient(const recipient&) = delete;
  recipient& operator=(const recipient&) = delete;
  ~recipient() { close(); }

  // Both are harmless if it is so already.
  void subscribe(const topic& which);
  void unsubscribe(const topic& which);

  const name_set& topics(topic_kind kind) const noexcept { return topics_[kind]; }
  bool subscribed() const noexcept { return topic_bytes_ > 0; }

  /// The number that a confirmation ends with.
  std::size_t count_beside(topic_kind kind) const noexcept;

  /// Ends its subscriptions to channels whose slots have left the shard, and tells it so.
  void leave_lost_slots(const server::membership& cluster);

  /// Prefixes add to those that it has. All else replaces what it had.
  void track(tracking_options options);
  void stop_tracking();
  const tracking_options& tracking() const noexcept { return options_; }
  const std::shared_ptr<tracker>& as_tracker() const noexcept { return tracker_; }  ///< Or null.

  /// Whether the keys of its next command are to be tracked, if that reads.
  bool tracks_next_read() const noexcept;

  /// Ends its subscriptions and its tracking, without a word.
  void reset();
  void close();  ///< The same, and it takes no push again.

  /// Appends whole pushes, until they fill `room_bytes`. True if another call may give more.
  bool deliver(std::string& out, bool resp3, std::size_t room_bytes);

  const std::shared_ptr<inbox>& pushes() const noexcept { return inbox_; }
  std::size_t held_bytes() const noexcept { return topic_bytes_ + inbox_->bytes(); }

  bool caching_said = false;  ///< CLIENT CACHING applies to its next command or transaction.
  reply_order order = reply_order::plain;

private:
  void encode(const push& item, std::string& out, bool resp3) const;

  hub& hub_;
  const std::shared_ptr<inbox> inbox_;
  by_topic_kind<name_set> topics_;
  std::size_t topic_bytes_ = 0;
  tracking_options options_;
  std::shared_ptr<tracker> tracker_;
};

}  // namespace slotwise::messages
