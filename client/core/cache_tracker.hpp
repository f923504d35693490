// One connection's part in the near cache: the reads that fill it, and the news that empties it.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "core/context.hpp"
#include "core/near_cache.hpp"

namespace slotwise::core {

/// A fill is `CLIENT CACHING YES`, `PTTL key` and the read. The server tracks the key from the
/// PTTL on, so one invalidation covers the value and its time to live. Lives as long as the link:
/// its end makes every entry that it brought void.
class cache_tracker {
public:
  enum class plan : std::uint8_t {
    plain,  ///< Send the read alone; its reply cannot be kept.
    fill,   ///< Send the preface, and then the read.
    join,   ///< Send nothing: next_joined() has its reply, once all before it are answered.
  };
  static constexpr int preface_replies = 2;

  cache_tracker(context& shared, near_cache& cache, const std::string& node);
  cache_tracker(const cache_tracker&) = delete;
  cache_tracker& operator=(const cache_tracker&) = delete;
  ~cache_tracker() { source_->tracked = false; }

  /// Decides about a cached read, and for a fill appends its preface to `out`.
  plan prepare(const detail::call& read, std::string& out);

  // The replies, in the order of the plans.
  void on_preface(resp::view reply);
  void on_value(resp::view reply);
  cache_ref next_joined();

  void on_push(resp::view push);

private:
  struct fill {
    std::string command;
    cache_terms terms;
    cache_ref entry;  // Once it has been answered.
  };

  context& context_;
  near_cache& cache_;
  std::shared_ptr<cache_source> source_;
  std::deque<std::shared_ptr<fill>> fills_;
  std::deque<std::shared_ptr<const fill>> joined_;
  std::unordered_map<std::string_view, std::shared_ptr<fill>> latest_fill_;  // By command.
};

}  // namespace slotwise::core
