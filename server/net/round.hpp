// The commands of one client that are under way together.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "server/net/job.hpp"

namespace slotwise::server {

class connection;

/// Splits them into a job for each worker, and puts the replies back in order. Belongs to its
/// connection's thread; a job touches only its own requests and the `const` members.
class round {
public:
  explicit round(worker& home);

  void begin(connection& client) noexcept { client_ = &client; }

  /// Before the first `dispatch`. The words' bytes must last until `clear`.
  void add(request asked);
  bool full() const noexcept;

  /// Sends off the jobs that are ready to go. The connection is scheduled when all are back.
  void dispatch();
  bool jobs_are_out() const noexcept { return jobs_out_ > 0; }
  void job_returned();

  /// Moves the next reply to `out` and gives its request, or null if it has none yet.
  const request* collect(output_buffer& out);
  bool finished() const noexcept { return collected_ == requests_.size(); }

  /// Whether a pause or a stall applies to a command that has not been answered.
  bool suspended() const noexcept;

  /// Of its one command, if that may block.
  blocking_state* wait() const noexcept { return requests_.front().wait.get(); }

  /// Ends that wait, now or when it begins.
  void hang_up();

  /// Commands that have not run yet never will.
  void abandon() noexcept { abandoned_.store(true, std::memory_order_relaxed); }
  bool abandoned() const noexcept { return abandoned_.load(std::memory_order_relaxed); }

  /// Readies it for another `begin`. No job may be out.
  void clear();

  worker& home() const noexcept { return home_; }
  memory_account& account() const noexcept;

private:
  worker& home_;
  connection* client_ = nullptr;
  std::vector<request> requests_;
  std::vector<std::string_view> words_;
  std::vector<std::unique_ptr<job>> jobs_;  // By worker; made when first needed.
  std::vector<std::size_t> workers_used_;
  std::size_t jobs_out_ = 0;
  std::size_t collected_ = 0;
  memory_charge charge_;
  std::atomic<bool> abandoned_{false};
};

}  // namespace slotwise::server
