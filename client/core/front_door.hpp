// What happens to a job on its caller's thread, if the client has a tracer or a near cache.
#pragma once

#include <slotwise/detail/job.hpp>

#include "core/environment.hpp"

namespace slotwise::core {

inline bool needs_front_door(const options& settings) noexcept {
  return settings.cache_bytes > 0 || settings.tracer != nullptr;
}

/// Starts the job's span, answers what the cache can, and keeps the keys that it writes out of the
/// cache until it ends. For any thread; uses only now() and cache() of `outside`.
///
/// False if no call is left to submit. The job then waits for one more finish_one().
bool pass_front_door(detail::job& job, const options& settings, environment& outside);

}  // namespace slotwise::core
