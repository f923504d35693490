// Working through an origin's keys on several threads, at a limited rate, with retries.
#pragma once

#include <functional>
#include <vector>

#include "transfer/database.hpp"
#include "transfer/origin.hpp"
#include "transfer/outcome.hpp"
#include "transfer/report.hpp"
#include "transfer/settings.hpp"

namespace slotwise::program::transfer {

class checkpoint;

/// Gives an outcome for each record. It is called by many threads, and may throw to end the job.
using action = std::function<std::vector<outcome>(std::vector<record>&)>;

struct pass {
  origin& from;
  action act;
  std::vector<database*> servers;  ///< Waited for when a key fails for their lack.
  checkpoint* resumable = nullptr;
};

/// Returns once each key has an outcome in `results`. Throws if the user interrupts it, or if a
/// shard stays away for the job's timeout.
void run_pass(const pass& work, const job_settings& job, report& results);

}  // namespace slotwise::program::transfer
