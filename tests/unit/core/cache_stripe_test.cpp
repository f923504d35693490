// The near cache's table, against a map.
#include "core/cache_stripe.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <string>

namespace slotwise::core {
namespace {

TEST(cache_stripe, finds_what_a_map_would_through_growth_replacement_and_erasure) {
  constexpr std::uint64_t commands = 700;
  constexpr std::uint64_t keys = 200;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): so that a failure repeats.
  cache_stripe stripe;
  std::map<std::uint64_t, std::int64_t> model;
  const auto find = [&](std::uint64_t number) {
    const std::string command = std::to_string(number);
    return stripe.find(command, cache_stripe::hash_of(command), [] {});
  };

  for (std::int64_t step = 0; step < 5000; ++step) {
    const std::uint64_t number = random() % commands;
    if (random() % 5 == 0) {
      const auto same_key = [&](const auto& each) { return each.first % keys == number % keys; };
      ASSERT_EQ(stripe.erase_key(number % keys), std::erase_if(model, same_key));
    } else {
      const resp::token reply{resp::type::integer, 0, step};
      stripe.insert(
          cache_entry::make(std::to_string(number), {&reply, ""}, {.stamp = {number % keys}}),
          SIZE_MAX);
      model[number] = step;
    }
    for (std::uint64_t each = step % 20; each < commands; each += 20) {
      const cache_ref found = find(each);
      ASSERT_EQ(found ? found->reply().integer() : -1, model.contains(each) ? model[each] : -1);
    }
  }

  const cache_ref held = find(model.begin()->first);
  stripe.clear();
  EXPECT_EQ(stripe.bytes(), 0U);
  EXPECT_EQ(held->reply().integer(), model.begin()->second);
}

}  // namespace
}  // namespace slotwise::core
