// Subscriptions and the near cache in virtual time: under random faults, and in a few stories.
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "sim/random/havoc.hpp"
#include "sim/scenario.hpp"
#include "support/test_setting.hpp"

namespace slotwise::sim {
namespace {

options caching_options() {
  options chosen = seeded_options();
  chosen.cache_bytes = 1 << 20;
  chosen.cache_max_age = 1h;  // So that only an invalidation can end an entry.
  return chosen;
}

/// Hears topics on which the numbers from 1 up are published, and checks that none goes missing
/// without a notice. Asks again for as long as subscribing fails.
class counting_listener final : detail::milestone {  // NOLINT(*-virtual-class-destructor)
public:
  counting_listener(world& time, client& subject, std::vector<topic> topics, std::size_t room)
      : time_(time),
        subject_(subject),
        topics_(std::move(topics)),
        queue_(std::make_shared<core::message_queue>(subscriber_options{
            room, SIZE_MAX,
            time.luck.one_of({overflow_policy::drop_oldest, overflow_policy::drop_newest})})) {
    subject.engine().topics().attend(queue_);
    subscribe();
  }

  void subscribe() { subject_.engine().topics().subscribe(queue_, topics_, *this, false); }

  void unsubscribe() {
    subject_.engine().topics().unsubscribe(queue_, topics_, *this);
    may_skip_always_ = true;
  }

  void drain() {
    while (const auto next = queue_->try_pop()) {
      if (next->kind == message_kind::overflowed) may_skip_.insert(topics_.begin(), topics_.end());
      if (next->kind == message_kind::interrupted) may_skip_.insert(next->topic);
      if (next->is_gap()) continue;
      const std::uint64_t number = std::stoull(next->payload);
      const std::uint64_t before = std::exchange(last[next->topic], number);
      const bool excused = may_skip_.erase(next->topic) > 0 || before == 0 || may_skip_always_;
      if (number <= before) time_.violate("a message came twice, or late");
      if (number > before + 1 && !excused) time_.violate("a message is missing without a notice");
    }
  }

  std::map<topic, std::uint64_t> last;

private:
  void on_reached(result<void> outcome) noexcept override {
    if (!outcome) time_.after(100ms, [this] { subscribe(); });
  }
  void on_abandon() noexcept override {}

  world& time_;
  client& subject_;
  std::vector<topic> topics_;
  std::shared_ptr<core::message_queue> queue_;
  std::set<topic> may_skip_;
  bool may_skip_always_ = false;
};

class push_run {
public:
  explicit push_run(std::uint64_t seed) : time_(seed) {
    servers_.rough_network = !time_.luck.one_in(4);
    servers_.gossip_time = time_.luck.one_of<duration>({5ms, 300ms, 2s});
    for (const hash_slot slot : slots_) topics_.push_back(topic::sharded(key_in(slot)));
    steady_.emplace(time_, subject_, topics_, time_.luck.one_of<std::size_t>({8, 10'000}));
    const std::vector own{topic::channel("own"), topic::sharded(key_of(slots_[0])), topics_[2]};
    fickle_.emplace(time_, subject_, own, 10'000);
  }

  std::string play() {
    havoc faults(servers_, subject_, slots_);
    faults.start(time_.now() + 2s);
    time_.every(10ms, [this] { return step(); });
    if (!time_.run_until([&] { return faults.over(); }, 15s, 50ms)) time_.violate("no calm came");
    servers_.rough_network = changing_ = false;
    if (!time_.run_until([&] { return recovered(); }, 20s, 100ms)) {
      time_.violate("a topic stays unheard, or the cache stale");
    }
    return time_.violation();
  }

  stats counted() const { return subject_.read_stats(); }

private:
  static std::string key_of(hash_slot slot) { return '{' + key_in(slot) + "}:counter"; }

  static options any_options(dice& luck) {
    options chosen = luck.one_in(4) ? seeded_options() : caching_options();
    if (chosen.cache_bytes == 0) chosen.protocol = 2;
    chosen.timeout = luck.one_of<duration>({100ms, 1s});
    chosen.dead_after = 500ms;
    chosen.ping_interval = chosen.refresh_interval = 1s;
    chosen.connections = luck.one_of({1U, 2U});
    chosen.max_in_flight = luck.one_of({2U, 4096U});
    chosen.hedge = luck.one_in(2);
    chosen.eager_nodes = luck.one_of({0U, 64U});
    return chosen;
  }

  bool step() {
    dice& luck = time_.luck;
    servers_.unasked.catch_up();
    ++published_;
    for (const topic& each : topics_) servers_.unasked.publish(each, std::to_string(published_));
    if (luck.one_in(2) || !changing_) steady_->drain();
    fickle_->drain();
    const std::string key = key_of(slots_[luck.below(slots_.size())]);
    if (changing_ && luck.one_in(10))
      luck.one_in(2) ? fickle_->subscribe() : fickle_->unsubscribe();
    if (changing_ && luck.one_in(4)) servers_.unasked.increment(key);
    if (changing_ && luck.one_in(4)) write(key);
    for (int i = 0; i < 3; ++i) read(key, changing_ && luck.one_in(5));
    return true;
  }

  void write(const std::string& key) {
    subject_.exec(cmd::call("INCR", key),
                  [this, key](const result<reply>& ended) {
                    if (ended) written_[key] = std::max(written_[key], ended->integer());
                  },
                  {});
  }

  void read(const std::string& key, bool any_copy) {
    auto get = cmd::call("GET", key).cached();
    if (any_copy) get.read(read_policy::replica);
    subject_.exec(get,
                  [this, key, least = written_[key]](const result<reply>& ended) {
                    if (!ended) return;
                    if (ended->integer() < least)
                      time_.violate("a read missed the client's own write");
                    read_[key] = ended->integer();
                  },
                  {});
  }

  bool recovered() {
    const auto heard = [&](const topic& each) { return steady_->last[each] + 2 >= published_; };
    const auto fresh = [&](hash_slot slot) {
      return read_[key_of(slot)] == servers_.unasked.counters[key_of(slot)];
    };
    return std::ranges::all_of(topics_, heard) && std::ranges::all_of(slots_, fresh) &&
           counted().pubsub.interrupted_topics == 0;
  }

  world time_;
  cluster servers_{time_, {.shards = 3, .copies = 2}};
  // Before the client, whose end abandons their waits.
  std::optional<counting_listener> steady_;
  std::optional<counting_listener> fickle_;
  client subject_{servers_, any_options(time_.luck)};
  std::vector<hash_slot> slots_{servers_.first_slot_of(0), servers_.first_slot_of(1)};
  std::vector<topic> topics_{topic::channel("news"), topic::pattern("log.*")};
  std::map<std::string, std::int64_t> written_;
  std::map<std::string, std::int64_t> read_;
  std::uint64_t published_ = 0;
  bool changing_ = true;
};

TEST(pushes_under_faults, no_message_is_lost_unnoticed_and_no_entry_stays_stale) {
  const std::uint64_t seeds = test_setting("SLOTWISE_PUSH_SEEDS", 40);
  std::uint64_t interruptions = 0;
  cache_stats cached;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    push_run run(seed);
    EXPECT_EQ(run.play(), "") << "seed " << seed;
    const stats counted = run.counted();
    interruptions += counted.pubsub.interruptions;
    for (const auto each : {&cache_stats::hits, &cache_stats::joined, &cache_stats::invalidations,
                            &cache_stats::discarded_fills}) {
      cached.*each += counted.cache.*each;
    }
  }
  // Or the runs have stopped reaching the paths that they are meant for.
  EXPECT_GT(std::min({interruptions, cached.hits, cached.joined, cached.invalidations}), seeds);
  EXPECT_GT(cached.discarded_fills, 0U);
}

/// Whether a cached read of a counter has to ask the server.
bool misses(scenario& story, std::chrono::milliseconds max_age = 24h) {
  const std::size_t before = story.servers.unasked.reads;
  story.subject.exec(cmd::call("GET", "a:counter").cached(max_age), [](const auto& /*ended*/) {},
                     {});
  story.time.run_for(10ms);
  return story.servers.unasked.reads > before;
}

TEST(cache_entries, end_at_the_first_of_three_limits) {
  options settings = caching_options();
  settings.cache_max_age = 10s;
  scenario story(settings);
  EXPECT_TRUE(misses(story));
  story.time.run_for(9s);
  EXPECT_FALSE(misses(story));
  EXPECT_TRUE(misses(story, 8s)) << "the call's own";
  story.time.run_for(10s);
  story.servers.unasked.time_to_live_ms = 500;
  EXPECT_TRUE(misses(story)) << "the client's";
  story.time.run_for(400ms);
  EXPECT_FALSE(misses(story));
  story.time.run_for(100ms);
  EXPECT_TRUE(misses(story)) << "the key's";
}

TEST(cache_entries, keep_the_loop_running_only_while_one_may_be_alive) {
  options settings = caching_options();
  settings.cache_max_age = 1s;
  scenario story(settings);
  EXPECT_TRUE(misses(story));
  EXPECT_TRUE(story.subject.engine().busy());
  EXPECT_TRUE(story.time.run_until([&] { return !story.subject.engine().busy(); }, 30s, 100ms));
}

TEST(a_flood_of_messages, counts_as_progress_while_a_confirmation_is_owed) {
  std::optional<counting_listener> first;
  std::optional<counting_listener> second;
  scenario story;
  const topic flooded = topic::sharded(story.key(0));
  first.emplace(story.time, story.subject, std::vector{flooded}, 100'000);
  story.time.run_for(1s);
  server& busy = story.servers.primary_of(story.slot(0));
  const std::size_t dials = busy.dials.size();

  busy.set({.frozen = true});  // It reads no command, but what it has to send still comes.
  second.emplace(story.time, story.subject,
                 std::vector{topic::sharded('{' + story.key(0) + "}more")}, 1);
  for (int number = 1; number <= 80; ++number) {
    story.servers.unasked.publish(flooded, std::to_string(number));
    story.time.run_for(100ms);
  }
  first->drain();
  EXPECT_EQ(first->last[flooded], 80U);
  EXPECT_EQ(busy.dials.size(), dials);
  EXPECT_EQ(story.subject.read_stats().pubsub.interruptions, 0U);
}

}  // namespace
}  // namespace slotwise::sim
