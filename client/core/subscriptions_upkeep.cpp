// Keeping each wanted topic subscribed at the right node, and passing on what is heard there.
#include <algorithm>
#include <utility>

#include "core/subscriptions.hpp"

namespace slotwise::core {

void subscriptions::stir(feed& which) {
  if (!std::exchange(which.stirred, true)) stirred_.push_back(&which);
  context_.advance_alarm(*this, context_.now());
}

// The only place, but for the end of all, that destroys a feed.
void subscriptions::settle(feed& which) {
  which.stirred = false;
  if (which.listeners.empty() && which.applicants.empty()) {
    if (which.heard_at != nullptr) which.heard_at->unsubscribe(which.name);
    let_go(which);
    feeds_.erase(feeds_.find(which.name));
  } else if (which.heard_at == nullptr && !which.calling) {
    call_for(which);
  }
}

void subscriptions::let_go(feed& which) {
  if (std::exchange(which.calling, false)) dispatcher_.withdraw(which);
  if (node* const at = std::exchange(which.heard_at, nullptr)) at->remove_topic();
  set_interrupted(which, false);
}

void subscriptions::call_for(feed& which) {
  which.progress = {};
  which.prepare(which.request);
  const bool parked = !which.applicants.empty() && which.applicants.front()->parked;
  which.parked_thread = parked ? which.applicants.front()->done : nullptr;
  if (which.name.kind() != topic_kind::sharded) dispatcher::aim(which, home());
  which.calling = true;
  dispatcher_.start(which);
}

// Any node of a cluster hears every channel. One is enough for a client, and drawing it at random
// spreads a fleet. Without a cluster, the call goes where PUBLISH does.
node* subscriptions::home() {
  if (!table_.snapshot()->clustered()) return nullptr;
  const auto fit = [](const node* each) {
    return each->healthy() && each->role() == node_role::primary;
  };
  std::vector<node*> candidates;
  for (node* each : table_.members()) {
    if (fit(each) && each->info().endpoint == home_) return each;
    if (fit(each)) candidates.push_back(each);
  }
  if (candidates.empty()) return nullptr;
  node* const drawn = candidates[context_.random_below(candidates.size())];
  home_ = drawn->info().endpoint;
  return drawn;
}

void subscriptions::feed::on_reply(resp::view /*value*/, const std::string& node) noexcept {
  calling = false;
  if (core::node* const at = std::exchange(owner.confirming_, nullptr)) {
    return owner.on_confirmed(*this, *at);
  }
  owner.on_failed(*this, error(errc::unexpected_reply, "the reply confirms no subscription", node,
                               delivery::executed));
}

void subscriptions::feed::on_error(error failure) noexcept {
  calling = false;
  owner.on_failed(*this, failure);
}

void subscriptions::on_confirmed(feed& which, node& at) {
  which.heard_at = &at;
  at.add_topic();
  which.failures = 0;
  set_interrupted(which, false);
  for (const queue& each : which.listeners) {
    context_.counters.interruptions.add();
    deliver(each, {.kind = message_kind::interrupted, .topic = which.name});
  }
  for (const auto& each : std::exchange(which.applicants, {})) {
    if (std::ranges::count(which.listeners, each->whose) == 0) {
      which.listeners.push_back(each->whose);
    }
    conclude(*each, std::nullopt);
  }
}

// Those who ask are told, and may ask again. Those who were listening have nobody to ask for them.
void subscriptions::on_failed(feed& which, const error& failure) {
  for (const auto& each : std::exchange(which.applicants, {})) conclude(*each, failure);
  if (which.listeners.empty()) return stir(which);
  if (which.failures == 0) {
    // Not the server's own words, which may quote the channel.
    context_.log(log_level::warning, failure.node(),
                 "cannot subscribe again yet: " + std::string(to_string(failure.kind())));
  }
  const options& settings = context_.settings;
  const duration pause = backoff(settings.reconnect_min_delay, settings.reconnect_max_delay,
                                 which.failures++, context_.random());
  retry_at_ = std::min(retry_at_, context_.now() + pause);
  context_.advance_alarm(*this, retry_at_);
}

void subscriptions::on_push(node& from, const push& heard, bool awaited) {
  if (awaited) {
    confirming_ = &from;
    return;
  }
  const topic name(heard.kind, heard.name);
  const auto found = feeds_.find(name);
  feed* const which = found != feeds_.end() ? &found->second : nullptr;
  const bool heard_here = which != nullptr && which->heard_at == &from;

  if (heard.what == push::event::subscribed) {  // Its call has given up.
    const bool asked_again = which != nullptr && which->progress.node == &from;
    if (!heard_here && !asked_again) from.unsubscribe(name);
  } else if (heard_here && heard.what == push::event::unsubscribed) {  // Its slot has left.
    refresh_.request();
    lose(*which);
  } else if (heard_here) {
    context_.counters.messages.add();
    for (const queue& each : which->listeners) {
      deliver(each, {.topic = name,
                     .channel = std::string(heard.channel),
                     .payload = std::string(heard.payload)});
    }
  }
}

void subscriptions::deliver(const queue& to, message next) {
  const std::uint64_t dropped = to->push(std::move(next));
  context_.counters.messages_dropped.add(dropped);
  if (dropped > 0 && to->ending()) attend(to);
}

void subscriptions::on_deafened(node& which) {
  context_.log(log_level::info, which.name(), "the connection for subscriptions is lost");
  refresh_.request();
  for (auto& [name, each] : feeds_) {
    if (each.heard_at == &which) lose(each);
  }
}

void subscriptions::on_refreshed() {
  for (auto& [name, each] : feeds_) {
    if (each.heard_at == nullptr) {
      stir(each);
    } else if (!belongs(each)) {
      each.heard_at->unsubscribe(name);
      lose(each);
    }
  }
}

// A replica would do for a sharded channel, but gives no sign when it is cut off from its primary.
bool subscriptions::belongs(const feed& which) const {
  if (which.name.kind() == topic_kind::sharded) {
    const copy_list copies = table_.copies(which.slot);
    return copies.empty() || copies.front() == which.heard_at;
  }
  return which.heard_at->state() != node_state::open &&
         std::ranges::count(table_.members(), which.heard_at) > 0;
}

void subscriptions::lose(feed& which) {
  let_go(which);
  set_interrupted(which, true);
  stir(which);
}

void subscriptions::set_interrupted(feed& which, bool now) {
  if (std::exchange(which.interrupted, now) == now) return;
  counter& gauge = context_.counters.interrupted_topics;
  now ? gauge.add() : gauge.subtract();
}

}  // namespace slotwise::core
