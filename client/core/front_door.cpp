// A job that is answered from the cache and is not traced allocates nothing here.
#include "core/front_door.hpp"

#include <slotwise/detail/procedure.hpp>

#include "core/near_cache.hpp"
#include "core/watched_job.hpp"

namespace slotwise::core {
namespace {

class admission {
public:
  admission(detail::job& job, environment& outside) : job_(job), outside_(outside) {}

  watched_job& watch() {
    if (watch_ == nullptr) job_.watch = watch_ = new watched_job(outside_.cache());
    return *watch_;
  }

  // In order, so that a read does not hit what a write before it is about to change.
  void consult(near_cache& cache) {
    detail::call_list unanswered;
    while (detail::call* call = job_.calls.pop_front()) {
      if (const auto* rare = call->command->rare(); rare != nullptr && rare->procedure) {
        follow_steps(static_cast<detail::procedure&>(*call));
      } else if (call->overrides.cache_ms > 0 && answer(*call, cache)) {
        continue;
      } else {
        note_if_writing(*call);
      }
      unanswered.push_back(*call);
    }
    job_.calls.splice(unanswered);
  }

private:
  // Its steps are seen as they start, but the writes before a WAIT are known already.
  void follow_steps(detail::procedure& whole) {
    whole.follow(&watch());
    for (const detail::call& step : whole.round().calls) note_if_writing(step);
  }

  void note_if_writing(const detail::call& call) {
    if (watched_job::may_write(*call.command)) watch().begin_write(*call.command);
  }

  bool answer(detail::call& read, near_cache& cache) {
    // Only the primary's copy is sure to show the client's own writes.
    const auto asked_policy = read.overrides.read;
    read.overrides.read = asked_policy.value_or(read_policy::primary);
    if (const cache_ref entry = cache.find(read, now_, outside_, true)) {
      if (watch_ != nullptr) watch_->count_hit();
      read.on_reply(entry->reply(), entry->terms.source->node);
      return true;
    }
    if (near_cache::can_keep(*read.command)) {
      cache.count_miss();
      return false;
    }
    read.overrides.read = asked_policy;
    read.overrides.cache_ms = 0;
    if (read.command->overrides.cache_ms == 0) return false;  // It was its batch that asked.
    read.on_error({errc::invalid_command,
                   "cached() is for reads of one key whose reply changes only when that key does: "
                   "for several keys, use cmd::get_each(keys).cached()"});
    return true;
  }

  detail::job& job_;
  environment& outside_;
  watched_job* watch_ = nullptr;
  time_point now_ = never;
};

}  // namespace

bool pass_front_door(detail::job& job, const options& settings, environment& outside) {
  admission next(job, outside);
  job.hold();
  if (settings.tracer) {
    if (auto span = watched_job::start_span(job.calls, settings)) {
      next.watch().follow(job.calls, std::move(span));
    }
  }
  if (near_cache* const cache = outside.cache()) next.consult(*cache);
  if (job.calls.empty()) return false;
  job.finish_one();
  return true;
}

}  // namespace slotwise::core
