// Streams on the real engine: by their cost, and when their bytes are malformed.
// SLOTWISE_STREAM_ENTRIES is the length at which the cost of appending is measured.
#include <array>
#include <iostream>

#include "server/commands/on_paged_value.hpp"
#include "server/values/stream_value.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

using values::all_entries;
using values::stream_value;

class stream_values : public on_paged_value {
protected:
  int with_stream(const std::function<void(stream_value&)>& use) { return with_value(use); }

  static void append(stream_value& stream, std::uint64_t count, std::size_t bytes = 100) {
    const std::string text(bytes, 'v');
    for (; count > 0; --count) {
      const std::uint64_t ms = 1'700'000'000'000 + stream.history().entries_added;
      stream.append({ms, 0}, std::array<std::string_view, 2>{"field", text});
    }
  }

  // A new consumer of a new group takes every entry.
  static void deliver_all(stream_value& stream, const std::string& group_and_consumer) {
    const auto group = stream.groups().add(group_and_consumer, {}, 0);
    const auto consumer = stream.groups().add_consumer(group, group_and_consumer, 1);
    for (const auto& entry : stream.first({}, all_entries)) {
      stream.groups().put(group, {entry.id, consumer.number, 1});
    }
  }
};

TEST_F(stream_values, a_small_one_with_a_group_is_one_record) {
  with_stream([](stream_value& stream) {
    append(stream, 20);
    deliver_all(stream, "name");
  });
  restart();
  with_stream([](stream_value& stream) {
    EXPECT_EQ(stream.last({}, all_entries).size(), 20U);
    EXPECT_EQ(stream.groups().count_pending(stream.groups().all().at(0)), 20U);
  });
  EXPECT_EQ(store->stats().cache_misses, 1U);
}

TEST_F(stream_values, an_append_to_a_long_one_costs_about_one_small_record) {
  const std::uint64_t length = test_setting("SLOTWISE_STREAM_ENTRIES", 20'000);
  for (std::uint64_t made = 0; made < length; made += 10'000) {
    with_stream([](stream_value& stream) { append(stream, 10'000); });
  }
  restart();
  constexpr std::uint64_t appends = 200;
  const storage::partition_stats before = store->stats();
  for (std::uint64_t made = 0; made < appends; ++made) {
    with_stream([](stream_value& stream) { append(stream, 1); });
    ASSERT_EQ(name_of(store->sync()), "done");
  }
  const storage::partition_stats after = store->stats();
  const std::uint64_t reads = after.device_reads - before.device_reads;
  const std::uint64_t written = (after.payload_bytes - before.payload_bytes) / appends;
  std::cout << reads << " reads for " << appends << " appends, each of which wrote " << written
            << " bytes; " << after.index_bytes << " bytes of index for " << charged_bytes() << '\n';
  EXPECT_LT(reads, 2 * appends);
  EXPECT_LT(written, 4096U);
}

TEST_F(stream_values, entries_groups_and_names_give_their_pages_back) {
  const std::string long_name(40'000, 'n');
  const auto fill = [&](stream_value& stream) {
    append(stream, 2000);
    append(stream, 5, 50'000);
    deliver_all(stream, long_name + "1");
    deliver_all(stream, long_name + "2");
  };
  with_stream(fill);
  const std::uint64_t full = charged_bytes();
  with_stream([&](stream_value& stream) {
    values::stream_groups& groups = stream.groups();
    if (const auto group = groups.find(long_name + "1")) {
      for (const auto& consumer : groups.consumers(*group)) groups.erase(*group, consumer);
    }
    for (const auto& group : groups.all()) groups.erase(group);
    stream.erase(stream.history().last_id);
    stream.trim(stream.size());
  });
  EXPECT_LT(charged_bytes(), full / 50);
  with_stream(fill);
  EXPECT_LT(charged_bytes(), full + full / 50);
}

void read_and_change_stream(stream_value& stream) {
  std::string joined;
  for (const auto& entry : stream.last({}, all_entries)) stream.texts_of(entry, joined);
  for (const auto& group : stream.groups().all()) {
    stream.groups().pending_ids(group);
    for (const auto& consumer : stream.groups().consumers(group)) {
      stream.groups().name_of(group, consumer.number).view(joined);
      stream.groups().erase(group, consumer);
    }
    stream.groups().erase(group);
  }
  for (int count = 0; count < 4; ++count) {
    const std::string text(1400, 'v');
    const auto id = stream.history().last_id.next();
    if (id) stream.append(*id, std::array<std::string_view, 2>{"field", text});
  }
  stream.trim(stream.in_whole_batches(stream.size() / 2));
}

TEST_F(stream_values, malformed_bytes_are_unreadable_and_do_no_harm) {
  with_stream([](stream_value& stream) {
    append(stream, 1, 2000);
    append(stream, 150, 30);
    deliver_all(stream, "name");
  });
  expect_damage_to_do_no_harm([](storage::transaction& data, const storage::record& stored) {
    stream_value stream(data, stored);
    read_and_change_stream(stream);
  });
}

}  // namespace
}  // namespace slotwise::test
