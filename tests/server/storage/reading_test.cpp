// What reads cost, and what they see when the store changes under them.
#include <array>
#include <map>
#include <random>

#include "server/storage/on_store.hpp"
#include "server/storage/record_cache.hpp"

namespace slotwise::test {
namespace {

using reading = on_store;

TEST_F(reading, a_get_is_one_device_read_and_a_miss_a_set_or_a_delete_none) {
  put_cold_keys(200);
  store->turns(200);
  const simulated_disk::counters before = disk.counted();
  EXPECT_EQ(count_intact(0, 100), 100U);
  EXPECT_EQ(disk.counted().reads, before.reads + 100);
  EXPECT_LE(disk.counted().read_bytes, before.read_bytes + 100 * 3 * disk::sector_bytes);
  EXPECT_EQ(count_intact(200, 300), 0U);
  put_keys(100, 150);
  for (std::size_t i = 150; i < 200; ++i) ASSERT_EQ(erase(key(i)), outcome::done);
  EXPECT_EQ(disk.counted().reads, before.reads + 100);
}

TEST_F(reading, what_seems_malformed_after_a_miss_is_judged_by_the_next_attempt) {
  put_cold_keys(200);
  int attempts = 0;
  const outcome result = store->run(slot_of(key(0)), [&](storage::transaction& data) {
    ++attempts;
    if (!data.read(key(0))) data.fail_as_unreadable();
  });
  EXPECT_EQ(result, outcome::done);
  EXPECT_EQ(attempts, 2);
}

TEST_F(reading, a_hot_set_is_served_from_a_cache_that_keeps_its_bound) {
  options.cache_bytes = 200'000;
  put_cold_keys(1000);
  EXPECT_EQ(count_intact(0, 1000), 1000U);
  EXPECT_LE(store->stats().cache_bytes, options.cache_bytes);
  for (int round = 0; round < 3; ++round) count_intact(0, 50);
  const std::uint64_t reads = disk.counted().reads;
  EXPECT_EQ(count_intact(0, 50), 50U);
  EXPECT_EQ(disk.counted().reads, reads);
}

TEST(record_cache, soon_takes_in_a_new_hot_set_and_keeps_it_through_a_scan) {
  constexpr std::uint64_t hot_keys = 4000;
  const std::string value(1000, 'v');
  storage::record_cache cache(10'000 * 1100);
  const auto misses_in = [&](std::uint64_t reads, const auto& next_key) {
    std::uint64_t misses = 0;
    for (std::uint64_t i = 0; i < reads; ++i) {
      const storage::record_id id{next_key(i), 0};
      if (cache.find(id) != nullptr) continue;
      cache.insert(storage::loaded_body::copy_of(id, value));
      ++misses;
    }
    return misses;
  };
  std::mt19937_64 random(1);
  const auto hot = [&](std::uint64_t) { return random() % hot_keys; };
  for (const std::uint64_t cold_reads : {100'000, 300'000, 500'000}) {
    misses_in(cold_reads, [&](std::uint64_t) { return hot_keys + (random() % 80'000); });
    EXPECT_LT(misses_in(100'000, hot), 3 * hot_keys / 2) << cold_reads;
  }
  misses_in(50'000, [](std::uint64_t i) { return 1'000'000 + i; });
  EXPECT_LT(misses_in(10'000, hot), hot_keys / 10);
}

TEST_F(reading, a_restart_after_a_crash_shows_progress_and_reads_under_a_tenth_of_the_log) {
  options.segment_bytes = 256U << 10U;
  options.capacity_bytes = 64U << 20U;
  constexpr std::size_t count = 20'000;
  open();
  put_keys(0, count);
  ASSERT_EQ(store->sync(), outcome::done);
  store.reset();
  disk.cut_power();

  const std::uint64_t before = disk.counted().read_bytes;
  store.emplace(disk, options, clock);
  bool seen_midway = false;
  store->turn_until("loading", [&] {
    const storage::loading_progress at = store->whole().progress();
    seen_midway = seen_midway || (at.done_segments > 0 && at.done_segments < at.total_segments);
    return store->whole().loaded();
  });
  EXPECT_TRUE(seen_midway);
  EXPECT_EQ(store->stats().keys, count);
  EXPECT_LT(disk.counted().read_bytes - before, count * 1000 / 10);
}

TEST_F(reading, a_scan_visits_each_lasting_key_once_while_the_index_grows_and_shrinks) {
  const hash_slot slot = slot_of("t");
  const auto name = [](std::size_t i) { return "{t}" + key(i); };
  open();
  constexpr std::size_t lasting = 300;
  for (std::size_t i = 0; i < lasting; ++i) ASSERT_EQ(put(name(i), ""), outcome::done);

  std::map<std::string, int> visits;
  std::size_t added = lasting;
  std::optional<storage::scan_position> cursor = storage::scan_position{slot, 0};
  for (int step = 0; cursor; ++step) {
    const storage::scan_position from = *cursor;
    std::vector<std::string> seen;
    const auto scan = [&](storage::transaction& keys) {
      seen.clear();
      cursor = keys.scan(from, slot, 20, [&](auto found, auto) { seen.emplace_back(found); });
    };
    ASSERT_EQ(store->run(slot, scan), outcome::done);
    for (const std::string& each : seen) ++visits[each];
    for (int i = 0; step < 20 && i < 300; ++i) ASSERT_EQ(put(name(added++), ""), outcome::done);
    while (step == 40 && added > lasting) ASSERT_EQ(erase(name(--added)), outcome::done);
  }
  EXPECT_EQ(added, lasting) << "the scan ended before the index shrank";
  for (std::size_t i = 0; i < lasting; ++i) EXPECT_EQ(visits[name(i)], 1) << name(i);
}

enum class change : std::uint8_t { erase, overwrite, flush };

void PrintTo(change made, std::ostream* out) {
  *out << std::array{"a_delete", "a_write", "a_flush"}.at(static_cast<std::size_t>(made));
}

class overtaken : public on_store, public ::testing::WithParamInterface<change> {
protected:
  /// Gives what those keys now hold.
  std::string change_keys(std::size_t count) {
    if (GetParam() == change::flush) {
      EXPECT_EQ(store->flush(0), outcome::done);
      return std::string(absent);
    }
    const bool erasing = GetParam() == change::erase;
    for (std::size_t i = 0; i < count; ++i) {
      EXPECT_EQ(erasing ? erase(key(i)) : put(key(i), "new"), outcome::done);
    }
    return std::string(erasing ? absent : "new");
  }
};

TEST_P(overtaken, a_read_gives_what_the_key_holds_now) {
  options.cache_bytes = 1U << 20U;
  for (const bool early : {true, false}) {
    put_cold_keys(10);
    disk.held_reads_are_early = early;
    disk.hold = [](const disk::operation& work) {
      return work.what == kind::read && work.size <= 2048;
    };
    std::string found;
    caller slow(store->worker(0));
    ASSERT_EQ(store->attempt(slow, slot_of(key(0)), reader(key(0), found)), outcome::again);
    store->turns(20);
    const std::string expected = change_keys(1);
    churn(70);  // The place that is being read is freed and written again.
    disk.hold = nullptr;
    EXPECT_EQ(store->finish(slow, slot_of(key(0)), reader(key(0), found)), outcome::done);
    EXPECT_EQ(found, expected);
    EXPECT_EQ(get(key(0)), expected);
    EXPECT_EQ(store->stats().unreadable_records, 0U);
  }
}

TEST_P(overtaken, a_relocation_changes_nothing) {
  constexpr std::size_t count = 1000;
  put_cold_keys(count);
  bool relocating = false;
  disk.held_reads_are_early = true;
  disk.hold = [&](const disk::operation& work) {
    const bool of_records = work.what == kind::read && work.size > 2 * disk::block_bytes;
    relocating = relocating || of_records;
    return of_records;
  };
  dice random(1);
  while (!relocating) {
    const std::size_t any = random.below(count);
    ASSERT_EQ(put(key(any), value(any)), outcome::done);
    store->turn();
  }
  constexpr std::size_t changed = 300;
  const std::string expected = change_keys(changed);
  disk.hold = nullptr;
  churn(5);
  for (int run = 0; run < 2; ++run, restart()) {
    for (std::size_t i = 0; i < changed; ++i) ASSERT_EQ(get(key(i)), expected);
    EXPECT_EQ(count_intact(changed, count), GetParam() == change::flush ? 0 : count - changed);
  }
}

INSTANTIATE_TEST_SUITE_P(by, overtaken,
                         ::testing::Values(change::erase, change::overwrite, change::flush),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace slotwise::test
