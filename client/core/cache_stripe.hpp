// One part of the near cache: entries by command and by key, within a limit of bytes.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/cache_entry.hpp"

namespace slotwise::core {

/// For one thread at a time. Evicts by second chance, so that a hit only sets a flag.
class cache_stripe {
public:
  /// Empty if there is none. Valid until the next change.
  const std::shared_ptr<cache_entry>& find(std::string_view command) noexcept {
    return link_to(command, std::hash<std::string_view>()(command));
  }
  static void mark_used(cache_entry& entry) noexcept { entry.used_ = true; }

  /// Replaces the entry for the same command, and gives the number of others that had to go.
  /// `entry` must itself fit within `max_bytes`.
  std::size_t insert(std::shared_ptr<cache_entry> entry, std::size_t max_bytes);
  void erase(cache_entry& entry);
  /// Gives the number of entries that the key had.
  std::size_t erase_key(std::uint64_t key);
  void clear();

  std::size_t size() const noexcept { return size_; }
  std::size_t bytes() const noexcept { return bytes_; }

private:
  using link = std::shared_ptr<cache_entry>;

  link& link_to(std::string_view command, std::size_t hash) noexcept {
    link* at = &chains_[hash & (chains_.size() - 1)];
    while (*at && ((*at)->hash_ != hash || (*at)->command() != command)) at = &(*at)->next_;
    return *at;
  }
  void grow();

  // Chained by hand: std::unordered_map would cost a hit two more misses of the CPU's cache.
  std::vector<link> chains_ = std::vector<link>(16);
  std::unordered_map<std::uint64_t, detail::intrusive_list<cache_entry::sibling>> by_key_;
  detail::intrusive_list<cache_entry> by_age_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace slotwise::core
