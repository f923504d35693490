// Writes on leased connections, and then a WAIT on each connection that took one.
#include <slotwise/wait.hpp>

#include <algorithm>
#include <string>

#include "core/dispatcher.hpp"
#include "core/lease.hpp"

namespace slotwise::detail {

using namespace std::chrono_literals;

wait_procedure::wait_procedure(job& owner, const call_options& chosen, const wait_terms& terms)
    : procedure(owner, row<"WAIT">(), chosen), terms_(terms) {
  constexpr std::chrono::milliseconds for_ever = 24h * 365;
  terms_.limit = terms.limit == 0ms ? for_ever : std::min(terms.limit, for_ever);
}

wait_procedure::~wait_procedure() = default;

void wait_procedure::fail_all(const error& failure) {
  if (stage_ == stage::waiting) {
    confirmation() = error(failure.kind(), failure.cause(), failure.node(), delivery::executed);
  } else {
    keep_outcome(&failure);
    confirmation() = failure;
  }
}

procedure::verdict wait_procedure::advance() {
  if (stage_ == stage::unstarted) {
    stage_ = stage::writing;
    lease_round(false);
    return at_once;
  }
  if (stage_ == stage::writing) return ask_each_primary();
  for (const step<reply>& each : waits_) {
    if (const auto judged = judge(each); !judged) return give_up(judged.error());
  }
  return finished;
}

procedure::verdict wait_procedure::ask_each_primary() {
  stage_ = stage::waiting;
  if (const error* failure = keep_outcome(nullptr)) {
    report(*failure);
    confirmation() = *failure;
    return finished;
  }
  const auto writers = held().in_use();
  waits_ = std::vector<step<reply>>(writers.size());
  const auto limit = terms_.limit.count();
  const auto wait = on_lease(
      terms_.on_disk ? cmd::call("WAITAOF", *terms_.on_disk ? 1 : 0, terms_.replicas, limit)
                     : cmd::call("WAIT", terms_.replicas, limit));
  for (std::size_t i = 0; i < writers.size(); ++i) {
    bind(waits_[i].join(round(), wait), *writers[i].at);
  }
  lease_round(false);
  progress.deadline = std::max(progress.deadline, path().shared().now()) + terms_.limit;
  return at_once;
}

// WAIT gives the number of replicas, and WAITAOF the primary's 0 or 1 before it.
result<void> wait_procedure::judge(const step<reply>& answer) const {
  if (!answer.outcome) return answer.outcome.error();
  const std::vector<reply>& counts = answer.outcome->elements();
  const std::int64_t replicas = (counts.empty() ? *answer.outcome : counts.back()).integer();
  const std::string in_time = " within " + format_duration(terms_.limit);
  if (terms_.on_disk.value_or(false) && (counts.empty() || counts.front().integer() == 0)) {
    return error(errc::timeout, "the primary did not sync the writes" + in_time,
                 answer.answered_by);
  }
  if (replicas >= terms_.replicas) return {};
  return error(errc::timeout,
               "only " + std::to_string(replicas) + " of " + std::to_string(terms_.replicas) +
                   " replicas confirmed the writes" + in_time,
               answer.answered_by);
}

}  // namespace slotwise::detail
