// A connection to another node, in frames.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "server/replication/event_loop.hpp"
#include "server/replication/fields.hpp"
#include "server/replication/host.hpp"
#include "server/replication/messages.hpp"

namespace slotwise::replication {

inline constexpr std::chrono::milliseconds heartbeat_interval{100};
inline constexpr std::chrono::seconds link_timeout{5};

/// Once it has a `problem` it does nothing more, and its owner drops it.
class peer_link {
public:
  peer_link(std::unique_ptr<channel> socket, event_loop& events, sync_counts& counts);
  peer_link(const peer_link&) = delete;
  peer_link& operator=(const peer_link&) = delete;
  ~peer_link();

  /// Call it on each turn until it gives nothing. A frame lasts until the next call. A `refusal` or
  /// too long a silence becomes the `problem`.
  std::optional<frame> next();

  /// Nothing, and a `problem`, if the frame is of another kind or malformed.
  template <class Message>
  std::optional<Message> read(const frame& got) {
    auto message = got.kind == Message::kind ? decoded<Message>(got.payload) : std::nullopt;
    if (!message) reject(got);
    return message;
  }
  void reject(const frame& got);

  void send(frame_kind kind, std::string_view payload);
  template <class Message>
  void send(Message message) {
    send(Message::kind, encoded(std::move(message)));
  }

  /// Writes what the socket takes. Call it after sending, and on each turn.
  void flush();
  std::size_t unsent_bytes() const noexcept { return output_.size() - sent_; }

  /// Ends the link, and tells the other end why if that can be done at once.
  void refuse(std::string reason, bool for_now = false);
  void fail(std::string why);

  const std::string& problem() const noexcept { return problem_; }
  bool refused_for_good() const noexcept { return refused_for_good_; }  ///< By the other end.
  time_point heard_at() const noexcept { return heard_at_; }

private:
  bool receive();

  std::unique_ptr<channel> socket_;
  event_loop& events_;
  sync_counts& counts_;
  pollfd watched_;
  std::string input_;
  std::size_t parsed_ = 0;
  std::size_t filled_ = 0;
  std::string output_;
  std::size_t sent_ = 0;
  time_point heard_at_;
  std::string problem_;
  bool refused_for_good_ = false;
};

}  // namespace slotwise::replication
