// The figures of docs/simulation.md, measured and printed.
#pragma once

#include <cstddef>
#include <iosfwd>

namespace slotwise::sim {

/// Memory and CPU time of one client at 2,000 nodes.
void report_scale(std::ostream& out);

void report_fleet(std::size_t clients, std::ostream& out);

}  // namespace slotwise::sim
