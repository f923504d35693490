// Sorted sets on the real engine with next to no cache: against a model, by their cost, and when
// their bytes are malformed.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/commands/on_paged_value.hpp"
#include "server/values/sorted_set_value.hpp"

namespace slotwise::test {
namespace {

using scored_texts = std::vector<std::pair<double, std::string>>;
using values::sorted_set_value;

class sorted_sets : public on_paged_value {
protected:
  int with_set(const std::function<void(sorted_set_value&)>& use) { return with_value(use); }

  // Most start alike for about as long as a key is, or longer; some need pages of their own.
  std::string random_member() {
    constexpr auto starts = std::to_array<std::size_t>({0, 0, 244, 246, 300, 300, 1400, 1600});
    std::string member(starts.at(random.below(starts.size())), 'm');
    for (auto left = random.below(6); left > 0; --left) {
      member.push_back("\0\1\2\xff"[random.below(4)]);
    }
    return member;
  }

  double random_score() {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr auto scores = std::to_array({0.0, -0.0, 0.0, 0.0, 5e-324, -1.5, infinity, -infinity});
    return scores.at(random.below(scores.size()));
  }

  scored_texts model_in_order() const {
    scored_texts all;
    for (const auto& [member, score] : model) all.emplace_back(score, member);
    std::ranges::sort(all);
    return all;
  }

  void change_at_random(bool growing);
  void expect_model();

  std::map<std::string, double> model;
};

void sorted_sets::change_at_random(bool growing) {
  std::vector<std::pair<std::string, std::optional<double>>> changes;
  for (auto left = random.below(30); left > 0; --left) {
    std::string member = random_member();
    const bool sets = random.one_in(6) != growing;
    if (const auto near = model.lower_bound(member); !sets && near != model.end()) {
      member = near->first;
    }
    model.erase(member);
    if (sets) model[member] = random_score();
    changes.emplace_back(member, sets ? std::optional(model[member]) : std::nullopt);
  }
  const scored_texts all = model_in_order();
  const std::size_t first = random.below(all.size() + 1);
  const std::size_t count = std::min(random.below(growing ? 4 : 60), all.size() - first);
  for (std::size_t rank = first; rank < first + count; ++rank) model.erase(all[rank].second);

  with_set([&](sorted_set_value& set) {
    for (const auto& [member, score] : changes) score ? set.set(member, *score) : set.erase(member);
    if (set.size() == all.size()) set.erase_ranks(first, count);
  });
}

void sorted_sets::expect_model() {
  const scored_texts all = model_in_order();
  const std::pair probe(random_score(), random_member());
  scored_texts visited;
  scored_texts scanned;
  std::uint64_t below = 0;
  std::optional<double> score;
  with_set([&](const sorted_set_value& set) {
    const auto into = [](scored_texts& found) {
      found.clear();
      return [&found](const values::scored_member& element) {
        std::string joined;
        found.emplace_back(element.score, element.member.view(joined));
      };
    };
    set.visit_all(into(visited));
    set.scan(0, set.size(), into(scanned));
    below = set.count_below(probe.first, probe.second);
    score = set.score_of(probe.second);
  });
  std::ranges::sort(scanned);
  EXPECT_TRUE(visited == all);
  EXPECT_TRUE(scanned == all);
  EXPECT_EQ(below, std::ranges::lower_bound(all, probe) - all.begin());
  EXPECT_EQ(score,
            model.contains(probe.second) ? std::optional(model[probe.second]) : std::nullopt);
}

TEST_F(sorted_sets, members_of_any_size_keep_their_order_while_a_set_grows_and_shrinks) {
  std::size_t most = 0;
  for (int step = 0; (step < 70 || !model.empty()) && !HasFailure(); ++step) {
    change_at_random(step < 70);
    if (step % 4 == 0 || model.size() < 30) expect_model();
    most = std::max(most, model.size());
  }
  EXPECT_GT(most, 200);
  EXPECT_EQ(store->stats().keys, 0);
}

TEST_F(sorted_sets, long_members_give_their_pages_back) {
  with_set([](sorted_set_value& set) { set.set("stays", 0); });
  const std::string start(40'000, 'm');
  const auto add_and_erase = [&] {
    with_set([&](sorted_set_value& set) {
      for (const char last : {'b', 'a', 'd', 'c'}) set.set(start + last, 1);
    });
    with_set([&](sorted_set_value& set) { set.set(start + 'a', 2); });
    with_set([&](sorted_set_value& set) { set.erase(start + 'c'); });
    with_set([&](sorted_set_value& set) { set.erase_ranks(1, 3); });
    return page_sizes().size();
  };
  const std::size_t pages = add_and_erase();
  EXPECT_EQ(add_and_erase(), pages);
}

TEST_F(sorted_sets, one_member_of_a_large_set_costs_a_few_pages_and_many_a_few_rounds) {
  const auto member = [](int number) { return std::to_string(number).append(100, 'm'); };
  with_set([&](sorted_set_value& set) {
    for (int number = 0; number < 3000; ++number) set.set(member(number), number);
  });
  restart();
  with_set([&](sorted_set_value& set) { set.set(member(5), 2000); });
  EXPECT_EQ(store->stats().cache_misses, 6);  // The root, two tops and three leaves.
  EXPECT_LT(store->stats().payload_bytes, 4 * values::page_tree::max_node_bytes);

  restart();
  std::uint64_t below = 0;
  with_set([&](const sorted_set_value& set) { below = set.count_below(2500, {}); });
  EXPECT_EQ(below, 2500);
  EXPECT_EQ(store->stats().cache_misses, 3);
  EXPECT_LE(with_set([](sorted_set_value& set) { set.erase_ranks(500, 1000); }), 12);

  restart();
  with_set([](sorted_set_value& set) { set.erase_ranks(0, set.size()); });
  EXPECT_EQ(store->stats().cache_misses, 1);
  EXPECT_EQ(store->stats().keys, 0);
}

TEST_F(sorted_sets, malformed_bytes_are_unreadable_and_do_no_harm) {
  while (model.size() < 70) change_at_random(true);
  const std::string long_member(1600, 'm');
  expect_damage_to_do_no_harm([&](storage::transaction& data, const auto& stored) {
    std::string joined;
    sorted_set_value set(data, stored);
    set.visit_all([&](const values::scored_member& element) { element.member.view(joined); });
    set.count_below(long_member);
    set.set(long_member, 0);
    set.set(long_member + "\xff\xff\xff\xff\xff\xff", 0);
    set.erase(long_member);
    set.erase_ranks(0, set.size() / 2);
  });
}

}  // namespace
}  // namespace slotwise::test
