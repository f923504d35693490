// Showing a drill: as text while it runs, or as one JSON document at its end.
#pragma once

#include "drill/report.hpp"

namespace slotwise::program::drill {

void print_heading(const report& so_far);
void print_latest_second(const report& so_far);
void print_summary(const report& found);

void print_as_json(const report& found);

}  // namespace slotwise::program::drill
