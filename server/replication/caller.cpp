// The host dials on a thread of its own, and the outcome is picked up on a later turn.
#include "server/replication/caller.hpp"

#include <algorithm>

namespace slotwise::replication {

std::unique_ptr<peer_link> caller::step() {
  if (!attempt_ && shared_.events.reached(not_before_)) {
    attempt_ = ticket(1);
    answer_ = std::make_shared<answer>();
    shared_.server.dial(peer_, [&events = shared_.events, stub = attempt_.other_end(),
                                into = answer_](std::unique_ptr<channel> made, std::string why) {
      *into = {std::move(made), std::move(why)};
      stub->finish();
      events.wake();
    });
  }
  if (!attempt_ || !attempt_.done()) return nullptr;
  attempt_ = {};
  if (answer_->made) {
    return std::make_unique<peer_link>(std::move(answer_->made), shared_.events, shared_.counts);
  }
  back_off(std::move(answer_->problem));
  return nullptr;
}

// It starts low and grows slowly, since the usual cause is that the orders of two nodes arrive a
// few milliseconds apart.
void caller::back_off(std::string why, std::chrono::milliseconds at_least) {
  using namespace std::chrono_literals;
  delay_ = std::clamp<std::chrono::milliseconds>(delay_ * 3 / 2, 5ms, 500ms);
  not_before_ = shared_.now() + std::max(delay_, at_least);
  shared_.events.wake_by(not_before_);
  problem_ = std::move(why);
  ++failures_;
}

void caller::succeed() noexcept {
  delay_ = {};
  failures_ = 0;
  problem_.clear();
}

}  // namespace slotwise::replication
