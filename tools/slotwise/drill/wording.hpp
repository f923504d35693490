// The phrases that the terminal and the page have in common. They are not escaped for either.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drill/report.hpp"

namespace slotwise::program::drill {

/// Rounded down, so that 100% means every call.
std::string percent_text(std::optional<double> percent, int decimals);
std::string latency_text(std::optional<duration> latency);
std::string_view name_of(shard_group shards);

std::string load_text(const load_shape& load);

/// With the planned length, unless another is given.
std::string step_text(const report& found, std::size_t step, std::optional<duration> length = {});

/// How a contender did: `healthy shards answered 9 of 10 calls within 250 ms; the objective is
/// 99%.`
std::string objective_text(const report& found, const contender_report& contender,
                           std::size_t goal);

/// The totals during the fault: a row of headings, and one for each contender.
std::vector<std::vector<std::string>> totals_table(const report& found);

/// Sentences on what the steps did, on zones, on the first failure, on what was not checked,
/// and on failovers.
std::vector<std::string> findings(const report& found);

/// For each failover that is the drill's: that it was undone, or how to undo it.
std::vector<std::string> fail_back_notes(const report& found);

struct verdict {
  std::string_view word;  ///< PASS, FAIL, DONE, ERROR or INTERRUPTED.
  std::string reason;
};

verdict verdict_of(const report& found);

/// `text` as the content of an element or a quoted attribute, with control characters spelt out.
std::string markup_text(std::string_view text);

}  // namespace slotwise::program::drill
