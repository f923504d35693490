// What to know before keys are copied: what the source uses and the target lacks, and what will be
// left behind.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "transfer/database.hpp"

namespace slotwise::program::transfer {

struct finding {
  std::string check;  ///< One word; docs/moving.md lists them.
  std::string name;   ///< Of the command, type or the like.
  std::string problem;
};

using findings = std::vector<finding>;

/// How many keys of each type there are.
using type_census = std::map<std::string, std::uint64_t>;

/// Throws a `usage_error` if writing to `target` would write to `source`.
void require_distinct(database& source, database& target);

/// Throws if the target can take no writes.
void require_primaries(const database& target);

/// Looks at about the first `limit` keys.
type_census count_types(database& source, std::uint64_t limit);

/// Other databases and functions, which neither an import nor a backup takes.
void find_left_behind(database& source, findings& out);

void find_missing_commands(database& source, database& target, findings& out);

/// `engine` is the source's. With `is_sample`, the census is of some keys only.
void find_missing_types(const type_census& types, bool is_sample, const std::string& engine,
                        const database& target, findings& out);

void find_missing_field_expiry(std::uint64_t hashes, const database& target, findings& out);
std::uint64_t hashes_with_field_expiry(const database& source);

void find_clock_skew(const database& source, const database& target, findings& out);
void find_eviction(const database& target, findings& out);

void print_findings(const findings& all, bool as_json);

/// The last line of a dry run with `--json`.
void print_json_verdict(bool passed);

}  // namespace slotwise::program::transfer
