// Granting subscribers' wishes: who listens to which topic, and who waits to.
#include "core/subscriptions.hpp"

#include <algorithm>
#include <utility>

namespace slotwise::core {

subscriptions::subscriptions(context& shared, routing_table& table, dispatcher& path,
                             refresh_schedule& refresh)
    : context_(shared), table_(table), dispatcher_(path), refresh_(refresh) {}

subscriptions::~subscriptions() { context_.cancel_alarm(*this); }

void subscriptions::attend(queue whose) { note({.whose = std::move(whose)}); }

void subscriptions::subscribe(queue whose, std::vector<topic> topics, detail::milestone& done,
                              bool parked) {
  note({std::move(whose), std::move(topics), &done, true, parked});
}

void subscriptions::unsubscribe(queue whose, std::vector<topic> topics, detail::milestone& done) {
  note({std::move(whose), std::move(topics), &done});
}

void subscriptions::note(wish next) {
  wishes_.push_back(std::make_shared<wish>(std::move(next)));
  context_.advance_alarm(*this, context_.now());
}

void subscriptions::ring() {
  for (const auto& each : std::exchange(wishes_, {})) grant(each);
  if (retry_at_ <= context_.now()) {
    retry_at_ = never;
    for (auto& [name, each] : feeds_) {
      if (each.heard_at == nullptr) stir(each);
    }
  }
  for (feed* each : std::exchange(stirred_, {})) settle(*each);
  context_.counters.topics.set(feeds_.size());
  if (retry_at_ != never) context_.advance_alarm(*this, retry_at_);
}

void subscriptions::grant(const std::shared_ptr<wish>& next) {
  if (ended_) next->whose->end(*ended_);
  if (next->done == nullptr) return look_after(next->whose);
  next->unconfirmed = 1;
  if (const auto ending = next->whose->ending()) return conclude(*next, ending);

  for (const topic& name : std::exchange(next->topics, {})) {
    if (!next->joins) {
      if (const auto found = feeds_.find(name); found != feeds_.end()) {
        leave(found->second, next->whose, error(errc::cancelled, "it was unsubscribed meanwhile"));
      }
      continue;
    }
    feed& wanted = feeds_.try_emplace(name, *this, name).first->second;
    if (wanted.heard_at == nullptr) {
      ++next->unconfirmed;
      wanted.applicants.push_back(next);
      stir(wanted);
    } else if (std::ranges::count(wanted.listeners, next->whose) == 0) {
      wanted.listeners.push_back(next->whose);
    }
  }
  conclude(*next, std::nullopt);
}

void subscriptions::look_after(const queue& whose) {
  const auto known = std::ranges::find(queues_, whose);
  if (const auto ending = whose->ending(); !ending) {
    if (known == queues_.end()) queues_.push_back(whose);
  } else if (known != queues_.end()) {
    queues_.erase(known);
    for (auto& [name, each] : feeds_) leave(each, whose, *ending);
  }
  whose->serve();
}

void subscriptions::leave(feed& which, const queue& whose, const error& cause) {
  std::erase(which.listeners, whose);
  for (const auto& each : std::exchange(which.applicants, {})) {
    each->whose == whose ? conclude(*each, cause) : which.applicants.push_back(each);
  }
  if (which.listeners.empty() && which.applicants.empty()) stir(which);
}

// One of the topics that `waiting` is about has been dealt with.
void subscriptions::conclude(wish& waiting, const std::optional<error>& failure) {
  if (!waiting.failure) waiting.failure = failure;
  if (--waiting.unconfirmed > 0) return;
  std::exchange(waiting.done, nullptr)
      ->on_reached(waiting.failure ? result<void>(*waiting.failure) : result<void>());
}

void subscriptions::cancel(std::span<const std::uint64_t> sorted_tickets) {
  for (const queue& each : queues_) each->cancel(sorted_tickets);
  for (auto& [name, wanted] : feeds_) {
    if (wanted.applicants.empty()) continue;
    for (const auto& each : std::exchange(wanted.applicants, {})) {
      if (std::ranges::binary_search(sorted_tickets, each->done->ticket)) {
        conclude(*each, error(errc::cancelled, "the call was cancelled"));
        stir(wanted);
      } else {
        wanted.applicants.push_back(each);
      }
    }
  }
}

void subscriptions::end(const error& cause) {
  if (ended_) return;
  ended_ = cause;
  for (const queue& each : std::vector(queues_)) {
    each->end(cause);
    look_after(each);
  }
  drop_feeds();
}

void subscriptions::abandon() {
  auto unanswered = std::exchange(wishes_, {});
  for (auto& [name, each] : feeds_) {
    unanswered.insert(unanswered.end(), each.applicants.begin(), each.applicants.end());
  }
  drop_feeds();
  context_.cancel_alarm(*this);
  for (const auto& each : unanswered) {
    if (detail::milestone* done = std::exchange(each->done, nullptr)) done->on_abandon();
    each->whose->abandon();
  }
  for (const queue& each : std::exchange(queues_, {})) each->abandon();
}

// The connections are about to close, so nothing is said to the servers.
void subscriptions::drop_feeds() {
  for (auto& [name, each] : feeds_) let_go(each);
  stirred_.clear();
  feeds_.clear();
  retry_at_ = never;
  context_.counters.topics.set(0);
}

}  // namespace slotwise::core
