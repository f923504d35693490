// Keeping the three views of a stripe's entries in step.
#include "core/cache_stripe.hpp"

#include <utility>

namespace slotwise::core {

std::size_t cache_stripe::insert(cache_ref entry, std::size_t max_bytes) {
  const std::size_t hash = hash_of(entry->command());
  if (const cache_ref& earlier = places_[place_of(entry->command(), hash)].entry) erase(*earlier);

  std::size_t evicted = 0;
  while (bytes_ + entry->footprint() > max_bytes) {
    cache_entry& oldest = *by_age_.pop_front();
    if (std::exchange(oldest.used_, false)) {
      by_age_.push_back(oldest);
    } else {
      erase(oldest);
      ++evicted;
    }
  }

  if (4 * ++size_ > 3 * places_.size()) grow();
  bytes_ += entry->footprint();
  by_age_.push_back(*entry);
  entry->same_key_.entry = &*entry;
  by_key_[entry->terms.stamp.key].push_back(entry->same_key_);
  const std::size_t at = place_of(entry->command(), hash);
  places_[at] = {hash, std::move(entry)};
  return evicted;
}

void cache_stripe::grow() {
  for (place& moved : std::exchange(places_, std::vector<place>(2 * places_.size()))) {
    if (!moved.entry) continue;
    std::size_t at = home_of(moved.hash);
    while (places_[at].entry) at = after(at);
    places_[at] = std::move(moved);
  }
}

// Moves back those that a search would no longer reach.
void cache_stripe::vacate(std::size_t hole) noexcept {
  places_[hole] = {};
  for (std::size_t at = after(hole); places_[at].entry; at = after(at)) {
    if (home_of(at - places_[at].hash) < home_of(at - hole)) continue;
    std::swap(places_[hole], places_[at]);
    hole = at;
  }
}

void cache_stripe::erase(cache_entry& entry) {
  --size_;
  bytes_ -= entry.footprint();
  entry.unlink();
  entry.same_key_.unlink();
  if (const auto key = by_key_.find(entry.terms.stamp.key); key->second.empty()) by_key_.erase(key);
  vacate(place_of(entry.command(), hash_of(entry.command())));
}

std::size_t cache_stripe::erase_key(std::uint64_t key) {
  const std::size_t before = size_;
  for (auto found = by_key_.find(key); found != by_key_.end(); found = by_key_.find(key)) {
    erase(*found->second.front().entry);
  }
  return before - size_;
}

void cache_stripe::clear() {
  while (!by_age_.empty()) erase(by_age_.front());
}

}  // namespace slotwise::core
