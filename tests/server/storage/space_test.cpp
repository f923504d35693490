// A store that fills up, and the cleaner, eviction and expiry that make room in it.
#include <cerrno>

#include "server/storage/on_store.hpp"

namespace slotwise::test {
namespace {

using space = on_store;
using cleaner = on_store;

TEST_F(space, a_full_store_refuses_writes_but_reads_deletes_and_then_writes_again) {
  open();
  const std::size_t count = fill();
  EXPECT_GT(count * 1000, *options.capacity_bytes / 2);
  EXPECT_LE(disk.contents().size(), *options.capacity_bytes);
  EXPECT_EQ(get(key(count)), absent);
  restart();
  EXPECT_EQ(put(key(count), value(count)), outcome::full);
  EXPECT_EQ(count_intact(0, count), count);
  // One from each segment in turn, so that none becomes free by itself.
  for (std::size_t i = 0; i < count; i += 10) {
    ASSERT_EQ(erase(key(i)), outcome::done);
    ASSERT_EQ(put(key(i), value(i)), outcome::done);
  }
  EXPECT_EQ(count_intact(0, count), count);
}

// As a connection does with a pipeline: it writes on, within `resume`, until it has to wait.
class pipeline final : public storage::waiter {
public:
  explicit pipeline(storage::partition& data) : data_(data), loaded_(data, *this) {}

  void resume() override {
    for (; left > 0; --left) {
      storage::transaction changes(data_, slot_of("k"), loaded_, 0);
      changes.put("k", {}, "v");
      if (changes.commit() == outcome::again) return;
      loaded_.clear();
    }
  }

  int left = 50;

private:
  storage::partition& data_;
  storage::working_set loaded_;
};

TEST_F(space, pipelines_that_had_to_wait_do_not_go_on_queueing_behind_each_other) {
  open();
  put_keys(0, 1);
  hold(kind::sync);
  store->turns(500);
  pipeline first(store->worker(0));
  pipeline second(store->worker(0));
  first.resume();
  second.resume();
  ASSERT_EQ(store->stats().waiting_writes, 2U);

  disk.hold = {};
  store->turn_until("the first write", [&] { return first.left < 50; });
  EXPECT_EQ(first.left, 0);
  EXPECT_EQ(second.left, 0);
}

TEST_F(space, a_full_store_takes_a_large_write_that_shrinks_it) {
  const auto write_many = [&](std::size_t size) {
    return store->run(slot_of("t"), [&](storage::transaction& changes) {
      for (int i = 0; i < 90; ++i) changes.put("{t}" + std::to_string(i), {}, value(0, size));
    });
  };
  open();
  ASSERT_EQ(write_many(1000), outcome::done);
  fill();
  EXPECT_EQ(write_many(900), outcome::done);
}

TEST_F(space, a_store_full_of_tiny_keys_can_be_emptied) {
  options.capacity_bytes = 17 * (options.segment_bytes = 32U << 10U);
  open();
  std::size_t count = 0;
  while (put(key(count), "") == outcome::done) ++count;
  for (std::size_t stripe = 0; stripe < 50; ++stripe) {
    for (std::size_t i = stripe; i < count; i += 50) ASSERT_EQ(erase(key(i)), outcome::done);
  }
  store->turn();
  EXPECT_EQ(store->whole().space().live_bytes, 0U);
  put_keys(0, count * 9 / 10, 0);
}

TEST_F(space, a_full_file_system_refuses_writes_until_it_has_room) {
  options.capacity_bytes = 100 * segment_bytes;
  disk.file_system_bytes = 30 * segment_bytes + disk::block_bytes;
  open();
  const std::size_t count = fill();
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("No space left")));
  EXPECT_EQ(store->whole().failure(), std::nullopt);
  restart();
  EXPECT_EQ(count_intact(0, count), count);
  for (std::size_t i = 0; i < count; i += 4) ASSERT_EQ(erase(key(i)), outcome::done);
  for (std::size_t i = 0; i < count / 2; i += 4) ASSERT_EQ(put(key(i), value(i)), outcome::done);

  disk.file_system_bytes = UINT64_MAX;
  store->turns(5000);
  put_keys(0, 2 * count);
}

// As on a thinly provisioned volume. What the device then holds is unknown, as after any failure.
TEST_F(space, a_sync_that_runs_out_of_it_is_a_failure_also_while_the_store_grows) {
  disk.add_file();
  store.emplace(disk, options, clock);
  disk.fail = [](const disk::operation& work) { return work.what == kind::sync ? ENOSPC : 0; };
  store->load();
  store->turns(100);
  EXPECT_THAT(store->whole().failure().value_or(""), HasSubstr("No space left"));
}

TEST_F(space, a_full_store_takes_more_workers_only_if_deletes_can_go_on) {
  for (const std::uint64_t file_system_bytes : {std::uint64_t{20} * segment_bytes, UINT64_MAX}) {
    disk.file_system_bytes = file_system_bytes;
    options.workers = 1;
    open();
    const std::size_t count = fill();
    close();
    options.workers = 8;
    EXPECT_THAT(refusal(), HasSubstr("keep --workers 1"));
    options.workers = 1;
    open();
    for (std::size_t i = 0; i < count; ++i) ASSERT_EQ(erase(key(i)), outcome::done);
  }
  options.workers = 3;
  restart();
  put_keys(0, 100);
}

TEST_F(space, a_larger_capacity_or_another_device_gives_a_full_store_room) {
  disk.add_block_device(std::string(40 * segment_bytes, '\0'));
  options.capacity_bytes = 18 * segment_bytes;
  open();
  const std::size_t at_first = fill();
  options.capacity_bytes = 40 * segment_bytes;
  restart();
  put_keys(at_first, 2 * at_first);
  close();
  disk.add_block_device(std::string(40 * segment_bytes, '\0'));
  options.capacity_bytes = 80 * segment_bytes;
  options.workers = 3;
  open();
  put_keys(2 * at_first, 4 * at_first);
  restart();
  EXPECT_EQ(count_intact(0, 4 * at_first), 4 * at_first);
}

TEST_F(space, of_expired_keys_comes_back_although_nobody_reads_them) {
  open();
  const storage::unix_ms deadline = clock + 100'000;
  const std::size_t count = fill(deadline);
  restart();
  clock = deadline;
  store->turn_until("expiry", [&] { return store->whole().space().live_bytes == 0; });
  EXPECT_EQ(store->stats().expired_keys, count);
  put_keys(count, 2 * count - 20);
}

TEST_F(space, comes_back_after_a_flush_of_a_full_store) {
  open();
  const std::size_t count = fill();
  ASSERT_EQ(store->flush(0), outcome::done);
  EXPECT_EQ(store->stats().keys, 0U);
  put_keys(count, 2 * count - 20);
  restart();
  EXPECT_EQ(count_intact(0, count), 0U);
}

TEST_F(space, eviction_takes_every_write_and_keeps_the_keys_that_are_read) {
  options.full = storage::when_full::evict;
  open();
  constexpr std::size_t hot = 50;
  constexpr std::size_t total = 5000;
  put_keys(0, hot);
  for (std::size_t i = hot; i < total; ++i) {
    ASSERT_EQ(put(key(i), value(i)), outcome::done);
    if (i % 4 == 0) get(key(i / 4 % hot));
  }
  EXPECT_EQ(count_intact(0, hot), hot);
  EXPECT_EQ(count_intact(hot, 4 * hot), 0U);
  const storage::partition_stats stats = store->stats();
  EXPECT_EQ(stats.keys + stats.evicted_keys, total);
  restart();
  EXPECT_LE(store->stats().keys, stats.keys);
}

TEST_F(cleaner, does_not_bring_back_what_was_deleted_expired_or_flushed) {
  options.workers = 2;
  open();
  // The cold keys keep the segments with the old values worth keeping.
  put_keys(0, 600);
  const auto doomed = [](std::size_t i) { return i % 30 == 0; };
  for (std::size_t i = 0; i < 600; ++i) {
    if (!doomed(i)) continue;
    ASSERT_EQ(i % 60 == 0 ? erase(key(i)) : put(key(i), "brief", clock + 5), outcome::done);
  }
  ASSERT_EQ(store->flush(1), outcome::done);
  std::vector<std::string> expected;
  for (std::size_t i = 0; i < 600; ++i) {
    const bool gone = doomed(i) || store->worker_of(slot_of(key(i))) == 1;
    expected.push_back(gone ? std::string(absent) : value(i));
  }
  for (const std::size_t workers : {1, 2, 2, 1}) {
    churn(25);
    options.workers = workers;
    lose_power_and_open();
    for (std::size_t i = 0; i < 600; ++i) ASSERT_EQ(get(key(i)), expected[i]);
  }
}

TEST_F(cleaner, that_cannot_keep_up_holds_writes_back_and_not_reads) {
  put_cold_keys(1000);
  // A client's read is of one record, and the cleaner's are larger.
  disk.hold = [](const disk::operation& work) {
    return work.what == kind::read && work.size > 2048;
  };
  caller writer(store->worker(0));
  std::size_t next = 0;
  const auto write = [&] {
    const std::string name = key(next * 7 % 1000);
    return store->attempt(writer, slot_of(name),
                          [&](auto& changes) { changes.put(name, {}, value(next * 7 % 1000)); });
  };
  for (std::size_t idle_turns = 0; idle_turns < 500; store->turn()) {
    const outcome result = write();
    ASSERT_THAT(result, ::testing::AnyOf(outcome::done, outcome::again));
    idle_turns = result == outcome::done ? 0 : idle_turns + 1;
    next += result == outcome::done ? 1 : 0;
    ASSERT_LT(next, 10'000U) << "writes go on without a cleaner";
  }
  EXPECT_EQ(store->stats().waiting_writes, 1U);
  EXPECT_EQ(count_intact(0, 1000), 1000U);
  disk.hold = nullptr;
  store->turn_until("the write", [&] { return write() == outcome::done; });
}

TEST_F(cleaner, writes_at_most_three_bytes_for_each_one_in_a_store_that_is_70_percent_full) {
  options.segment_bytes = 256U << 10U;
  options.capacity_bytes = 128 * std::uint64_t{options.segment_bytes};
  open();
  std::size_t count = 0;
  for (; store->whole().space().live_bytes < *options.capacity_bytes * 7 / 10; count += 50) {
    ASSERT_NO_FATAL_FAILURE(put_keys(count, count + 50, 1024));
    store->turn();
  }
  dice random(1);
  const auto overwrite = [&](std::size_t times) {
    while (times-- > 0) ASSERT_EQ(put(key(random.below(count)), value(0, 1024)), outcome::done);
  };
  overwrite(count);
  const std::uint64_t written = disk.counted().written_bytes;
  const std::uint64_t payload = store->stats().payload_bytes;
  overwrite(count);
  const double amplification = static_cast<double>(disk.counted().written_bytes - written) /
                               static_cast<double>(store->stats().payload_bytes - payload);
  std::cout << "write amplification: " << amplification << '\n';
  EXPECT_LE(amplification, 3.0);
}

}  // namespace
}  // namespace slotwise::test
