// Showing a drill: as text while it runs, and as a document at its end.
#pragma once

#include <string>

#include "drill/report.hpp"

namespace slotwise::program::drill {

void print_heading(const report& so_far);
void print_latest_second(const report& so_far);
void print_step_event(const report& so_far, const step_event& event);
void print_findings(const report& found);

/// What is left to do about the failovers, and the verdict.
void print_conclusion(const report& found);

void print_as_json(const report& found);

/// A page that refers to no other file.
std::string html_page(const report& found);

/// SVG documents, with a row for each shard and a column for each contender.
std::string availability_chart(const report& found);
std::string latency_chart(const report& found);

}  // namespace slotwise::program::drill
