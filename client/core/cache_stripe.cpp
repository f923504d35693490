// Keeping the three views of a stripe's entries in step.
#include "core/cache_stripe.hpp"

#include <utility>

namespace slotwise::core {

std::size_t cache_stripe::insert(std::shared_ptr<cache_entry> entry, std::size_t max_bytes) {
  entry->hash_ = std::hash<std::string_view>()(entry->command());
  if (const link& earlier = link_to(entry->command(), entry->hash_)) erase(*earlier);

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

  if (++size_ > chains_.size()) grow();
  bytes_ += entry->footprint();
  by_age_.push_back(*entry);
  entry->same_key_.entry = entry.get();
  by_key_[entry->stamp.key].push_back(entry->same_key_);
  link& place = link_to(entry->command(), entry->hash_);
  place = std::move(entry);
  return evicted;
}

void cache_stripe::grow() {
  for (link& chain : std::exchange(chains_, std::vector<link>(2 * chains_.size()))) {
    while (chain) {
      link moved = std::move(chain);
      chain = std::move(moved->next_);
      link& head = chains_[moved->hash_ & (chains_.size() - 1)];
      moved->next_ = std::move(head);
      head = std::move(moved);
    }
  }
}

void cache_stripe::erase(cache_entry& entry) {
  --size_;
  bytes_ -= entry.footprint();
  entry.unlink();
  entry.same_key_.unlink();
  if (const auto key = by_key_.find(entry.stamp.key); key->second.empty()) by_key_.erase(key);
  link& place = link_to(entry.command(), entry.hash_);
  const link erased = std::move(place);
  place = std::move(erased->next_);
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
