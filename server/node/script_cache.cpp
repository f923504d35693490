// A table by digest, and a queue of those that may be evicted.
#include "server/node/script_cache.hpp"

namespace slotwise::server {
namespace {

std::size_t cost_in_cache(const script& held) noexcept {
  constexpr std::size_t bookkeeping_bytes = 256;
  return held.source.size() + bookkeeping_bytes;
}

}  // namespace

std::shared_ptr<const script> script_cache::find(std::string_view sha) {
  const std::scoped_lock lock(mutex_);
  const auto found = by_sha_.find(sha);
  if (found == by_sha_.end()) return nullptr;
  const entry& used_now = found->second;
  if (used_now.place != evictable_.end()) {
    evictable_.splice(evictable_.end(), evictable_, used_now.place);
  }
  return used_now.held;
}

bool script_cache::add(std::shared_ptr<const script> added, stay how_long) {
  const std::scoped_lock lock(mutex_);
  const std::size_t cost = cost_in_cache(*added);
  const std::string_view sha = added->sha;
  auto found = by_sha_.find(sha);
  if (found == by_sha_.end()) {
    if (staying_bytes_ + cost > max_bytes) return false;
    while (bytes_ + cost > max_bytes) evict_oldest();
    if (how_long == stay::evictable && evictable_.size() == max_evictable) evict_oldest();
    const auto place = evictable_.insert(evictable_.end(), sha);
    found = by_sha_.emplace(sha, entry{std::move(added), place}).first;
    bytes_ += cost;
  }
  if (auto& place = found->second.place;
      how_long == stay::until_flushed && place != evictable_.end()) {
    evictable_.erase(place);
    place = evictable_.end();
    staying_bytes_ += cost;
  }
  return true;
}

void script_cache::evict_oldest() {
  const auto oldest = by_sha_.find(evictable_.front());
  bytes_ -= cost_in_cache(*oldest->second.held);
  evictable_.pop_front();
  by_sha_.erase(oldest);
  ++evictions_;
}

void script_cache::flush() {
  const std::scoped_lock lock(mutex_);
  evictable_.clear();
  by_sha_.clear();
  bytes_ = staying_bytes_ = 0;
}

script_cache::usage script_cache::used() const {
  const std::scoped_lock lock(mutex_);
  return {by_sha_.size(), bytes_, evictions_};
}

}  // namespace slotwise::server
