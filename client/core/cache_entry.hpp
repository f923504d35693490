// A command and its reply, kept for the near cache.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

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

/// The reply is kept parsed, so that a hit only has to decode it.
class cache_entry : public detail::list_hook<cache_entry> {
public:
  explicit cache_entry(std::string_view command) : bytes_(command), command_size_(command.size()) {}

  /// Once, before anybody reads it. Moves the bytes of command().
  void set_reply(resp::view value);

  std::string_view command() const noexcept { return {bytes_.data(), command_size_}; }
  resp::view reply() const noexcept {
    return {tokens_.empty() ? &only_token_ : tokens_.data(), bytes_.data()};
  }
  /// What it takes to keep it, with the allocator's and the index's share.
  std::size_t footprint() const noexcept;

  std::shared_ptr<const cache_source> source;
  cache_stamp stamp;
  time_point asked;  ///< When the command was sent, from which its age counts.
  time_point expires;
  bool from_primary = true;

private:
  friend class cache_stripe;

  struct sibling : detail::list_hook<sibling> {
    cache_entry* entry = nullptr;
  };

  resp::token token_for(resp::view value);
  void append(resp::view value);

  // The stripe's own, under its lock.
  bool used_ = false;
  std::size_t hash_ = 0;
  std::shared_ptr<cache_entry> next_;

  std::string bytes_;
  std::size_t command_size_;
  resp::token only_token_;
  std::vector<resp::token> tokens_;
  sibling same_key_;  // Also the stripe's.
};

}  // namespace slotwise::core
