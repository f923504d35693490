// The sending half of a link: the first copy, the stream, marks and heartbeats.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "server/replication/copier.hpp"
#include "server/replication/peer_link.hpp"
#include "server/replication/records.hpp"

namespace slotwise::replication {

/// Sends no more than the other end has granted. While the link makes progress, writers wait for it
/// rather than overrun it.
class outflow {
public:
  /// It closes `reader`. With `only`, it sends no other slot's changes.
  outflow(context& shared, std::unique_ptr<peer_link> link, std::shared_ptr<backlog::reader> reader,
          const std::optional<slot_mask>& only = {});
  outflow(const outflow&) = delete;
  outflow& operator=(const outflow&) = delete;
  ~outflow();

  /// Call it before the first `send`.
  void copy_first(const slot_mask& slots, std::uint64_t bytes_per_second = 0);
  void set_rate(std::uint64_t bytes_per_second) noexcept;

  /// Reads acknowledgements.
  void receive();

  /// `floor` is `never` if none is known.
  void send(storage::unix_ms floor);

  void insert(mark::meaning means, std::int64_t value = 0);

  peer_link& link() const noexcept { return *link_; }
  const acknowledgement& last_heard() const noexcept { return heard_; }
  std::uint64_t copied_bytes() const noexcept { return copied_bytes_; }
  std::uint64_t total_bytes() const noexcept { return total_bytes_; }

private:
  void copy();
  void beat();
  void pump();
  void press();

  context& shared_;
  std::unique_ptr<peer_link> link_;
  std::shared_ptr<backlog::reader> reader_;
  std::optional<slot_filter> filter_;
  std::optional<copier> copier_;
  std::string payload_;
  std::string filtered_;
  acknowledgement heard_;
  heartbeat beaten_;
  time_point next_beat_;
  time_point progress_at_;
  storage::unix_ms floor_ = storage::never;
  std::uint64_t sent_bytes_ = 0;
  std::uint64_t copied_bytes_ = 0;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace slotwise::replication
