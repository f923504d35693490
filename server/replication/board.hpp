// Where the replication thread and all others leave things for each other.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "server/replication/host.hpp"
#include "server/replication/service.hpp"

namespace slotwise::replication {

struct enquiry {
  node_info peer;
  std::function<void(peer_standing)> then;
};

struct inbox {
  std::optional<orders> next;
  std::vector<std::unique_ptr<channel>> arrivals;
  std::vector<enquiry> enquiries;
  bool stop = false;
};

/// What the thread has to say after a turn.
struct report {
  status brief;
  details full;
  bool offsets_matter = false;  ///< Writes are paused, and somebody waits for the copies to meet.

  std::optional<position> leads_from;
  std::vector<std::uint64_t> confirmed;  ///< The offsets of the followers that WAIT counts.
};

/// Safe to use from any thread. `service` has the contracts.
class board {
public:
  explicit board(duty first);

  void leave(const std::function<void(inbox&)>& change);
  inbox collect();

  void publish(report next);
  void note_promise();

  status brief() const;
  details full() const;
  void on_change(std::function<void()> changed);

  term leading_term() const noexcept { return leading_term_; }
  void set_leading_term(term in_term) noexcept { leading_term_ = in_term; }
  bool still_leads(position place) const;
  std::size_t followers_at(position place) const;
  wait_id await(position place, std::size_t count, std::function<void()> wake);
  void cancel(wait_id wait);
  bool awaited() const;

private:
  struct waiter {
    position place;
    std::size_t count;
    std::function<void()> wake;
  };

  bool leads_at(position place) const noexcept;
  std::size_t count_at(position place) const noexcept;
  bool wake_if_due(const waiter& each) const;

  mutable std::mutex mutex_;
  inbox inbox_;
  report last_;
  time_point promised_at_ = time_point::clock::now();
  std::map<wait_id, waiter> waiters_;
  std::uint64_t waits_ = 0;
  std::atomic<term> leading_term_{term::none};

  std::mutex listener_mutex_;
  std::function<void()> listener_;
};

}  // namespace slotwise::replication
