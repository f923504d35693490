// Stores that are damaged, and devices that hold something else.
#include <cerrno>
#include <filesystem>
#include <set>

#include <slotwise/local/files.hpp>

#include "fuzz/invariants.hpp"
#include "server/storage/bytes.hpp"
#include "server/storage/on_store.hpp"
#include "server/storage/store_map.hpp"
#include "server/storage/superblock.hpp"

namespace slotwise::test {
namespace {

class damage : public on_store {
protected:
  static constexpr std::size_t count = 300;
  static constexpr std::size_t keys_in_a_segment = segment_bytes / 1000;

  store_map make_closed_store() {
    open();
    put_keys(0, count);
    close();
    EXPECT_EQ(check().damaged, 0U);
    EXPECT_EQ(check().records, count);
    return store_map(disk.contents());
  }

  void flip(std::uint64_t offset) {
    disk.overwrite(0, offset, std::string(1, static_cast<char>(disk.contents().at(offset) ^ 0x10)));
  }

  std::string refusal_without_a_write() {
    const std::string before = disk.contents();
    std::string why = refusal();
    EXPECT_TRUE(disk.contents() == before) << "changed by: " << why;
    return why;
  }

  /// Gives the number of keys that are intact afterwards.
  std::size_t expect_refusal_until_salvaged() {
    EXPECT_GT(check().damaged, 0U);
    EXPECT_THAT(refusal(), ::testing::AllOf(HasSubstr("sim0"), HasSubstr("--salvage")));
    options.salvage = true;
    open();
    EXPECT_THAT(warnings, ::testing::Contains(HasSubstr("sim0")));
    const std::size_t intact = count_intact(0, count);
    options.salvage = false;
    restart();
    EXPECT_EQ(count_intact(0, count), intact);
    churn(40);
    EXPECT_EQ(count_intact(0, count), intact);
    return intact;
  }
};

TEST_F(damage, that_the_cleaner_cannot_read_stops_writes_until_it_is_salvaged) {
  make_closed_store();
  const std::uint64_t bad = disk.contents().find(value(7)) + 500;
  bool rewritten = false;
  disk.fail = [&](const disk::operation& work) {
    const bool touches = work.offset <= bad && bad < work.offset + work.size;
    rewritten = rewritten || (touches && work.what == kind::write);
    return touches && !rewritten ? EIO : 0;
  };
  open();
  for (std::size_t i = 20; i < count; ++i) ASSERT_EQ(erase(key(i)), outcome::done);
  // Every other segment stays fuller than this one, which is therefore cleaned.
  outcome result = outcome::done;
  for (std::size_t i = 0; i < 5000 && result == outcome::done; ++i) {
    result = put(i % 2 == 0 ? key(count + i) : "hot", value(i));
  }
  EXPECT_EQ(result, outcome::read_only);
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("--salvage")));

  options.salvage = true;
  open();
  churn(10);
  EXPECT_TRUE(rewritten);
  EXPECT_EQ(get(key(7)), unreadable);
  EXPECT_GE(count_intact(0, 20), 15U);
}

TEST_F(damage, to_the_version_in_one_superblock_is_mended_from_the_other) {
  make_closed_store();
  flip(9);
  open();
  EXPECT_EQ(count_intact(0, count), count);
}

TEST_F(damage, that_makes_metadata_unreadable_can_be_salvaged) {
  const store_map map = make_closed_store();
  std::set<std::uint64_t> bad = {0, map.used[0].start, map.used[2].start + segment_bytes - 1};
  disk.fail = [&](const disk::operation& work) {
    const auto first = bad.lower_bound(work.offset);
    const auto end = bad.lower_bound(work.offset + work.size);
    if (work.what == kind::write) bad.erase(first, end);
    return work.what == kind::read && first != end ? EIO : 0;
  };
  EXPECT_EQ(expect_refusal_until_salvaged(), count);
}

TEST_F(damage, to_a_record_is_reported_with_its_key_until_that_is_deleted) {
  make_closed_store();
  flip(disk.contents().find(value(7)) + 500);
  EXPECT_THAT(check().problems, ::testing::ElementsAre(HasSubstr('"' + key(7) + '"')));
  open();
  ASSERT_EQ(erase(key(7)), outcome::done);
  close();
  EXPECT_EQ(check().damaged, 0U);
}

TEST_F(damage, to_a_record_fails_only_its_reads_until_it_is_replaced) {
  make_closed_store();
  flip(disk.contents().find(value(7)) + 500);
  const storage::check_report report = check();
  EXPECT_EQ(report.damaged, 1U);
  EXPECT_THAT(report.problems, ::testing::ElementsAre(HasSubstr("sim0")));

  open();
  EXPECT_EQ(get(key(7)), unreadable);
  EXPECT_EQ(store->stats().unreadable_records, 1U);
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("sim0")));
  EXPECT_EQ(count_intact(0, count), count - 1);

  // The cleaner neither drops it nor gives it a good checksum.
  for (std::size_t i = 8; i < count; ++i) ASSERT_EQ(erase(key(i)), outcome::done);

  std::size_t end = count;
  while (put(key(end), value(end)) == outcome::done) ++end;
  for (std::size_t i = count; i < end; i += 3) put_keys(i, i + 1);
  ASSERT_GT(store->stats().relocated_bytes, segment_bytes) << "the emptiest segment goes first";

  ASSERT_EQ(store->sync(), outcome::done);
  lose_power_and_open();
  EXPECT_EQ(get(key(7)), unreadable);
  EXPECT_EQ(count_intact(0, 8), 7U);
  put_keys(7, 8);
  EXPECT_EQ(get(key(7)), value(7));
}

TEST_F(damage, a_read_that_the_device_fails_fails_alone) {
  put_cold_keys(10);
  disk.fail = [](const disk::operation& work) { return work.what == kind::read ? EIO : 0; };
  EXPECT_EQ(get(key(1)), unreadable);
  disk.fail = nullptr;
  EXPECT_EQ(get(key(1)), value(1));
  EXPECT_EQ(put(key(1), "new"), outcome::done);
}

TEST_F(damage, to_a_summary_stops_the_start_until_it_is_salvaged) {
  const mapped_segment second = make_closed_store().used.at(1);
  flip(second.start + second.footer.value().summary_offset + 30);
  EXPECT_EQ(expect_refusal_until_salvaged(), count);
}

TEST_F(damage, to_a_footer_stops_the_start_until_it_is_salvaged) {
  flip(make_closed_store().used.back().start + segment_bytes - 100);
  EXPECT_EQ(expect_refusal_until_salvaged(), count);
}

TEST_F(damage, to_a_segment_header_stops_the_start_until_it_is_salvaged) {
  flip(make_closed_store().used.at(1).start + 3);
  EXPECT_GE(expect_refusal_until_salvaged(), count - keys_in_a_segment);
}

TEST_F(damage, a_segment_of_zeros_is_not_taken_for_a_free_one) {
  disk.overwrite(0, make_closed_store().used.at(1).start, std::string(segment_bytes, '\0'));
  EXPECT_GE(expect_refusal_until_salvaged(), count - keys_in_a_segment);
}

TEST_F(damage, to_a_durable_frame_is_not_taken_for_a_torn_tail) {
  open();
  for (std::size_t i = 0; i < 5; ++i) {
    put_keys(i, i + 1);
    ASSERT_EQ(store->sync(), outcome::done);
  }
  store.reset();
  flip(disk.contents().find(key(1) + value(1)) - 12);
  EXPECT_GE(expect_refusal_until_salvaged(), 1U);
}

TEST_F(damage, a_file_or_device_that_was_cut_short_is_refused) {
  const std::uint64_t end = make_closed_store().used.back().start;
  simulated_disk file(1);
  file.add_file(disk.contents().substr(0, end));
  EXPECT_THROW(running_store(file, options, clock).load(), storage::store_error);
  simulated_disk device(1);
  device.add_block_device(disk.contents().substr(0, end));
  EXPECT_THROW(running_store(device, options, clock).load(), storage::store_error);
}

TEST_F(damage, to_one_superblock_is_reported_and_mended_and_to_both_refused) {
  make_closed_store();
  flip(70);
  EXPECT_EQ(check().damaged, 1U);
  open();
  EXPECT_THAT(warnings, ::testing::ElementsAre(HasSubstr("superblock")));
  EXPECT_EQ(count_intact(0, count), count);
  close();
  EXPECT_EQ(check().damaged, 0U);

  flip(70);
  flip(disk::block_bytes + 70);
  options.salvage = true;
  EXPECT_THAT(refusal_without_a_write(), HasSubstr("superblock"));
}

using opening = damage;

TEST_F(opening, a_newer_format_is_refused_and_left_as_it_is) {
  make_closed_store();
  std::string sector = disk.contents().substr(0, disk::sector_bytes);
  storage::pack(sector.data() + 8, storage::format_version + 1);
  storage::sign_label(sector.data(), 0);
  disk.overwrite(0, 0, sector);
  disk.overwrite(0, disk::block_bytes, sector);
  options.salvage = true;
  EXPECT_THAT(refusal_without_a_write(), HasSubstr("newer"));
  EXPECT_THROW(check(), storage::store_error);
}

TEST_F(opening, a_device_that_holds_something_else_is_formatted_only_when_asked) {
  // Some file systems leave the first 64 KiB blank.
  std::string contents(33 * segment_bytes, '\0');
  contents.replace((64U << 10U) + 64, 8, "_BHRfS_M");
  disk.add_block_device(contents);
  options.salvage = true;
  EXPECT_THAT(refusal_without_a_write(), HasSubstr("--format"));
  EXPECT_THROW(check(), storage::store_error);
  options.format = true;
  put_cold_keys(10);
  EXPECT_EQ(count_intact(0, 10), 10U) << "a store is not formatted again";
}

TEST_F(opening, devices_may_come_in_any_order_but_not_be_missing_or_of_another_store) {
  const std::string blank(20 * segment_bytes, '\0');
  options.capacity_bytes.reset();
  disk.add_block_device(blank);
  disk.add_block_device(blank);
  open();
  const std::size_t total = fill();
  close();

  simulated_disk other(2);
  other.add_block_device(blank);
  options.seed = 2;
  running_store(other, options, clock).shut_down();

  const auto open_with = [&](std::initializer_list<std::string> devices) -> std::string {
    simulated_disk given(3);
    for (const std::string& each : devices) given.add_block_device(each);
    try {
      running_store reopened(given, options, clock);
      reopened.load();
      return std::to_string(reopened.stats().keys);
    } catch (const storage::store_error& refused) {
      EXPECT_EQ(given.counted().writes, 0U);
      return refused.what();
    }
  };
  EXPECT_EQ(open_with({disk.contents(1), disk.contents(0)}), std::to_string(total));
  EXPECT_THAT(open_with({disk.contents(0)}), HasSubstr("give them all"));
  EXPECT_THAT(open_with({disk.contents(1), blank}), HasSubstr("give them all"));
  EXPECT_THAT(open_with({disk.contents(0), disk.contents(1), other.contents()}),
              HasSubstr("another store"));
}

TEST(damaged_stores, of_the_fuzzers_corpus_and_at_random_are_refused_or_served_rightly) {
  for (const auto& file : std::filesystem::directory_iterator(SLOTWISE_CORPUS)) {
    EXPECT_NO_THROW(check_recovery(local::read_file(file.path()))) << file.path();
  }
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    EXPECT_NO_THROW(check_recovery(dice(seed).bytes(1 + 6 * (1 + seed % 3)))) << "seed " << seed;
  }
}

}  // namespace
}  // namespace slotwise::test
