// Paged values on the real engine with next to no cache: against models, by their cost, and when
// their bytes are malformed.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "server/commands/on_paged_value.hpp"
#include "server/values/bitmap.hpp"
#include "server/values/hash_value.hpp"
#include "server/values/page_tree.hpp"
#include "server/values/string_value.hpp"

namespace slotwise::test {
namespace {

using storage::transaction;
using namespace values;  // The subject.
using text_map = std::map<std::string, std::string>;

class paged_values : public on_paged_value {
protected:
  int with_hash(const std::function<void(hash_value&)>& use) { return with_value(use); }

  void expect_tree(const text_map& model);

  // Sets `count` fields from `first`, with values of 100 bytes.
  void fill_hash(int first, int count) {
    with_hash([&](hash_value& hash) {
      for (int n = first; n < first + count; ++n) {
        hash.set(std::to_string(n), std::string(100, 'v'));
      }
    });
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
  with_hash([&](hash_value& hash) { hash.set("other", "v"); });
  with_hash([&](hash_value& hash) { hash.set(name, huge); });
  const std::size_t pages = page_sizes().size();
  with_hash([&](hash_value& hash) { hash.set(name, "short"); });
  with_hash([&](hash_value& hash) { hash.set(name, huge); });
  EXPECT_EQ(page_sizes().size(), pages);

  restart();
  std::string joined;
  EXPECT_EQ(with_hash([&](hash_value& hash) {
              if (const auto value = hash.find(name)) value->view(joined);
            }),
            5);  // The root, the leaf, the list, the pieces, and the one that has them all.
  EXPECT_TRUE(joined == huge);

  with_hash([&](hash_value& hash) { hash.erase(name); });
  EXPECT_LT(charged_bytes(), pages * 100);
  with_hash([&](hash_value& hash) { hash.erase("other"); });
  EXPECT_EQ(store->stats().keys, 0);
}

TEST_F(paged_values, one_field_of_a_large_hash_costs_a_few_pages_and_many_a_few_rounds) {
  for (int first = 0; first < 40'000; first += 10'000) fill_hash(first, 10'000);
  restart();
  fill_hash(40'000, 1);
  EXPECT_EQ(store->stats().cache_misses, 4);  // The root, and three levels.
  EXPECT_LT(store->stats().payload_bytes, 3 * page_tree::max_node_bytes);

  restart();
  EXPECT_EQ(with_hash([](hash_value& hash) { hash.visit_all([](const hash_field&) {}); }), 5);
  restart();
  EXPECT_LE(with_hash([](hash_value& hash) {
              for (int n = 0; n < 40'000; n += 20) hash.erase(std::to_string(n));
            }),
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

TEST_F(paged_values, bits_of_a_large_string_cost_their_own_pages) {
  constexpr std::uint64_t page_bits = 8 * storage::max_piece_bytes;
  run([&](transaction& data) {
    put_string(data, key, std::string(1 << 20, '\0'), storage::never);
  });
  restart();
  run([&](transaction& data) {
    bitmap bits(data, string_value(data, data.read(key)));
    bits.set({3 * page_bits + 7, 2}, 3);
    bits.set({60 * page_bits}, 1);
    bits.save(key);
  });
  EXPECT_EQ(store->stats().cache_misses, 3);
  EXPECT_LT(store->stats().payload_bytes, 3 * storage::max_piece_bytes);

  restart();
  std::uint64_t count = 0;
  run([&](transaction& data) {
    const string_value text(data, data.read(key));
    if (text.exists()) count = count_bits(text, {2 * page_bits + 1, 4 * page_bits});
  });
  EXPECT_EQ(count, 2);
  EXPECT_EQ(store->stats().cache_misses, 3);

  restart();
  std::optional<std::uint64_t> first;
  run([&](transaction& data) {
    const string_value text(data, data.read(key));
    first = find_bit(text, {0, 8 * text.size()}, true);
  });
  EXPECT_EQ(first, 3 * page_bits + 7);
  EXPECT_LE(store->stats().cache_misses, 1 + 2 * 4);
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
  with_hash([](hash_value& hash) { hash.set("long", std::string(70'000, 'v')); });
  with_hash([](hash_value& hash) { hash.set("long", std::string(20'000, 'v')); });
  expect_damage_to_do_no_harm(read_and_change);
}

}  // namespace
}  // namespace slotwise::test
