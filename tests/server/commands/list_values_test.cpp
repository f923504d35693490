// Lists, and the calls of a tree that go by ranks: against models, and by their cost.
// SLOTWISE_LIST_ELEMENTS sets the size of the list whose cost is measured.
#include <slotwise/proto/text.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>

#include "server/commands/on_paged_value.hpp"
#include "server/values/list_value.hpp"
#include "server/values/set_value.hpp"
#include "support/test_setting.hpp"

namespace slotwise::test {
namespace {

using values::blob;
using values::direction;
using values::list_value;
using element_list = std::vector<std::string>;

class stored_list : public on_paged_value {
protected:
  int with_list(const std::function<void(list_value&)>& use) { return with_value(use); }

  void insert(std::size_t rank, const element_list& elements) {
    const std::vector<std::string_view> views(elements.begin(), elements.end());
    with_list([&](list_value& list) { list.insert(rank, views); });
    model.insert(at(rank), elements.begin(), elements.end());
  }

  void erase(std::size_t first, std::size_t count) {
    with_list([&](list_value& list) { list.erase(first, count); });
    model.erase(at(first), at(std::min(first + count, model.size())));
  }

  // Elements of 100 bytes that start with their ranks.
  void fill(std::size_t count) {
    while (model.size() < count) {
      element_list batch(std::min<std::size_t>(count - model.size(), 20'000));
      std::size_t rank = model.size();
      for (std::string& each : batch) (each = std::to_string(rank++)).resize(100);
      insert(model.size(), batch);
    }
  }

  std::string some_element() {
    if (random.one_in(3)) return "same";
    return random.bytes(random.one_in(40) ? random.between(1499, 20'000) : random.below(600));
  }

  void change_at_random(bool growing);
  void expect_model();

  std::uint64_t stored_bytes() {
    std::uint64_t bytes = 0;
    run([&](storage::transaction& data) { bytes = data.stored_bytes(key); });
    return bytes;
  }

  element_list::iterator at(std::size_t rank) {
    return model.begin() + static_cast<std::ptrdiff_t>(rank);
  }

  element_list model;
};

void stored_list::change_at_random(bool growing) {
  const std::size_t rank =
      random.one_in(3) ? random.below(2) * model.size() : random.below(model.size() + 1);
  const std::uint64_t way = random.below(growing ? 8 : 4);
  if (way >= 3 || rank == model.size()) {
    element_list added(random.between(1, growing && random.one_in(3) ? 150 : 3));
    for (std::string& each : added) each = some_element();
    insert(rank, added);
  } else if (way == 0) {
    model[rank] = some_element();
    with_list([&](list_value& list) { list.replace(rank, model[rank]); });
  } else if (way == 1) {
    erase(rank, random.between(1, growing ? 40 : 400));
  } else {
    std::vector<std::uint64_t> ranks;
    for (std::size_t next = rank; next < model.size() && ranks.size() < 40;
         next += random.between(1, 4)) {
      ranks.push_back(next);
    }
    with_list([&](list_value& list) { list.erase_each(ranks); });
    for (; !ranks.empty(); ranks.pop_back()) model.erase(at(ranks.back()));
  }
}

void stored_list::expect_model() {
  const bool forward = random.one_in(2);
  const direction way = forward ? direction::forward : direction::backward;
  const std::size_t first = random.one_in(8) ? 0 : random.below(model.size() + 1);
  const std::size_t count = first == 0 ? model.size() : random.below(30);
  element_list expected(at(first), at(std::min(first + count, model.size())));
  if (!forward) std::ranges::reverse(expected);

  const std::size_t most_matches = random.between(1, 50);
  std::vector<std::uint64_t> matches;
  for (std::size_t done = 0; done < model.size() && matches.size() < most_matches; ++done) {
    const std::size_t rank = forward ? done : model.size() - 1 - done;
    if (model[rank] == "same") matches.push_back(rank);
  }

  element_list visited;
  std::vector<std::uint64_t> found;
  with_list([&](list_value& list) {
    EXPECT_EQ(list.size(), model.size());
    visited.clear();
    found.clear();
    std::string joined;
    list.visit(
        first, count, [&](const blob& each) { visited.emplace_back(each.view(joined)); }, way);
    list.search("same", way, list.size(), [&](std::uint64_t rank) {
      found.push_back(rank);
      return found.size() < most_matches;
    });
  });
  EXPECT_TRUE(visited == expected);
  EXPECT_EQ(found, matches);
}

TEST_F(stored_list, matches_a_vector_while_it_grows_and_shrinks) {
  for (int step = 0; step < 400 && !HasFailure(); ++step) {
    change_at_random(step % 200 < 130);
    expect_model();
    if (step == 130) restart();
  }
  insert(0, element_list(600, "same"));
  erase(1, model.size());
  expect_model();
  // Only the top and the lists of free pages are left.
  EXPECT_LE(std::ranges::count_if(page_sizes(), [](std::size_t size) { return size > 0; }), 2);
  erase(0, 1);
  EXPECT_EQ(store->stats().keys, 0);
}

TEST_F(stored_list, any_range_of_a_tall_tree_is_erased_and_the_rest_is_still_found_by_key) {
  std::map<std::string, std::string> entries;
  for (int round = 0; round < 30 && !HasFailure(); ++round) {
    // Keys that start alike make long separators, and so a tall tree.
    std::vector<std::string> added(entries.size() < 400 ? 1200 : 0);
    for (std::string& name : added) {
      name = std::string(245, 'k') + random.bytes(8);
      entries[name] = std::string(1500, name.back());
    }
    with_tree([&](values::page_tree& tree) {
      for (const std::string& name : added) tree.put({name, entries[name]});
    });

    const std::size_t first = round % 3 == 0 ? random.below(2) : random.below(entries.size());
    const std::size_t count = round == 15 ? entries.size() : random.below(entries.size() / 2);
    with_tree([&](values::page_tree& tree) { tree.erase_ranks(first, count); });
    auto next = std::next(entries.begin(), static_cast<std::ptrdiff_t>(first));
    for (std::size_t left = count; left > 0 && next != entries.end(); --left) {
      next = entries.erase(next);
    }

    std::size_t in_place = 0;
    with_tree([&](values::page_tree& tree) {
      EXPECT_EQ(tree.size(), entries.size());
      std::uint64_t rank = in_place = 0;
      for (const auto& [name, payload] : entries) {
        in_place += rank % 7 != 0 || (tree.rank_of(name) == rank && tree.find(name) == payload);
        ++rank;
      }
    });
    EXPECT_EQ(in_place, entries.size());
  }
  with_tree([&](values::page_tree& tree) { tree.erase_ranks(0, SIZE_MAX); });
  EXPECT_LE(std::ranges::count_if(page_sizes(), [](std::size_t size) { return size > 0; }), 2);
}

TEST_F(stored_list, a_change_costs_a_few_pages_and_a_search_a_few_rounds) {
  const auto size = test_setting("SLOTWISE_LIST_ELEMENTS", 60'000);
  fill(size);
  restart();
  EXPECT_LT(store->stats().index_bytes, size * 100 / 50 + 200'000);  // The last is the store's own.

  constexpr std::size_t pushes = 100;
  insert(0, {std::string(100, 'x')});
  EXPECT_EQ(store->stats().cache_misses, 4);  // The root, and three levels.
  for (std::size_t done = 1; done < pushes; ++done) insert(0, {std::string(100, 'x')});
  const storage::partition_stats cost = store->stats();
  std::cout << cost.payload_bytes / pushes << " bytes for each push, " << cost.index_bytes
            << " of index\n";
  EXPECT_LT(cost.payload_bytes, pushes * 3 * values::page_tree::max_node_bytes);

  const auto search_for = [&](std::size_t rank) {
    restart();
    return with_list([&](list_value& list) {
      list.search(model[rank], direction::forward, list.size(), [](auto) { return false; });
    });
  };
  search_for(pushes);
  EXPECT_LT(store->stats().cache_misses, 12);
  EXPECT_LT(search_for(model.size() - 1), 30);

  restart();
  const std::uint64_t before = stored_bytes();
  erase(1, model.size() - 2);
  EXPECT_LT(store->stats().cache_misses, 20 + size / 5000);  // Inner nodes, and hardly a leaf.
  EXPECT_LT(stored_bytes(), before / 50);
  expect_model();
}

TEST_F(stored_list, the_size_of_a_key_is_what_its_slot_is_charged) {
  EXPECT_EQ(stored_bytes(), 0);
  for (const std::size_t size : {3, 1000, 1010}) {
    std::uint64_t before_commit = 0;
    run([&](storage::transaction& data) {
      list_value list(data, data.read(key));
      list.insert(0, std::vector<std::string_view>(size, "an element"));
      list.save(key);
      before_commit = data.stored_bytes(key);
    });
    EXPECT_EQ(stored_bytes(), charged_bytes());
    EXPECT_EQ(before_commit, charged_bytes());
  }
}

TEST_F(stored_list, adding_a_member_that_a_set_has_writes_nothing) {
  with_value<values::set_value>([](values::set_value& set) {
    for (int n = 0; n < 2000; ++n) set.add(std::to_string(n));
  });
  restart();
  bool added = true;
  with_value<values::set_value>([&](values::set_value& set) { added = set.add("7"); });
  EXPECT_FALSE(added);
  EXPECT_EQ(store->stats().payload_bytes, 0);
}

TEST_F(stored_list, malformed_bytes_are_unreadable_and_do_no_harm) {
  fill(250);
  insert(100, {std::string(20'000, 'v'), std::string(40'000, 'v')});
  erase(101, 1);
  const std::string filler(1400, 'v');
  expect_damage_to_do_no_harm([&](storage::transaction& data, const storage::record& stored) {
    list_value list(data, stored);
    list.search(model[100], direction::backward, 200, [](auto) { return true; });
    list.insert(list.size() / 2, std::vector<std::string_view>(12, filler));
    list.replace(3, filler);
    list.erase_each(std::vector<std::uint64_t>{0, 1, 70, 71, 200});
    list.erase(5, 220);
    list.save(key);
  });
}

}  // namespace
}  // namespace slotwise::test
