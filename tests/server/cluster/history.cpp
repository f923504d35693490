// The writers, and the questions that are asked of their records.
#include "history.hpp"

#include "support/raw_client.hpp"

#include <atomic>
#include <deque>

namespace slotwise::test {
namespace {

constexpr auto write_interval = 5ms;

std::string new_key(const std::string& tag) {
  static std::atomic<std::uint64_t> made = 0;
  return tag + std::to_string(++made);
}

class pipelined_writer {
public:
  pipelined_writer(history& into, address node, std::string tag, bool confirmed)
      : into_(into), node_(std::move(node)), tag_(std::move(tag)), confirmed_(confirmed) {}

  void step() try {
    if (!link_) link_.emplace(node_);
    if (unanswered_.size() < max_unanswered) {
      unanswered_.push_back({.key = new_key(tag_), .submitted = now()});
      link_->send({"SET", unanswered_.back().key, ""});
      if (confirmed_) link_->send({"WAIT", "1", "1000"});
    }
    while (const auto reply = link_->try_read(write_interval)) take(*reply);
  } catch (const std::runtime_error&) {
    link_.reset();
    unanswered_.clear();
    awaits_wait_ = false;
    std::this_thread::sleep_for(write_interval);
  }

private:
  static constexpr std::size_t max_unanswered = 5000;

  void take(const std::string& reply) {
    recorded_write& write = unanswered_.front();
    const bool good = awaits_wait_ ? parse_reply(reply).integer > 0 : reply == "+OK\r\n";
    if (!good) write.error = reply;
    awaits_wait_ = confirmed_ && !awaits_wait_;
    if (awaits_wait_) return;
    write.ended = now();
    into_.add(std::move(write));
    unanswered_.pop_front();
  }

  history& into_;
  address node_;
  std::string tag_;
  bool confirmed_;
  std::optional<raw_client> link_;
  std::deque<recorded_write> unanswered_;
  bool awaits_wait_ = false;
};

}  // namespace

void history::add(recorded_write write) {
  const std::scoped_lock lock(mutex_);
  writes_.push_back(std::move(write));
}

std::vector<recorded_write> history::acknowledged() const {
  const std::scoped_lock lock(mutex_);
  std::vector<recorded_write> found = writes_;
  std::erase_if(found, [](const recorded_write& each) { return !each.error.empty(); });
  return found;
}

std::set<std::string> history::errors() const {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> found;
  for (const recorded_write& each : writes_) found.insert(each.error);
  found.erase("");
  return found;
}

time_point history::first_reply(time_point since, bool must_succeed) const {
  std::optional<time_point> ended;
  const auto found = [&] {
    const std::scoped_lock lock(mutex_);
    const auto first = std::ranges::find_if(writes_, [&](const recorded_write& each) {
      return each.submitted >= since && (each.error.empty() || !must_succeed);
    });
    if (first != writes_.end()) ended = first->ended;
    return ended.has_value();
  };
  if (eventually(found, 1min)) return *ended;
  throw std::runtime_error("no write for a minute: " + ::testing::PrintToString(errors()));
}

std::chrono::nanoseconds history::writable_after(time_point since) const {
  return first_reply(since, true) - since;
}

void history::wait_for_reply_after(time_point since) const { first_reply(since, false); }

std::size_t count_late_writes(const history& deposed, const history& successor) {
  const time_point first = successor.acknowledged().at(0).ended;
  return std::ranges::count_if(deposed.acknowledged(),
                               [&](const recorded_write& each) { return each.submitted > first; });
}

std::size_t count_lost(client& db, const history& writes) {
  batch<std::optional<std::string>> reads;
  for (const recorded_write& each : writes.acknowledged()) reads.add(cmd::get(each.key));
  return std::ranges::count_if(db.exec(reads), [](const auto& read) { return !read.value(); });
}

shard_load::shard_load(const options& settings, const std::vector<std::string>& tags)
    : db_(client::connect(settings).value()),
      shards_(tags.size()),
      threads_(tags.size(), [this, tags](std::size_t shard) {
        recorded_write write{.key = new_key(tags[shard]), .submitted = now()};
        const auto stored = db_.set(write.key, "");
        write.ended = now();
        if (!stored) write.error = stored.error().message();
        shards_[shard].add(std::move(write));
        std::this_thread::sleep_for(write_interval);
      }) {
  writable_after(now());
}

std::chrono::nanoseconds shard_load::writable_after(time_point since) const {
  std::chrono::nanoseconds longest{0};
  for (const history& each : shards_) longest = std::max(longest, each.writable_after(since));
  return longest;
}

std::size_t shard_load::stop_and_count_lost() {
  threads_.stop();
  std::size_t lost = 0;
  for (const history& each : shards_) lost += count_lost(db_, each);
  return lost;
}

node_load::node_load(const address& node, const std::string& tag, bool confirmed)
    : thread_(1, [writer = std::make_shared<pipelined_writer>(*this, node, tag, confirmed)](
                     std::size_t) { writer->step(); }) {}

}  // namespace slotwise::test
