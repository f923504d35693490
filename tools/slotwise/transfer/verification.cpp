// A difference is reported only if a second look finds one too: the key may just have expired, or
// a scan may have given an element twice.
#include "transfer/verification.hpp"

#include <utility>

#include "transfer/digest.hpp"
#include "transfer/reader.hpp"

namespace slotwise::program::transfer {
namespace {

outcome compare_one(record& value, const result<digest>& theirs, const database& target,
                    std::chrono::nanoseconds ttl_tolerance) {
  try {
    const digest ours = digest_of(value);
    if (!value.exists() || target.is_past(value.expires_at_ms)) return {fate::gone};
    std::string how = difference(ours, *theirs, ttl_tolerance);
    return how.empty() ? outcome{fate::same} : outcome{fate::different, std::move(how), 1};
  } catch (const bad_result_access& failed) {
    return failure_outcome(failed.error());
  }
}

std::vector<outcome> compare_all(std::vector<record>& group, database& target,
                                 std::chrono::nanoseconds ttl_tolerance) {
  const std::vector<result<digest>> theirs = read_digests(target, keys_of(group));
  std::vector<outcome> outcomes;
  outcomes.reserve(group.size());
  for (std::size_t i = 0; i < group.size(); ++i) {
    outcomes.push_back(compare_one(group[i], theirs[i], target, ttl_tolerance));
  }
  return outcomes;
}

/// A key counts as repaired only once it has been read back.
void mend_differences(std::vector<record>& group, std::vector<outcome>& outcomes, writer& mender,
                      database& target, std::chrono::nanoseconds ttl_tolerance) {
  std::vector<std::size_t> places;
  std::vector<record> wrong;
  for (std::size_t i = 0; i < group.size(); ++i) {
    if (outcomes[i].what != fate::different) continue;
    places.push_back(i);
    wrong.push_back(std::move(group[i]));
  }
  std::vector<outcome> written = mender.write(wrong);
  std::vector<outcome> checked = compare_all(wrong, target, ttl_tolerance);
  for (std::size_t i = 0; i < places.size(); ++i) {
    outcome& end = outcomes[places[i]];
    if (written[i].what != fate::copied) {
      end = std::move(written[i]);
    } else if (checked[i].what == fate::same) {
      end = {fate::repaired, end.reason};
    } else {
      end = std::move(checked[i]);
    }
    group[places[i]] = std::move(wrong[i]);
  }
}

}  // namespace

std::vector<outcome> compare_keys(std::vector<record>& group, database& target,
                                  std::chrono::nanoseconds ttl_tolerance, writer* mender) {
  std::vector<outcome> outcomes = compare_all(group, target, ttl_tolerance);
  if (mender != nullptr) mend_differences(group, outcomes, *mender, target, ttl_tolerance);
  return outcomes;
}

std::vector<outcome> find_extra_keys(const word_vector& keys, database& source, database& target,
                                     bool deletes) {
  std::vector<outcome> outcomes(keys.size());
  const std::vector<answer> at_source = source.run_for_each("EXISTS", keys);
  std::vector<std::size_t> places;
  word_vector suspects;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (!at_source[i]) {
      outcomes[i] = failure_outcome(at_source[i].error());
    } else if (at_source[i]->number() == 0) {
      places.push_back(i);
      suspects.push_back(keys[i]);
    }
  }
  const std::vector<answer> found = target.run_for_each(deletes ? "UNLINK" : "EXISTS", suspects);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (!found[i]) {
      outcomes[places[i]] = failure_outcome(found[i].error());
    } else if (found[i]->number() != 0) {
      outcomes[places[i]] = deletes ? outcome{fate::repaired, "only the target had it"}
                                    : outcome{fate::different, "only the target has it", 1};
    }
  }
  return outcomes;
}

}  // namespace slotwise::program::transfer
