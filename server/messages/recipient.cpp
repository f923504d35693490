// A client keeps the names of its own topics, so that it can leave them without a search.
#include "server/messages/recipient.hpp"

#include <utility>
#include <vector>

#include "server/cluster/membership.hpp"
#include "server/messages/hub.hpp"
#include "server/messages/limits.hpp"

namespace slotwise::messages {
namespace {

// It is in the client's set, and on the board with a set of its own.
std::size_t bytes_of_topic(std::string_view name) noexcept {
  return 2 * name.size() + 4 * limits::item_bytes;
}

}  // namespace

recipient::recipient(hub& node, std::function<void()> wake)
    : hub_(node), inbox_(std::make_shared<inbox>(std::move(wake))) {}

void recipient::subscribe(const topic& which) {
  if (!topics_[which.kind].emplace(which.name).second) return;
  if (!subscribed()) ++hub_.counted.subscribers;
  topic_bytes_ += bytes_of_topic(which.name);
  hub_.channels.add(which, *inbox_);
}

void recipient::unsubscribe(const topic& which) {
  const auto found = topics_[which.kind].find(which.name);
  if (found == topics_[which.kind].end()) return;
  hub_.channels.remove(which, *inbox_);
  topic_bytes_ -= bytes_of_topic(which.name);
  if (!subscribed()) --hub_.counted.subscribers;
  topics_[which.kind].erase(found);  // Last, since `which` may refer to it.
}

std::size_t recipient::count_beside(topic_kind kind) const noexcept {
  if (kind == topic_kind::sharded) return topics_[kind].size();
  return topics_[topic_kind::channel].size() + topics_[topic_kind::pattern].size();
}

void recipient::leave_lost_slots(const server::membership& cluster) {
  const name_set& channels = topics_[topic_kind::sharded];
  for (auto next = channels.begin(); next != channels.end();) {
    const std::string& name = *next++;
    if (cluster.holds(slot_of(name))) continue;
    push_body farewell = make_push({"sunsubscribe", name}, channels.size() - 1);
    unsubscribe({topic_kind::sharded, name});
    inbox_->post({push_kind::message, std::move(farewell)});
  }
}

void recipient::track(tracking_options options) {
  if (!tracker_) tracker_ = std::make_shared<tracker>(inbox_, hub_.counted);
  options.prefixes.merge(options_.prefixes);
  options_ = std::move(options);
  tracker_->redirect(options_.redirect);
  tracker_->skips_own_writes = options_.no_loop;
  hub_.trackers.add(tracker_, options_.prefixes);
}

void recipient::stop_tracking() {
  if (!tracker_) return;
  tracker_->end();
  hub_.trackers.remove(tracker_, options_.prefixes);
  tracker_.reset();
  options_ = {};
  caching_said = false;
}

bool recipient::tracks_next_read() const noexcept {
  using enum tracking_mode;
  return options_.mode == every_read || options_.mode == (caching_said ? opt_in : opt_out);
}

void recipient::reset() {
  for (const topic_kind kind : topic_kinds) {
    while (!topics_[kind].empty()) unsubscribe({kind, *topics_[kind].begin()});
  }
  stop_tracking();
}

void recipient::close() {
  reset();
  inbox_->close();
}

bool recipient::deliver(std::string& out, bool resp3, std::size_t room_bytes) {
  std::vector<push> taken;
  inbox_->take(room_bytes, taken);
  for (const push& item : taken) encode(item, out, resp3);
  return !taken.empty() && inbox_->bytes() > 0;
}

// RESP2 has no pushes. Only a subscriber expects anything unasked, and only messages.
void recipient::encode(const push& item, std::string& out, bool resp3) const {
  if (item.kind == push_kind::message || (item.kind == push_kind::notice && resp3)) {
    out.append(resp3 ? ">" : "*").append(*item.body);
  } else if (resp3) {
    out.append(">2\r\n$10\r\ninvalidate\r\n");
    out.append(item.body ? std::string_view(*item.body) : "_\r\n");
  } else if (item.kind == push_kind::redirected && subscribed()) {
    out.append("*3\r\n$7\r\nmessage\r\n$20\r\n__redis__:invalidate\r\n");
    out.append(item.body ? std::string_view(*item.body) : "$-1\r\n");
  }
}

}  // namespace slotwise::messages
