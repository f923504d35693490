// Bringing a cluster back to where it was, once the faults are undone.
#pragma once

#include "drill/drilled_cluster.hpp"
#include "drill/report.hpp"
#include "interruption.hpp"

namespace slotwise::program::drill {

/// Waits until the nodes that may have been taken for dead have their places again, and adds to
/// `found` the shards that have another primary now. A further signal ends the wait, here
/// and in fail_back.
void find_failovers(drilled_cluster& cluster, report& found, interruption& stop);

/// Gives the shards that the drill struck back to their old primaries.
void fail_back(drilled_cluster& cluster, report& found, interruption& stop);

/// Whether there is anything for fail_back to do, and a person at the terminal who wants it done.
bool operator_wants_fail_back(drilled_cluster& cluster, const report& found, interruption& stop);

}  // namespace slotwise::program::drill
