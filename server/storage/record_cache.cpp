// Finding, adding and evicting cached bodies.
#include "server/storage/record_cache.hpp"

#include <algorithm>

#include "server/storage/bytes.hpp"

namespace slotwise::storage {
namespace {

// The ids of pages are anything but uniform.
record_id spread(record_id id) noexcept { return {scramble(scramble(id.high) + id.low), id.low}; }

// With its place in the table, and the allocator's share.
std::uint64_t footprint(const loaded_body& body) noexcept {
  return sizeof(loaded_body) + body.bytes().size() + 48;
}

}  // namespace

loaded_body::pointer loaded_body::copy_of(record_id id, std::string_view bytes) {
  pointer body(new (::operator new(sizeof(loaded_body) + bytes.size())) loaded_body);
  body->id_ = id;
  body->size_ = static_cast<std::uint32_t>(bytes.size());
  copy_bytes(bytes, reinterpret_cast<char*>(body.get() + 1));
  return body;
}

record_cache::~record_cache() {
  while (newest_ != nullptr) loaded_body::release()(std::exchange(newest_, newest_->older_));
}

const loaded_body* record_cache::find(record_id id) noexcept {
  const place* const found = places_.find(spread(id));
  if (found == nullptr) return nullptr;
  found->body->visited_ = true;
  return found->body;
}

void record_cache::warm(record_id id, unsigned link) const noexcept {
  if (link < 3) return places_.warm(spread(id), link);
  if (const place* const found = places_.find(spread(id))) {
    link == 3 ? warm_line(found->body) : warm_start(found->body, footprint(*found->body));
  }
}

void record_cache::insert(loaded_body::pointer body) {
  const record_id id = spread(body->id_);
  const std::uint64_t size = footprint(*body);
  if (size > limit_bytes_ || places_.find(id) != nullptr) return;
  // After the limit was lowered, the excess is for `trim`.
  const std::uint64_t allowed = std::max(limit_bytes_, bytes_);
  while (bytes_ + size > allowed) evict_one();
  places_.insert({id.high, id.low, body.get()});
  bytes_ += size;
  body->older_ = newest_;
  (newest_ != nullptr ? newest_->newer_ : oldest_) = body.get();
  newest_ = body.release();
}

bool record_cache::erase(record_id id) {
  place* const found = places_.find(spread(id));
  if (found == nullptr) return false;
  const loaded_body::pointer body(found->body);
  places_.erase(found);
  if (hand_ == body.get()) hand_ = body->newer_;
  (body->newer_ != nullptr ? body->newer_->older_ : newest_) = body->older_;
  (body->older_ != nullptr ? body->older_->newer_ : oldest_) = body->newer_;
  bytes_ -= footprint(*body);
  return true;
}

void record_cache::evict_one() {
  // When all is hot, one insertion must not pay for a whole lap.
  constexpr int max_spared = 256;
  for (int spared = 0;; ++spared) {
    // What lies ahead of the hand is all the room that new records have to be read again in. SIEVE
    // lets that shrink to nothing before it starts over, and so is slow to take in a new hot set.
    if (hand_ == nullptr || passed_ > places_.size() - (places_.size() / 8)) {
      hand_ = oldest_;
      passed_ = 0;
    }
    if (!std::exchange(hand_->visited_, false) || spared == max_spared) break;
    hand_ = hand_->newer_;
    ++passed_;
  }
  erase(hand_->id_);

  // The next to go are the coldest memory that there is, and the allocator hands it out again.
  if (hand_ == nullptr || hand_->newer_ == nullptr) return;
  const loaded_body& second = *hand_->newer_;
  warm_start(hand_, footprint(*hand_));
  places_.warm(spread(hand_->id_), 2);
  places_.warm(spread(second.id_), 1);
  warm_line(second.newer_);
}

bool record_cache::trim() {
  for (int evicted = 0; evicted < 1024; ++evicted) {
    useless_ = std::min(useless_, places_.size());
    if (useless_ > 0) {
      --useless_;
      erase(oldest_->id_);
    } else if (bytes_ > limit_bytes_) {
      evict_one();
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace slotwise::storage
