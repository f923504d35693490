// The nodes that may copy this one, and their links.
#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "server/replication/outflow.hpp"

namespace slotwise::replication {

class followers {
public:
  explicit followers(context& shared) noexcept : shared_(shared) {}

  void obey(const orders& next);

  /// Refuses the request, or begins a partial or a full sync.
  void admit(std::unique_ptr<peer_link> link, const follow_request& asked);

  void receive();
  void send(storage::unix_ms floor);

  /// Whether the stream is durable up to `offset` on every follower that is, or may still take
  /// itself to be, in sync. If not, they are asked.
  bool secure(std::uint64_t offset);

  void describe(report& into) const;

private:
  struct peer {
    node_id id;
    address endpoint;
    std::optional<outflow> flow;
    std::uint64_t applied = 0;
    std::uint64_t barrier = 0;  // The last that was asked for on this link.
    std::optional<time_point> heard_at;
    time_point promise_asked_at;
    time_point maybe_in_sync_until;
  };

  std::string objection_to(const follow_request& asked) const;
  void take_acknowledgement(peer& from);
  void drop_if_ended(peer& each);
  link_details link_of(const peer& each) const;

  context& shared_;
  duty duty_ = duty::lead;
  term term_ = term::none;
  std::chrono::milliseconds promise_{0};
  std::list<peer> peers_;
};

}  // namespace slotwise::replication
