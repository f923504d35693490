// Weighing a write against the room that is left, and queueing those that must wait.
#include "server/storage/admission.hpp"

namespace slotwise::storage {
namespace {

// Enough for an expiry time, so that a full store can be told to let go of keys.
constexpr std::uint64_t slight_growth = 64;

}  // namespace

bool admission::fits(const space_request& request, std::uint64_t room) const noexcept {
  if (request.who == claimant::deletion) return true;
  const std::uint64_t limit = segment_pool::limit_of(room);
  if (store_.pool.evicting()) return request.added_bytes <= limit / 10 * 9;

  // Old and new versions are both on the devices for a while, and the cleaner needs some garbage.
  const std::uint64_t with_both = index_.live_in_store() + request.added_bytes;
  if (request.added_bytes <= request.replaced_bytes) return with_both <= room;
  if (with_both > room / 100 * 94) return false;
  if (!request.adds_keys && request.added_bytes <= request.replaced_bytes + slight_growth)
    return true;
  return with_both - request.replaced_bytes <= limit;
}

outcome admission::judge(const space_request& request) {
  if (!open()) return outcome::read_only;
  segment_pool& pool = store_.pool;
  const bool has_room = fits(request, pool.room_bytes());
  if (has_room && pool.can_take(request.who, request.segments)) {
    return log_.congested() || (feed_ != nullptr && feed_->backed_up()) ? outcome::again
                                                                        : outcome::done;
  }
  const std::uint64_t potential = pool.potential_room_bytes();
  if (!fits(request, potential)) return outcome::full;
  index_.publish();
  wanting_ = true;
  const bool hopeful = pool.want(worker_, std::max(request.segments, 1U), has_room ? 0 : potential);
  // Another worker may have freed or added segments meanwhile.
  const bool served =
      fits(request, pool.room_bytes()) && pool.can_take(request.who, request.segments);
  return hopeful || served ? outcome::again : outcome::full;
}

outcome admission::admit(holdings& set, const space_request& request) {
  wait_queue& queue = request.who == claimant::deletion ? deletions_ : writes_;
  const bool its_turn = std::exchange(set.has_turn, false) || queue.empty() || releasing_;
  outcome verdict = its_turn ? judge(request) : outcome::again;
  if (verdict == outcome::done && !log_.reserve(request.who, request.segments)) {
    verdict = outcome::again;
  }
  if (verdict == outcome::again) {
    set.request = request;
    queue.push(set);
  }
  return verdict;
}

bool admission::try_admit(std::uint32_t segments) {
  return open() && !log_.congested() && log_.reserve(claimant::deletion, segments);
}

void admission::release(wait_queue& queue) {
  for (std::size_t left = queue.size(); left > 0 && !queue.empty(); --left) {
    if (judge(queue.front().request) == outcome::again) return;
    holdings& set = queue.pop();
    set.has_turn = true;
    // What it goes on to write must not queue behind the rest, or the queue would never drain.
    releasing_ = true;
    set.owner.resume();
    releasing_ = false;
  }
}

void admission::poll() {
  release(deletions_);
  release(writes_);
  if (waiting() == 0 && std::exchange(wanting_, false)) store_.pool.want(worker_, 0, 0);
}

}  // namespace slotwise::storage
