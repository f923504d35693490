// Copying one store into another through its feed and its exports, while it is being written.
#include <deque>

#include "server/storage/on_store.hpp"
#include "server/storage/random_command.hpp"

namespace slotwise::test {
namespace {

class changes : public on_store, public storage::change_feed {
protected:
  struct fed {
    std::optional<hash_slot> slot;
    std::string bytes;
  };

  changes() {
    options.workers = 2;
    options.capacity_bytes = 64 * segment_bytes;
    for (const char* tag : {"a", "b", "c"}) {
      auto& names = mix.keys.emplace_back();
      for (int i = 0; i < 300; ++i)
        names.push_back("{" + std::string(tag) + "}" + std::to_string(i));
    }
    copy_disk.add_file();
    copy_disk.max_delay = 1;
  }

  void append(std::optional<hash_slot> slot, std::string_view change) override {
    stream.push_back({slot, std::string(change)});
  }
  bool backed_up() noexcept override { return stream_is_full; }

  void attach_feed() {
    for (std::size_t i = 0; i < store->workers(); ++i) store->worker(i).set_feed(this);
  }

  // It has another digest key, and another number of workers.
  void open_copy() {
    if (copy) copy->shut_down();
    copy.reset();
    copy.emplace(copy_disk,
                 storage::store_options{.workers = 3,
                                        .capacity_bytes = 200 * segment_bytes,
                                        .segment_bytes = segment_bytes,
                                        .seed = 99},
                 copy_clock);
    for (std::size_t i = 0; i < copy->workers(); ++i) copy->worker(i).limit_expiry(0);
    copy->load();
  }

  outcome apply(storage::partition& data, const fed& change) {
    return copy->run_on(data, "a change", [&](auto& loaded) {
      return data.apply(loaded, change.slot, change.bytes);
    });
  }

  void deliver() {
    for (; !stream.empty(); stream.pop_front()) {
      const fed& next = stream.front();
      for (std::size_t i = 0; i < copy->workers(); ++i) {
        if (next.slot && copy->worker_of(*next.slot) != i) continue;
        ASSERT_EQ(apply(copy->worker(i), next), outcome::done);
      }
    }
  }

  void write_at_random(dice& random, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      random_command command(random, mix, clock);
      const outcome result =
          store->run(command.slot(), [&](auto& data) { command.run(data, model); });
      if (result == outcome::full) continue;
      ASSERT_EQ(result, outcome::done);
      model.commit(0, {}, command.changed());
    }
  }

  key_states contents(running_store& of) {
    key_states found;
    for (const auto& names : mix.keys) {
      for (const std::string& name : names) {
        std::optional<key_state> state;
        EXPECT_EQ(of.run(slot_of(name), [&](auto& data) { state = read_whole(data, name); }),
                  outcome::done)
            << name;
        if (state) found[name] = *state;
      }
    }
    return found;
  }

  command_mix mix{
      .value_bytes = 1500, .piece_bytes = 16000, .erasing_percent = 10, .paged_percent = 20};
  store_model model{clock};
  std::deque<fed> stream;
  bool stream_is_full = false;
  simulated_disk copy_disk{2};
  storage::unix_ms copy_clock = clock;
  std::optional<running_store> copy;
};

TEST_F(changes, and_exports_make_an_exact_copy_under_renames_flushes_and_restarts_of_the_copy) {
  dice random(7);
  open();
  write_at_random(random, 2000);
  attach_feed();
  open_copy();
  std::size_t pieces = 0;
  for (const auto& names : mix.keys) {
    storage::export_cursor cursor(slot_of(names.front()));
    for (; cursor.stage != storage::export_cursor::phase::done; ++pieces) {
      std::string piece;
      storage::partition& source = store->owner(cursor.slot);
      ASSERT_EQ(
          store->run_on(source, "an export",
                        [&](auto& loaded) { return source.export_some(loaded, cursor, piece); }),
          outcome::done);
      append(cursor.slot, piece);
      write_at_random(random, 150);
      deliver();
      if (pieces % 2 == 0) open_copy();
    }
  }
  EXPECT_GE(pieces, 2 * mix.keys.size());
  EXPECT_GT(model.live().size(), 300U);
  EXPECT_TRUE(contents(*copy) == model.live());

  const hash_slot first = slot_of("a");
  storage::partition& source = store->owner(first);
  ASSERT_EQ(store->run_on(source, "a flush",
                          [&](auto& loaded) { return source.flush(loaded, {first, first}); }),
            outcome::done);
  deliver();
  EXPECT_EQ(copy->owner(first).usage(first).keys, 0U);
  EXPECT_GT(copy->stats().keys, 0U);
  EXPECT_TRUE(contents(*copy) == contents(*store));
}

TEST_F(changes, carry_evictions_of_whole_and_of_paged_values) {
  options.full = storage::when_full::evict;
  open();
  attach_feed();
  open_copy();
  const std::string page(6000, 'p');
  for (std::size_t i = 0; store->stats().evicted_keys < 500; ++i) {
    const std::string name = key(i);
    ASSERT_EQ(store->run(slot_of(name),
                         [&](storage::transaction& data) {
                           const auto object =
                               i % 2 == 0 ? data.create_object() : storage::object_id::none;
                           if (i % 2 == 0) data.put_page(object, 0, page);
                           data.put(name, {.object = object}, value(i));
                         }),
              outcome::done);
    deliver();
  }
  EXPECT_EQ(copy->stats().keys, store->stats().keys);
  EXPECT_EQ(copy->stats().evicted_keys, 0U);
}

TEST_F(changes, leave_expiry_to_the_source_however_fast_the_clock_of_the_copy_runs) {
  open();
  attach_feed();
  open_copy();
  ASSERT_EQ(put("k", "v", clock + 1000), outcome::done);
  deliver();
  copy_clock += 1'000'000;
  storage::partition& source = store->owner(slot_of("k"));
  for (const std::uint64_t keys_left : {1, 0}) {
    store->turns(600);
    copy->owner(slot_of("k")).limit_expiry(source.expiry_floor());
    copy->turns(100);
    EXPECT_EQ(copy->stats().keys, keys_left);
  }
}

TEST_F(changes, that_back_up_make_writes_wait) {
  open();
  put_keys(0, 1);
  attach_feed();
  stream_is_full = true;
  caller from(store->owner(slot_of("k")));
  const auto write = [](storage::transaction& data) { data.put("k", {}, "v"); };
  EXPECT_EQ(store->attempt(from, slot_of("k"), write), outcome::again);
  store->turns(100);
  EXPECT_FALSE(from.may_run);
  stream_is_full = false;
  EXPECT_EQ(store->finish(from, slot_of("k"), write), outcome::done);
}

TEST_F(changes, that_are_cut_short_are_refused_whole) {
  open();
  attach_feed();
  open_copy();
  const auto two_keys = [](storage::transaction& data) {
    data.put("{a}1", {}, "one");
    data.put("{a}2", {}, "two");
  };
  ASSERT_EQ(store->run(slot_of("a"), two_keys), outcome::done);
  stream.front().bytes.pop_back();
  EXPECT_EQ(apply(copy->owner(slot_of("a")), stream.front()), outcome::unreadable);
  EXPECT_EQ(copy->stats().keys, 0U);
}

}  // namespace
}  // namespace slotwise::test
