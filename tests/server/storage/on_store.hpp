// The fixture of the engine's tests: a small store on a simulated disk, used one command at a time.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "server/storage/running_store.hpp"

namespace slotwise::storage {
inline void PrintTo(outcome result, std::ostream* out) { *out << test::name_of(result); }
}  // namespace slotwise::storage

namespace slotwise::test {

using storage::outcome;
using ::testing::HasSubstr;
using kind = disk::operation::kind;

class on_store : public ::testing::Test {
protected:
  static constexpr std::uint32_t segment_bytes = 64U << 10U;
  static constexpr std::string_view absent = "(absent)";
  static constexpr std::string_view unreadable = "(unreadable)";

  on_store() {
    options.segment_bytes = segment_bytes;
    options.capacity_bytes = 33 * segment_bytes;
    options.cache_bytes = 0;
    options.seed = 1;
    options.warn = [this](std::string_view text) { warnings.emplace_back(text); };
    disk.max_delay = 1;
  }

  /// Kills the store that is running, if one is. The disk gets a file if it has no device.
  void open() {
    store.reset();
    if (disk.device_count() == 0) disk.add_file();
    store.emplace(disk, options, clock).load();
  }
  void close() {
    store->shut_down();
    store.reset();
  }
  void restart() {
    close();
    open();
  }
  void lose_power_and_open() {
    store.reset();
    disk.cut_power_losing_all();
    open();
  }

  /// Why the store does not open.
  std::string refusal() {
    try {
      open();
    } catch (const storage::store_error& refused) {
      store.reset();

      return refused.what();
    }
    return "no refusal";
  }

  storage::check_report check() { return storage::check_store(*disk.make_queue()); }

  static std::string key(std::size_t number) { return "key:" + std::to_string(number); }
  /// Says whose it is, so that it can be found on the disk.
  static std::string value(std::size_t number, std::size_t size = 1000, char fill = '.') {
    std::string text = "value:" + std::to_string(number) + fill;
    text.resize(size, fill);
    return text;
  }

  outcome put(const std::string& name, std::string_view bytes,
              storage::unix_ms expires_at = storage::never) {
    return store->run(slot_of(name),
                      [&](auto& changes) { changes.put(name, {.expires_at = expires_at}, bytes); });
  }
  outcome erase(const std::string& name) {
    return store->run(slot_of(name), [&](auto& changes) { changes.erase(name); });
  }
  std::string get(const std::string& name) {
    std::string found;
    return store->run(slot_of(name), reader(name, found)) == outcome::done
               ? found
               : std::string(unreadable);
  }
  static running_store::command reader(const std::string& name, std::string& found) {
    return [name, &found](storage::transaction& reading) {
      const auto record = reading.read(name);
      found = record ? record->value : absent;
    };
  }

  void put_keys(std::size_t first, std::size_t end, std::size_t size = 1000) {
    for (std::size_t i = first; i < end; ++i) ASSERT_EQ(put(key(i), value(i, size)), outcome::done);
  }
  /// How many of these keys hold what `put_keys` wrote.
  std::size_t count_intact(std::size_t first, std::size_t end) {
    std::size_t intact = 0;
    for (std::size_t i = first; i < end; ++i) intact += get(key(i)) == value(i) ? 1 : 0;
    return intact;
  }
  /// Gives the number of keys written, from 0, before one was refused as `full`.
  std::size_t fill(storage::unix_ms expires_at = storage::never) {
    std::size_t count = 0;
    outcome result = outcome::done;
    while (count < 100'000 &&
           (result = put(key(count), value(count), expires_at)) == outcome::done) {
      ++count;
    }
    EXPECT_EQ(result, outcome::full);
    return count;
  }
  /// Overwrites a few keys of its own until so many more segments have been cleaned.
  void churn(std::uint64_t segments) {
    const std::uint64_t goal = store->stats().cleaned_segments + segments;
    for (std::size_t i = 0; store->stats().cleaned_segments < goal; ++i) {
      ASSERT_LT(i, 100'000U) << "nothing is being cleaned";
      ASSERT_EQ(put("churn:" + std::to_string(i % 8), value(0, 4000, 'c')), outcome::done);
    }
  }

  /// So that `put_keys(0, ...)`'s records can only be had from the device.
  void put_cold_keys(std::size_t count) {
    open();
    put_keys(0, count);
    restart();
  }

  void hold(kind held) {
    disk.hold = [held](const disk::operation& work) { return work.what == held; };
  }

  simulated_disk disk{1};
  storage::store_options options;
  storage::unix_ms clock = 1'000'000;
  std::vector<std::string> warnings;
  std::optional<running_store> store;
};

}  // namespace slotwise::test
