// A client that caches, as the workers see it: where its invalidations go.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>

#include "server/messages/counters.hpp"
#include "server/messages/inbox.hpp"

namespace slotwise::messages {

/// The body of an invalidation.
push_body make_key_list(std::span<const std::string_view> keys);

/// Another client that is told in a tracker's place.
struct redirection {
  std::uint64_t client_id = 0;  ///< 0 for none.
  std::shared_ptr<inbox> target;
};

/// Safe to use from any thread. Tables hold on to it after it has `ended`.
class tracker {
public:
  tracker(std::shared_ptr<inbox> own, counters& counted) noexcept
      : own_(std::move(own)), counted_(counted) {}

  void redirect(redirection to);
  bool redirection_broken() const noexcept { return broken_; }

  /// `keys` is null for all of them.
  void invalidate(const push_body& keys);

  void end() noexcept { ended_ = true; }
  bool ended() const noexcept { return ended_; }

  inbox& own() const noexcept { return *own_; }

  std::atomic<bool> skips_own_writes{false};

private:
  const std::shared_ptr<inbox> own_;
  counters& counted_;
  std::mutex mutex_;
  redirection redirection_;
  std::atomic<bool> broken_{false};
  std::atomic<bool> ended_{false};
};

}  // namespace slotwise::messages
