// A fixture with one value on the real engine, on a simulated disk and with next to no cache.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "server/storage/running_store.hpp"
#include "server/values/page_tree.hpp"

namespace slotwise::test {

class on_paged_value : public ::testing::Test {
protected:
  static inline const char* const chosen_seed = std::getenv("SLOTWISE_VALUES_SEED");
  static inline const std::uint64_t seed = chosen_seed != nullptr ? std::stoull(chosen_seed) : 7;
  static constexpr std::string_view key = "key";

  on_paged_value() {
    std::cout << "SLOTWISE_VALUES_SEED=" << seed << std::endl;
    disk.add_file();
    open();
  }

  void restart() {
    store->shut_down();
    store.reset();
    open();
  }

  // Gives the number of attempts.
  int run(const running_store::command& body) {
    int attempts = 0;
    const storage::outcome result = store->run(slot_of(key), [&](storage::transaction& data) {
      ++attempts;
      body(data);
    });
    EXPECT_EQ(name_of(result), name_of(storage::outcome::done));
    return attempts;
  }

  // Runs `use` on the `Value` under the key, and stores what it changes. Gives the number of
  // attempts.
  template <class Value>
  int with_value(const std::function<void(Value&)>& use) {
    return run([&](storage::transaction& data) {
      Value value(data, data.read(key));
      if (data.incomplete()) return;
      use(value);
      value.save(key);
    });
  }

  std::uint64_t charged_bytes() {
    return store->owner(slot_of(key)).usage(slot_of(key)).stored_bytes;
  }

  // Keeps a bare tree under the key.
  void with_tree(const std::function<void(values::page_tree&)>& use) {
    run([&](storage::transaction& data) {
      const auto stored = data.read(key);
      if (data.incomplete()) return;
      values::decoder in(stored ? stored->value : "");
      values::page_pool pages =
          stored ? values::page_pool(data, stored->info.object, in) : values::page_pool(data);
      values::page_tree tree = stored ? values::page_tree(pages, in) : values::page_tree(pages);
      use(tree);
      std::string root;
      pages.save(root);
      tree.save(root);
      data.put(key, {.object = pages.object()}, root);
    });
  }

  // Of the value's object: the size of each page.
  std::vector<std::size_t> page_sizes() {
    std::vector<std::size_t> sizes;
    run([&](storage::transaction& data) {
      const auto stored = data.read(key);
      sizes.resize(stored ? values::decoder(stored->value).fixed<values::page_number>() : 0);
      for (values::page_number page = 0; page < sizes.size(); ++page) {
        sizes[page] = data.read_page(stored->info.object, page).value_or("").size();
      }
    });
    return sizes;
  }

  void expect_damage_to_do_no_harm(
      const std::function<void(storage::transaction&, const storage::record&)>& use) {
    const std::size_t pages = page_sizes().size();

    int noticed = 0;
    for (int trial = 0; trial < 400; ++trial) {
      const storage::outcome result = store->run(slot_of(key), [&](storage::transaction& data) {
        auto stored = data.read(key);
        if (!stored) return;
        const storage::object_id object = stored->info.object;
        for (values::page_number page = 0; page < pages; ++page) data.read_page(object, page);
        if (data.incomplete()) return;

        const auto page = static_cast<values::page_number>(random.below(pages + 3));
        const std::string bytes =
            damaged(page < pages ? *data.read_page(object, page) : stored->value);
        if (page < pages) {
          data.put_page(object, page, bytes);
        } else {
          stored->value = bytes;
          if (page == pages) {
            stored->info.object = storage::object_id::none;  // As if it were packed.
          }
        }
        use(data, *stored);
        noticed += data.incomplete();
        data.fail_as_unreadable();  // So that the damage is not kept.
      });
      ASSERT_EQ(name_of(result), name_of(storage::outcome::unreadable));
    }
    EXPECT_GT(noticed, 100);
    EXPECT_LT(noticed, 400);
  }

  dice random{seed};
  simulated_disk disk{seed};
  storage::unix_ms clock = 1'000'000;
  std::optional<running_store> store;

private:
  // Changes one byte, mostly near the start where the structure is, and may cut the rest short.
  std::string damaged(std::string_view bytes) {
    std::string changed(
        bytes.substr(0, random.one_in(5) ? random.below(bytes.size() + 1) : SIZE_MAX));
    if (!changed.empty()) {
      const std::size_t reach = random.one_in(3) ? changed.size() : 40;
      changed[random.below(std::min(changed.size(), reach))] =
          static_cast<char>(random.below(random.one_in(2) ? 12 : 256));
    }
    return changed;
  }

  void open() {
    store.emplace(disk, storage::store_options{.capacity_bytes = 256 << 20, .cache_bytes = 0},
                  clock);
    store->load();
  }
};

}  // namespace slotwise::test
