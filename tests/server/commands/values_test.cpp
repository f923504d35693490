// Paged values on the real engine with next to no cache: against models, by their cost, and when
// their bytes are malformed.
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "server/storage/running_store.hpp"
#include "server/values/hash_value.hpp"
#include "server/values/page_tree.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::test {
namespace {

using storage::outcome;
using storage::transaction;
using namespace values;  // The subject.
using text_map = std::map<std::string, std::string>;

class paged_values : public ::testing::Test {
protected:
  static constexpr std::uint64_t seed = 7;
  static constexpr std::string_view key = "key";

  paged_values() {
    std::cout << "seed " << seed << std::endl;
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
    const outcome result = store->run(slot_of(key), [&](transaction& data) {
      ++attempts;
      body(data);
    });
    EXPECT_EQ(name_of(result), name_of(outcome::done));
    return attempts;
  }

  static running_store::command on_hash(std::function<void(hash_value&)> use) {
    return [use = std::move(use)](transaction& data) {
      hash_value hash(data, data.read(key));
      if (data.incomplete()) return;
      use(hash);
      hash.save(key);
    };
  }

  // Keeps a bare tree under the key.
  void with_tree(const std::function<void(page_tree&)>& use) {
    run([&](transaction& data) {
      const auto stored = data.read(key);
      if (data.incomplete()) return;
      decoder in(stored ? stored->value : "");
      page_pool pages = stored ? page_pool(data, stored->info.object, in) : page_pool(data);
      page_tree tree = stored ? page_tree(pages, in) : page_tree(pages);
      use(tree);
      std::string root;
      pages.save(root);
      tree.save(root);
      data.put(key, {.object = pages.object()}, root);
    });
  }

  void expect_tree(const text_map& model);

  // Of the value's object: the size of each page.
  std::vector<std::size_t> page_sizes() {
    std::vector<std::size_t> sizes;
    run([&](transaction& data) {
      const auto stored = data.read(key);
      sizes.resize(stored ? decoder(stored->value).fixed<page_number>() : 0);
      for (page_number page = 0; page < sizes.size(); ++page) {
        sizes[page] = data.read_page(stored->info.object, page).value_or("").size();
      }
    });
    return sizes;
  }

  // Sets `count` fields from `first`, with values of 100 bytes.
  void fill_hash(int first, int count) {
    run(on_hash([&](hash_value& hash) {
      for (int n = first; n < first + count; ++n)
        hash.set(std::to_string(n), std::string(100, 'v'));
    }));
  }

  dice random{seed};
  simulated_disk disk{seed};
  storage::unix_ms clock = 1'000'000;
  std::optional<running_store> store;

private:
  void open() {
    store.emplace(disk, storage::store_options{.capacity_bytes = 256 << 20, .cache_bytes = 0},
                  clock);
    store->load();
  }
};

void paged_values::expect_tree(const text_map& model) {
  const std::vector<std::pair<std::string, std::string>> entries(model.begin(), model.end());
  const std::size_t first = random.below(entries.size() + 1);
  const std::size_t count = random.one_in(4) ? entries.size() : random.below(30);
  const std::string probe =
      first < entries.size() ? entries[first].first : std::string(255, '\xff');

  std::vector<std::pair<std::string, std::string>> visited;
  std::optional<std::uint64_t> rank;
  std::optional<std::string> found;
  with_tree([&](page_tree& tree) {
    EXPECT_EQ(tree.size(), entries.size());
    visited.clear();
    tree.visit(first, count, [&](tree_cell cell) { visited.emplace_back(cell.key, cell.payload); });
    rank = tree.rank_of(probe);
    found = tree.find(probe);
  });
  EXPECT_TRUE(std::ranges::equal(
      visited, std::span(entries).subspan(first, std::min(count, entries.size() - first))));
  EXPECT_EQ(rank, first);
  EXPECT_TRUE(first < entries.size() ? found == entries[first].second : !found);
}

TEST_F(paged_values, a_tree_matches_a_map_while_it_grows_and_shrinks) {
  text_map model;
  std::size_t most_pages = 0;
  for (int step = 0; (step < 300 || !model.empty()) && !HasFailure(); ++step) {
    const bool growing = step < 100 || (step >= 200 && step < 260);
    std::vector<std::pair<std::string, std::optional<std::string>>> changes;
    for (std::uint64_t left = random.below(100); left > 0; --left) {
      // Keys that start alike make long separators, and so a tall tree.
      std::string name = std::string(250, 'k') + random.bytes(random.below(5));
      const auto near = model.lower_bound(name);
      const bool puts = growing ? !random.one_in(5) : random.one_in(8) && step < 300;
      if (near != model.end() && (!puts || random.one_in(4))) name = near->first;
      if (puts) {
        const std::size_t most = page_tree::max_entry_bytes - name.size();
        model[name] = random.bytes(random.one_in(4) ? most : random.below(most));
        changes.emplace_back(name, model[name]);
      } else {
        model.erase(name);
        changes.emplace_back(name, std::nullopt);
      }
    }
    with_tree([&](page_tree& tree) {
      for (const auto& [name, payload] : changes) {
        payload ? tree.put({name, *payload}) : tree.erase(name);
      }
    });
    expect_tree(model);
    if (step == 99) most_pages = page_sizes().size();
  }

  // The pages of the second growth were those of the first. Only the top and their lists are left.
  const auto sizes = page_sizes();
  EXPECT_GT(most_pages, 500);  // An inner node holds 30 of these keys, so the tree was tall.
  EXPECT_LT(sizes.size(), most_pages * 11 / 10);
  EXPECT_LE(std::ranges::count_if(sizes, [](std::size_t size) { return size > 0; }), 3);
}

TEST_F(paged_values, long_names_and_values_give_their_pages_back) {
  const std::string name = random.bytes(20'000);
  const std::string huge = random.bytes(17 << 20);  // Even the list of its pages needs a page.
  run(on_hash([&](hash_value& hash) { hash.set("other", "v"); }));
  run(on_hash([&](hash_value& hash) { hash.set(name, huge); }));
  const std::size_t pages = page_sizes().size();
  run(on_hash([&](hash_value& hash) { hash.set(name, "short"); }));
  run(on_hash([&](hash_value& hash) { hash.set(name, huge); }));
  EXPECT_EQ(page_sizes().size(), pages);

  restart();
  std::string joined;
  EXPECT_EQ(run(on_hash([&](hash_value& hash) {
              if (const auto value = hash.find(name)) value->view(joined);
            })),
            5);  // The root, the leaf, the list, the pieces, and the one that has them all.
  EXPECT_TRUE(joined == huge);

  run(on_hash([&](hash_value& hash) { hash.erase(name); }));
  EXPECT_LT(store->owner(slot_of(key)).usage(slot_of(key)).stored_bytes, pages * 100);
  run(on_hash([&](hash_value& hash) { hash.erase("other"); }));
  EXPECT_EQ(store->stats().keys, 0);
}

TEST_F(paged_values, one_field_of_a_large_hash_costs_a_few_pages_and_many_a_few_rounds) {
  for (int first = 0; first < 40'000; first += 10'000) fill_hash(first, 10'000);
  restart();
  fill_hash(40'000, 1);
  EXPECT_EQ(store->stats().cache_misses, 4);  // The root, and three levels.
  EXPECT_LT(store->stats().payload_bytes, 3 * page_tree::max_node_bytes);

  restart();
  EXPECT_EQ(run(on_hash([](hash_value& hash) { hash.visit_all([](const hash_field&) {}); })), 5);
  restart();
  EXPECT_LE(run(on_hash([](hash_value& hash) {
              for (int n = 0; n < 40'000; n += 20) hash.erase(std::to_string(n));
            })),
            7);
}

TEST_F(paged_values, a_part_of_a_large_string_costs_its_own_pages) {
  std::string model = random.bytes(1 << 20);
  run([&](transaction& data) { put_string(data, key, model, storage::never); });
  restart();
  const std::size_t offset = 5 * storage::max_piece_bytes - 2;
  const std::string bytes = random.bytes(3 * storage::max_piece_bytes);
  run([&](transaction& data) { string_value(data, data.read(key)).put_with(key, offset, bytes); });
  EXPECT_EQ(store->stats().cache_misses, 3);  // The root, and the two that are changed in part.
  EXPECT_LT(store->stats().payload_bytes, 5 * storage::max_piece_bytes);

  std::string joined;
  run([&](transaction& data) { string_value(data, data.read(key)).view(joined); });
  EXPECT_TRUE(joined == model.replace(offset, bytes.size(), bytes));
}

// Changes one byte, mostly near the start where the structure is, and may cut the rest short.
std::string damaged(std::string_view bytes, dice& random) {
  std::string changed(
      bytes.substr(0, random.one_in(5) ? random.below(bytes.size() + 1) : SIZE_MAX));
  if (!changed.empty()) {
    const std::size_t reach = random.one_in(3) ? changed.size() : 40;
    changed[random.below(std::min(changed.size(), reach))] =
        static_cast<char>(random.below(random.one_in(2) ? 12 : 256));
  }
  return changed;
}

void read_and_change(transaction& data, const storage::record& stored) {
  std::string joined;
  hash_value hash(data, stored);
  hash.scan(0, 150, [&](const hash_field& field) { field.value.view(joined); });
  hash.set("long", std::string(3000, 'v'));
  for (int n = 0; n < 20; ++n) hash.set("new" + std::to_string(n), std::string(1400, 'v'));
  for (int n = 0; n < 20; ++n) hash.erase("new" + std::to_string(n));
}

TEST_F(paged_values, malformed_bytes_are_unreadable_and_do_no_harm) {
  fill_hash(0, 200);
  run(on_hash([](hash_value& hash) { hash.set("long", std::string(70'000, 'v')); }));
  run(on_hash([](hash_value& hash) { hash.set("long", std::string(20'000, 'v')); }));
  const std::size_t pages = page_sizes().size();

  int noticed = 0;
  for (int trial = 0; trial < 400; ++trial) {
    const outcome result = store->run(slot_of(key), [&](transaction& data) {
      auto stored = data.read(key);
      if (!stored) return;
      const storage::object_id object = stored->info.object;
      for (page_number page = 0; page < pages; ++page) data.read_page(object, page);
      if (data.incomplete()) return;

      const auto page = static_cast<page_number>(random.below(pages + 3));
      const std::string bytes =
          damaged(page < pages ? *data.read_page(object, page) : stored->value, random);
      if (page < pages) {
        data.put_page(object, page, bytes);
      } else {
        stored->value = bytes;
        if (page == pages) stored->info.object = storage::object_id::none;  // As if it were packed.
      }
      read_and_change(data, *stored);
      noticed += data.incomplete();
      data.fail_as_unreadable();  // So that the damage is not kept.
    });
    ASSERT_EQ(name_of(result), name_of(outcome::unreadable));
  }
  EXPECT_GT(noticed, 100);
  EXPECT_LT(noticed, 400);
}

}  // namespace
}  // namespace slotwise::test
