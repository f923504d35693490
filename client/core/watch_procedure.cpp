// The WATCH loop. An attempt takes two round trips: WATCH with the reads, then MULTI to EXEC.
#include <slotwise/watch.hpp>

#include <algorithm>
#include <exception>
#include <string>

#include "core/dispatcher.hpp"
#include "core/lease.hpp"

namespace slotwise::detail {
namespace {

using namespace std::chrono_literals;

std::vector<std::string_view> keys_of_all(std::span<const request> requests) {
  std::vector<std::string_view> all;
  std::vector<std::string_view> some;
  for (const request& each : requests) {
    each.keys(some);
    all.insert(all.end(), some.begin(), some.end());
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

bool can_be_watched(const request& read) {
  const auto* rare = read.rare();
  return read.has_key() && read.is(proto::flag::readonly) &&
         (rare == nullptr || !(rare->node || rare->blocks_for));
}

// A step that is bound to the watching connection cannot follow a redirect or wait for a node, but
// a new attempt can.
bool calls_for_new_attempt(const error& failure) {
  return failure.kind() == errc::server_error && failure.delivery() == delivery::rejected &&
         core::classify(failure.cause());
}

// Whatever became of WATCH and the reads, the transaction was not sent.
error before_commit(const error& failure) {
  const bool refused = failure.delivery() == delivery::rejected;
  return {failure.kind(), failure.cause(), failure.node(),
          refused ? delivery::rejected : delivery::not_sent};
}

}  // namespace

procedure::verdict watch_procedure::advance() {
  if (stage_ == stage::unstarted) return begin_attempt();
  return stage_ == stage::committing ? after_committing() : after_reading();
}

procedure::verdict watch_procedure::begin_attempt() {
  if (!std::ranges::all_of(reads_, can_be_watched)) {
    return give_up({errc::invalid_command,
                    "cmd::watch takes reads that have a key, do not block and name no node"});
  }
  ++attempts_made_;
  stage_ = stage::watching;
  watch_.join(round(), on_lease(cmd::call<void>("WATCH", keys_of_all(reads_))));
  join_reads();
  lease_round(true);
  return at_once;
}

procedure::verdict watch_procedure::after_reading() {
  if (!watch_.outcome) return give_up(before_commit(watch_.outcome.error()));
  if (const error* failure = failed_read()) {
    return calls_for_new_attempt(*failure) ? try_again(*failure) : give_up(before_commit(*failure));
  }
  if (held().in_use().size() != 1) {
    return try_again({errc::unavailable, "the slot moved while it was being read"});
  }
  // A read may have overtaken a WATCH that had to be sent again.
  if (stage_ == stage::watching && watch_.progress.last_failure) {
    join_reads();
    return stay_on_watcher(stage::rereading);
  }
  return commit();
}

procedure::verdict watch_procedure::commit() {
  try {
    decide();
  } catch (const std::exception& thrown) {
    return give_up({errc::invalid_command,
                    std::string("the function given to then() threw: ") + thrown.what()});
  } catch (...) {
    return give_up({errc::invalid_command, "the function given to then() threw"});
  }
  if (round().calls.empty()) return finished;

  const request& transaction = *round().calls.front().command;
  if (transaction.rare() == nullptr || transaction.rare()->queued == 0 ||
      transaction.rare()->node) {
    return give_up(
        {errc::invalid_command,
         "the function given to then() must return a cmd::transaction, on no named node"});
  }
  const auto watched = keys_of_all(reads_);
  auto keys = keys_of_all({&transaction, 1});
  const bool only_watched = std::ranges::includes(watched, keys);
  keys.push_back(watched.front());
  if (const auto apart = path().why_apart(keys)) return give_up(*apart);
  // The importing node cannot tell whether a key that it lacks is new, or has yet to come.
  if (held().in_use().front().asking && !only_watched) {
    round().forget_calls();
    return try_again(
        {errc::unavailable,
         "the slot is being migrated, and the transaction has a key that is not watched"});
  }
  return stay_on_watcher(stage::committing);
}

procedure::verdict watch_procedure::stay_on_watcher(stage next) {
  const core::lease::holding watcher = lease_round(true).in_use().front();
  for (call& each : round().calls) {
    bind(each, *watcher.at);
    each.progress.asking = watcher.asking;
  }
  stage_ = next;
  return at_once;
}

procedure::verdict watch_procedure::after_committing() {
  const result<bool> committed = collect();
  if (!committed) {
    const error& failure = committed.error();
    return calls_for_new_attempt(failure) ? try_again(failure) : give_up(failure);
  }
  if (*committed) return finished;
  return try_again({errc::conflict, "a watched key was changed by another", watch_.answered_by,
                    delivery::rejected});
}

procedure::verdict watch_procedure::try_again(const error& cause) {
  release();
  stage_ = stage::unstarted;
  const auto delay = core::backoff(1ms, 100ms, attempts_made_ - 1, path().shared().random());
  if (attempts_made_ < attempts_ && has_time_for(delay)) {
    progress.last_failure = cause;
    return delay;
  }
  return give_up({cause.kind() == errc::conflict ? errc::conflict : errc::unavailable,
                  "gave up after attempt " + std::to_string(attempts_made_) + ": " +
                      std::string(cause.cause()),
                  cause.node(), cause.delivery()});
}

}  // namespace slotwise::detail
