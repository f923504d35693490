// One part of the near cache: entries by command and by key, within a limit of bytes.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/cache_entry.hpp"

namespace slotwise::core {

/// For one thread at a time. Evicts by second chance, so that a hit only sets a flag.
class cache_stripe {
public:
  static std::size_t hash_of(std::string_view command) noexcept {
    return std::hash<std::string_view>()(command);
  }

  /// Empty if there is none. Valid until the next change. Calls `meanwhile` while the entry is on
  /// its way from memory.
  template <class Work>
  const cache_ref& find(std::string_view command, std::size_t hash, Work meanwhile) const {
    constexpr std::size_t line_bytes = 64;
    std::size_t at = home_of(hash);
    while (places_[at].entry && places_[at].hash != hash) at = after(at);
    if (const cache_ref& likely = places_[at].entry) {
      const auto* const block = reinterpret_cast<const char*>(&*likely);
      for (std::size_t line = 0; line < usual_entry_lines; ++line) {
        __builtin_prefetch(block + (line * line_bytes));
      }
    }
    meanwhile();
    return places_[place_of(command, hash)].entry;
  }
  static void mark_used(cache_entry& entry) noexcept { entry.used_ = true; }

  /// Replaces the entry for the same command, and gives the number of others that had to go.
  /// `entry` must itself fit within `max_bytes`.
  std::size_t insert(cache_ref entry, std::size_t max_bytes);
  void erase(cache_entry& entry);
  /// Gives the number of entries that the key had.
  std::size_t erase_key(std::uint64_t key);
  void clear();

  std::size_t size() const noexcept { return size_; }
  std::size_t bytes() const noexcept { return bytes_; }

private:
  static constexpr std::size_t usual_entry_lines = 6;

  struct place {
    std::size_t hash = 0;
    cache_ref entry;
  };

  std::size_t home_of(std::size_t hash) const noexcept { return hash & (places_.size() - 1); }
  std::size_t after(std::size_t at) const noexcept { return home_of(at + 1); }

  /// Where the command is, or else would go.
  std::size_t place_of(std::string_view command, std::size_t hash) const noexcept {
    std::size_t at = home_of(hash);
    while (places_[at].entry &&
           (places_[at].hash != hash || places_[at].entry->command() != command)) {
      at = after(at);
    }
    return at;
  }
  void grow();
  void vacate(std::size_t hole) noexcept;

  // Probed in line: a node of std::unordered_map would be one more wait for memory in each hit.
  std::vector<place> places_ = std::vector<place>(16);
  std::unordered_map<std::uint64_t, detail::intrusive_list<cache_entry::sibling>> by_key_;
  detail::intrusive_list<cache_entry> by_age_;
  std::size_t size_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace slotwise::core
