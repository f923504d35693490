// Misses meet here, on the connection, so each keeps its own deadline, seat and retries.
#include "core/cache_tracker.hpp"

#include <algorithm>
#include <utility>

#include <slotwise/resp/writer.hpp>

namespace slotwise::core {

cache_tracker::cache_tracker(context& shared, near_cache& cache, const std::string& node)
    : context_(shared), cache_(cache), source_(std::make_shared<cache_source>(node)) {}

cache_tracker::plan cache_tracker::prepare(const detail::call& read, std::string& out) {
  const std::string_view command = read.command->wire();
  const bool from_primary = read.progress.policy == read_policy::primary;

  // A fill may have ended between the caller's miss and now.
  time_point now = context_.now();
  std::shared_ptr<const fill> answer;
  if (cache_ref kept = cache_.find(read, now, context_.outside, false)) {
    answer = std::make_shared<fill>(fill{.entry = std::move(kept)});
  } else if (const auto open = latest_fill_.find(command); open != latest_fill_.end()) {
    const cache_terms& terms = open->second->terms;
    const bool good = (terms.from_primary || !from_primary) && terms.source == source_ &&
                      now - terms.asked < std::chrono::milliseconds(read.overrides.cache_ms) &&
                      cache_.is_current(terms.stamp);
    if (good) answer = open->second;
  }
  if (answer) {
    joined_.push_back(std::move(answer));
    cache_.count_join();
    return plan::join;
  }

  const std::string_view key = read.command->only_key().value_or("");
  const auto stamp = cache_.stamp(key, read.slot);
  if (!stamp) return plan::plain;
  const auto& begun = fills_.emplace_back(std::make_shared<fill>());
  begun->command = command;
  begun->terms = {source_, *stamp, now, now + context_.settings.cache_max_age, from_primary};
  latest_fill_.erase(command);
  latest_fill_.emplace(begun->command, begun);
  resp::append_command(out, {"CLIENT", "CACHING", "YES"});
  resp::append_command(out, {"PTTL", key});
  return plan::fill;
}

void cache_tracker::on_preface(resp::view reply) {
  cache_terms& terms = fills_.front()->terms;
  if (reply.is_error()) {  // The key is not tracked.
    terms.expires = terms.asked;
  } else if (reply.kind() == resp::type::integer && reply.integer() >= 0) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(terms.expires - terms.asked);
    if (reply.integer() < left.count()) {
      terms.expires = terms.asked + std::chrono::milliseconds(reply.integer());
    }
  }
}

void cache_tracker::on_value(resp::view reply) {
  const std::shared_ptr<fill> ended = std::move(fills_.front());
  fills_.pop_front();
  const auto open = latest_fill_.find(ended->command);
  if (open != latest_fill_.end() && open->second == ended) latest_fill_.erase(open);
  ended->entry = cache_entry::make(ended->command, reply, ended->terms);
  if (reply.is_error() || ended->terms.expires <= context_.now()) return;
  context_.tracked_until = std::max(context_.tracked_until, ended->terms.expires);
  cache_.store(ended->entry);
}

cache_ref cache_tracker::next_joined() {
  cache_ref answer = joined_.front()->entry;
  joined_.pop_front();
  return answer;
}

void cache_tracker::on_push(resp::view push) {
  if (push.size() != 2 || push[0].text() != "invalidate") return;
  for (const resp::view key : push[1]) cache_.invalidate(key.text());
  if (!push[1].is_null()) return;
  // The server has flushed its data, or is about to load another copy.
  source_->tracked = false;
  source_ = std::make_shared<cache_source>(source_->node);
}

}  // namespace slotwise::core
