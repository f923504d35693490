// One worker's share of a round of commands.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "server/net/mailbox.hpp"
#include "server/net/memory_charge.hpp"
#include "server/net/output_buffer.hpp"
#include "server/net/request.hpp"

namespace slotwise::server {

class round;

/// Goes to its worker, runs its commands strictly in order, and comes home with their replies.
/// While the first waits for the disk, the reads of those behind it are started too.
class job final : public message, private storage::waiter {
public:
  explicit job(round& whole) noexcept : round_(whole) {}

  // These are for the round's thread, while the job is at home.

  void add(request& asked) { requests_.push_back(&asked); }

  /// It has commands left, and no replies. It may have come home early, to bound those.
  bool ready_to_go() const noexcept { return next_ < requests_.size() && !has_reply(); }
  bool has_reply() const noexcept { return collected_ < next_; }

  /// Moves the next reply to `out`.
  void collect(output_buffer& out);
  void clear();

  void arrive(worker& here) override;
  void foretell(look_ahead& keys) const override;
  bool may_interrupt(const worker& busy) const noexcept override;

private:
  enum class stage : std::uint8_t { running, blocked, syncing, returning };

  void resume() override;
  void run();
  void prefetch();
  void drop_workspaces();
  void await_durability();
  void drop_replies();

  round& round_;
  worker* here_ = nullptr;
  stage stage_ = stage::running;
  std::vector<request*> requests_;
  std::size_t collected_ = 0;  // These three count requests.
  std::size_t next_ = 0;
  std::size_t prefetched_ = 0;
  std::string replies_;
  std::size_t collected_bytes_ = 0;
  memory_charge charge_;
  std::unique_ptr<workspace> sync_space_;
};

}  // namespace slotwise::server
