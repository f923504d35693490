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
  std::shared_ptr<const cache_entry> answer = cache_.find(read, context_.now(), false);
  if (const auto open = latest_fill_.find(command); !answer && open != latest_fill_.end()) {
    const cache_entry& fill = *open->second;
    const bool good =
        (fill.from_primary || !from_primary) && fill.source == source_ &&
        context_.now() - fill.asked < std::chrono::milliseconds(read.overrides.cache_ms) &&
        cache_.is_current(fill.stamp);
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
  const auto& fill = fills_.emplace_back(std::make_shared<cache_entry>(command));
  fill->source = source_;
  fill->stamp = *stamp;
  fill->asked = context_.now();
  fill->expires = fill->asked + context_.settings.cache_max_age;
  fill->from_primary = from_primary;
  latest_fill_.erase(command);
  latest_fill_.emplace(fill->command(), fill);
  resp::append_command(out, {"CLIENT", "CACHING", "YES"});
  resp::append_command(out, {"PTTL", key});
  return plan::fill;
}

void cache_tracker::on_preface(resp::view reply) {
  cache_entry& fill = *fills_.front();
  if (reply.is_error()) {  // The key is not tracked.
    fill.expires = fill.asked;
  } else if (reply.kind() == resp::type::integer && reply.integer() >= 0) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(fill.expires - fill.asked);
    if (reply.integer() < left.count()) {
      fill.expires = fill.asked + std::chrono::milliseconds(reply.integer());
    }
  }
}

void cache_tracker::on_value(resp::view reply) {
  std::shared_ptr<cache_entry> fill = std::move(fills_.front());
  fills_.pop_front();
  const auto open = latest_fill_.find(fill->command());
  if (open != latest_fill_.end() && open->second == fill) latest_fill_.erase(open);
  fill->set_reply(reply);
  if (reply.is_error() || fill->expires <= context_.now()) return;
  context_.tracked_until = std::max(context_.tracked_until, fill->expires);
  cache_.store(std::move(fill));
}

std::shared_ptr<const cache_entry> cache_tracker::next_joined() {
  auto answer = std::move(joined_.front());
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
