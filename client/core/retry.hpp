// Whether, and when, to try a call again. Pure functions.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/environment.hpp"

namespace slotwise::core {

/// Why an attempt gave no result. All but `lost` prove that the command did not run.
enum class setback : std::uint8_t {
  moved,
  ask,
  try_again,     ///< Its keys are split by a slot migration.
  node_busy,     ///< This node cannot serve, though another copy may: LOADING, BUSY, MASTERDOWN.
  cluster_down,  ///< The slot, or the whole cluster, is not served.
  read_only,     ///< The node is no longer a primary.
  logged_out,    ///< The connection's credentials have lapsed.
  no_script,     ///< The node does not know the hash.
  lost,          ///< The connection ended before the reply.
};

/// The setback that a server's error stands for, or nothing if the error is the call's answer.
/// A script may write and then return any error, so `of_script` believes only a server's own words.
std::optional<setback> classify(std::string_view error_text, bool of_script = false) noexcept;

struct retry_facts {
  setback cause{};
  bool repeatable = false;  ///< A read, or marked idempotent.
  bool pinned = false;
  bool other_copy = false;  ///< A healthy copy that the policy allows could take it.
  unsigned redirects = 0;   ///< Followed before this one.
  unsigned retries = 0;     ///< Made before this one.
  duration remaining{};     ///< Until the deadline.
  double chance = 0;        ///< Uniform in [0, 1), for jitter.
};

struct retry_plan {
  duration delay{};
  bool needs_budget = false;
};

/// Nothing means that the call ends here.
std::optional<retry_plan> plan_retry(const retry_facts& facts) noexcept;

/// `first`, doubled `doublings` times but at most `limit`, less a random part of up to 40%.
duration backoff(duration first, duration limit, unsigned doublings, double chance) noexcept;

}  // namespace slotwise::core
