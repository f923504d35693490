// A message is encoded once for its channel, and once for each pattern that matches.
#include "server/messages/channel_board.hpp"

namespace slotwise::messages {

void channel_board::add(const topic& which, inbox& listener) {
  const std::scoped_lock lock(mutex_);
  audience& its = topics_[which.kind][std::string(which.name)];
  its.matches = which.matches;
  its.listeners.insert(&listener);
}

void channel_board::remove(const topic& which, inbox& listener) {
  const std::scoped_lock lock(mutex_);
  auto& named = topics_[which.kind];
  const auto found = named.find(which.name);
  if (found == named.end()) return;
  found->second.listeners.erase(&listener);
  if (found->second.listeners.empty()) named.erase(found);
}

// Calls `visit(listeners, pattern)`, where the pattern is null for the channel's own listeners.
template <class Visit>
void channel_board::for_each_audience(const publication& message, Visit visit) const {
  const std::scoped_lock lock(mutex_);
  const auto& named = topics_[message.sharded ? topic_kind::sharded : topic_kind::channel];
  if (const auto found = named.find(message.channel); found != named.end()) {
    visit(found->second.listeners, nullptr);
  }
  if (message.sharded) return;
  for (const auto& [pattern, its] : topics_[topic_kind::pattern]) {
    if (its.matches(pattern, message.channel)) visit(its.listeners, &pattern);
  }
}

std::size_t channel_board::deliver(const publication& message) {
  const std::string_view word = message.sharded ? "smessage" : "message";
  std::size_t count = 0;
  for_each_audience(message, [&](const std::set<inbox*>& listeners, const std::string* pattern) {
    const push_body body = pattern != nullptr
                               ? make_push({"pmessage", *pattern, message.channel, message.payload})
                               : make_push({word, message.channel, message.payload});
    for (inbox* listener : listeners) {
      if (listener->post({push_kind::message, body})) ++count;
    }
  });
  return count;
}

std::size_t channel_board::receivers(const publication& message) const {
  std::size_t count = 0;
  for_each_audience(message, [&](const std::set<inbox*>& listeners, const std::string*) {
    count += listeners.size();
  });
  return count;
}

std::size_t channel_board::listeners(const topic& which) const {
  const std::scoped_lock lock(mutex_);
  const auto found = topics_[which.kind].find(which.name);
  return found == topics_[which.kind].end() ? 0 : found->second.listeners.size();
}

std::size_t channel_board::size(topic_kind kind) const {
  const std::scoped_lock lock(mutex_);
  return topics_[kind].size();
}

std::vector<std::string> channel_board::names(topic_kind kind) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> all;
  all.reserve(topics_[kind].size());
  for (const auto& named : topics_[kind]) all.push_back(named.first);
  return all;
}

}  // namespace slotwise::messages
