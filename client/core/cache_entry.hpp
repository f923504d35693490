// A command and its reply, kept for the near cache.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <slotwise/detail/intrusive_list.hpp>
#include <slotwise/resp/view.hpp>
#include <slotwise/slot.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

/// A server's promise, for as long as one connection lasts, to tell when keys change.
struct cache_source {
  explicit cache_source(std::string name) : node(std::move(name)) {}

  const std::string node;
  std::atomic<bool> tracked{true};
};

/// What the cache knew of a key and its slot at one moment. Any change to either makes it stale.
struct cache_stamp {
  std::uint64_t key = 0;  ///< A hash.
  hash_slot slot{};
  std::uint32_t key_version = 0;
  std::uint32_t slot_version = 0;
};

/// Where a reply came from, and for how long it is good.
struct cache_terms {
  std::shared_ptr<const cache_source> source;
  cache_stamp stamp;
  time_point asked;  ///< When the command was sent, from which its age counts.
  time_point expires;
  bool from_primary = true;
};

class cache_ref;

/// One block of memory, in which the reply's tokens, the command and the reply's texts follow the
/// object. So a hit has one place to wait for, and only has to decode what it finds there.
class cache_entry : public detail::list_hook<cache_entry> {
public:
  static cache_ref make(std::string_view command, resp::view reply, cache_terms given);

  std::string_view command() const noexcept { return {texts(), command_size_}; }
  resp::view reply() const noexcept { return {tokens(), texts()}; }

  /// What it takes to keep it, with the allocator's and the index's share.
  std::size_t footprint() const noexcept;

  const cache_terms terms;

private:
  friend class cache_ref;
  friend class cache_stripe;

  struct sibling : detail::list_hook<sibling> {
    cache_entry* entry = nullptr;
  };

  explicit cache_entry(cache_terms given) noexcept : terms(std::move(given)) {}
  void destroy() noexcept;

  const resp::token* tokens() const noexcept {
    return reinterpret_cast<const resp::token*>(this + 1);
  }
  const char* texts() const noexcept {
    return reinterpret_cast<const char*>(tokens() + token_count_);
  }

  // The stripe's own, under its lock.
  sibling same_key_;
  bool used_ = false;

  std::atomic<std::uint32_t> references_{0};
  std::size_t token_count_ = 0;
  std::size_t command_size_ = 0;
  std::size_t block_bytes_ = 0;
};

/// Shares an entry among threads, with the count in the entry's own block.
class cache_ref {
public:
  cache_ref() noexcept = default;
  explicit cache_ref(cache_entry& entry) noexcept : entry_(&entry) {
    entry.references_.fetch_add(1, std::memory_order_relaxed);
  }
  cache_ref(const cache_ref& other) noexcept {
    if (other) *this = cache_ref(*other);
  }
  cache_ref(cache_ref&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  cache_ref& operator=(cache_ref other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~cache_ref() {
    if (entry_ != nullptr && entry_->references_.fetch_sub(1, std::memory_order_acq_rel) == 1) {
      entry_->destroy();
    }
  }

  explicit operator bool() const noexcept { return entry_ != nullptr; }
  cache_entry& operator*() const noexcept { return *entry_; }
  cache_entry* operator->() const noexcept { return entry_; }

private:
  cache_entry* entry_ = nullptr;
};

}  // namespace slotwise::core
