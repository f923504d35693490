// What survives a stop, a power cut or a failing device. The crash simulation tries far more.
#include <algorithm>
#include <cerrno>
#include <deque>

#include "server/disk/buffer.hpp"
#include "server/storage/on_store.hpp"

namespace slotwise::test {
namespace {

using durability = on_store;

TEST_F(durability, a_clean_stop_loses_nothing) {
  open();
  put_keys(0, 100);
  close();
  lose_power_and_open();
  EXPECT_EQ(count_intact(0, 100), 100U);
}

TEST_F(durability, a_write_is_durable_within_the_loss_window_without_being_asked) {
  open();
  for (std::size_t i = 0; i < 12; ++i) {
    store->turns(i * 13);
    put_keys(i, i + 1);
    store->turns(options.loss_window.count());
    lose_power_and_open();
    ASSERT_EQ(get(key(i)), value(i));
  }
}

TEST_F(durability, writes_wait_rather_than_widen_the_loss_window) {
  open();
  put_keys(0, 1);
  hold(kind::sync);
  put_keys(1, 2);
  store->turns(2 * options.loss_window.count());
  caller writer(store->owner(slot_of("late")));
  const auto write = [](storage::transaction& changes) { changes.put("late", {}, "value"); };
  EXPECT_EQ(store->attempt(writer, slot_of("late"), write), outcome::again);
  EXPECT_EQ(get(key(1)), value(1));
  disk.hold = nullptr;
  EXPECT_EQ(store->finish(writer, slot_of("late"), write), outcome::done);
}

TEST_F(durability, writers_that_wait_together_share_a_sync) {
  open();
  put_keys(0, 1);
  store->turns(200);
  const std::uint64_t syncs = disk.counted().syncs;
  storage::partition& worker = store->worker(0);
  std::deque<caller> writers;
  for (std::size_t i = 0; i < 20; ++i) {
    put_keys(i, i + 1);
    caller& writer = writers.emplace_back(worker);
    writer.may_run = false;
    ASSERT_EQ(worker.make_durable(worker.last_frame(), writer.loaded), outcome::again);
  }
  store->turn_until("the replies", [&] { return std::ranges::all_of(writers, &caller::may_run); });
  EXPECT_EQ(disk.counted().syncs, syncs + 1);
}

TEST_F(durability, frames_behind_a_torn_one_stay_lost_after_more_writes_and_a_second_crash) {
  open();
  put_keys(0, 5);
  ASSERT_EQ(store->sync(), outcome::done);
  hold(kind::sync);
  put_keys(5, 20);
  {
    caller writer(store->worker(0));
    ASSERT_EQ(store->worker(0).make_durable(store->worker(0).last_frame(), writer.loaded),
              outcome::again);
  }
  store->turns(20);
  store.reset();
  disk.hold = nullptr;
  const std::size_t torn = disk.contents().find(value(8)) + 500;
  disk.overwrite(0, disk::round_down(torn, disk::sector_bytes), std::string(512, '\0'));
  ASSERT_NE(disk.contents().find(value(19)), std::string::npos);
  EXPECT_EQ(check().damaged, 0U);

  open();
  EXPECT_EQ(count_intact(0, 8), 8U);
  EXPECT_EQ(store->stats().keys, 8U);
  put_keys(8, 9);  // The very frame that was torn.
  ASSERT_EQ(store->sync(), outcome::done);
  lose_power_and_open();
  EXPECT_EQ(count_intact(0, 9), 9U);
  EXPECT_EQ(store->stats().keys, 9U);
}

TEST_F(durability, a_transaction_over_several_segments_is_whole_or_absent_wherever_power_fails) {
  const auto write_all = [](char fill) {
    return [fill](storage::transaction& changes) {
      for (std::size_t i = 0; i < 20; ++i) changes.put("{t}" + key(i), {}, value(i, 10'000, fill));
    };
  };
  open();
  ASSERT_EQ(store->run(slot_of("t"), write_all('a')), outcome::done);
  restart();
  char held = 'a';
  int kept = 0;
  constexpr int rounds = 25;
  for (int round = 1; round <= rounds; ++round) {
    const auto fill = static_cast<char>('a' + round);
    ASSERT_EQ(store->run(slot_of("t"), write_all(fill)), outcome::done);
    store->turns(round < rounds ? round : 200);
    store.reset();
    disk.cut_power();
    open();
    if (get("{t}" + key(0)).back() == fill) {
      held = fill;
      ++kept;
    }
    for (std::size_t i = 0; i < 20; ++i) ASSERT_EQ(get("{t}" + key(i)), value(i, 10'000, held));
  }
  EXPECT_GT(kept, 0);
  EXPECT_LT(kept, rounds);
}

TEST_F(durability, after_a_failed_write_or_sync_no_worker_takes_another_write) {
  options.workers = 2;
  for (const kind failing : {kind::write, kind::sync}) {
    open();
    put_keys(0, 50);
    ASSERT_EQ(store->sync(), outcome::done);
    store->turns(200);
    // Once only: a second sync that succeeds proves nothing about the first one's data.
    disk.fail = [failing, failed = false](const disk::operation& work) mutable {
      return work.what == failing && !std::exchange(failed, true) ? EIO : 0;
    };
    put_keys(50, 51);
    EXPECT_EQ(store->sync(), outcome::read_only);
    EXPECT_THAT(store->whole().failure().value_or(""), HasSubstr("Input/output error"));
    store->turns(500);
    EXPECT_EQ(store->sync(), outcome::read_only);
    for (std::size_t i = 0; i < 10; ++i) {
      EXPECT_EQ(put(key(i), "new"), outcome::read_only);
      EXPECT_EQ(erase(key(i)), outcome::read_only);
    }
    EXPECT_EQ(count_intact(0, 50), 50U);
    EXPECT_THROW(store->shut_down(), storage::store_error);
    lose_power_and_open();
    EXPECT_EQ(count_intact(0, 50), 50U);
  }
}

TEST_F(durability, a_note_outlasts_a_power_cut_and_its_loss_is_not_passed_over) {
  open();
  EXPECT_EQ(store->whole().note(), "");
  store->whole().save_note(*disk.make_queue(), "so far");
  lose_power_and_open();
  EXPECT_EQ(store->whole().note(), "so far");
  close();
  for (int copy = 0; copy < 2; ++copy) disk.overwrite(0, disk.contents().find("so far"), "no");
  EXPECT_THAT(refusal(), HasSubstr("--salvage"));
}

}  // namespace
}  // namespace slotwise::test
