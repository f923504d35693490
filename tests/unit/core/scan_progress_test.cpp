// A cluster scan's bookkeeping, against a model of one slot that moves in every way.
#include "core/scan_progress.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <random>
#include <set>

namespace slotwise::core {
namespace {

TEST(slot_holdings, are_read_from_the_nodes_own_line) {
  const auto holdings = slot_holdings::parse(
      "rr 10.0.0.9:7009@17009 slave bb 0 0 9 connected\n"
      "aa 10.0.0.1:7001@17001 myself,master - 0 0 3 connected 0-2 7 [7->-bb] [9-<-cc]\n"
      "bb 10.0.0.2:7002@17002,name master - 0 0 4 connected\n"
      "cc 10.0.0.3:7003@17003 master - 0 0 5 connected 8-16383\n");
  ASSERT_TRUE(holdings);
  EXPECT_EQ(holdings->id + ' ' + holdings->epoch, "aa 3");
  EXPECT_EQ(holdings->owned, slot_set(0b10000111));
  EXPECT_EQ(holdings->exporting.at(7), "bb");
  EXPECT_EQ(holdings->targets.at("bb"), address("10.0.0.2", 7002));
  EXPECT_EQ(holdings->importing.at(9), "5");
  for (const char* slots : {"16384", "5-2", "[", "[16384->-bb]", "x"}) {
    EXPECT_FALSE(slot_holdings::parse(std::string("aa :1 myself - 0 0 3 connected ") + slots))
        << slots;
  }
  EXPECT_FALSE(slot_holdings::parse(""));
}

// Each process lists the keys in an order of its own, one place a page.
class moving_slot {
public:
  static constexpr std::size_t keys = 6;

  explicit moving_slot(unsigned seed) : luck_(seed) {
    for (std::size_t node = 0; node < 3; ++node) restart(node);
  }

  void change() {
    const std::size_t pick = luck_() % keys;
    if (luck_() % 16 == 0) return restart(pick % 3);
    if (!target_) {
      if (pick % 3 != owner) target_ = pick % 3;
    } else if (luck_() % 3 != 0) {
      place_[pick] = *target_;
    } else {
      owner = *std::exchange(target_, std::nullopt);
      place_.fill(owner);
      epochs_[owner] = ++counter_;
    }
  }

  slot_holdings holdings(std::size_t node) const {
    slot_holdings said{std::to_string(node), std::to_string(runs_[node]),
                       std::to_string(epochs_[node])};
    if (node == owner) said.owned.set(0);
    if (node == owner && target_) said.exporting[0] = std::to_string(*target_);
    if (node == target_) said.importing[0] = std::to_string(epochs_[owner]);
    return said;
  }

  std::optional<std::size_t> key_at(std::size_t node, std::size_t position) const {
    const std::size_t key = orders_[node][position];
    return place_[key] == node ? std::optional(key) : std::nullopt;
  }

  std::size_t owner = 0;

private:
  void restart(std::size_t node) {
    runs_[node] = ++counter_;
    std::iota(orders_[node].begin(), orders_[node].end(), 0);
    std::ranges::shuffle(orders_[node], luck_);
  }

  std::mt19937 luck_;
  std::optional<std::size_t> target_;
  std::array<std::size_t, keys> place_{};
  std::array<std::array<std::size_t, keys>, 3> orders_{};
  std::array<unsigned, 3> runs_{};
  std::array<unsigned, 3> epochs_{};
  unsigned counter_ = 0;
};

TEST(scan_progress, ends_only_when_every_key_was_seen_however_the_slot_moves) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    moving_slot model(seed);
    std::mt19937 luck(~seed);
    scan_progress scan;
    std::set<std::size_t> seen;
    for (int turn = 0; scan.remaining()[0]; ++turn) {
      ASSERT_LT(turn, 200) << "seed " << seed;
      for (auto left = turn < 100 && luck() % 4 == 0 ? luck() % 12 : 0; left > 0; --left)
        model.change();
      if (!scan.in_pass()) {
        const std::string* const heir = scan.heir_of(0);
        scan.on_survey(
            model.holdings(heir != nullptr && luck() % 2 == 0 ? std::stoul(*heir) : model.owner));
        continue;
      }
      const std::size_t node = std::stoul(scan.pass_node());
      const std::size_t position = std::stoul(scan.pass_cursor());
      const auto key = model.key_at(node, position);
      const auto next = std::to_string((position + 1) % moving_slot::keys);
      if (scan.on_page(model.holdings(node), next)[0] && key) seen.insert(*key);
      if (turn % 16 == 7) scan = scan_progress::parse(scan.to_text()).value();
    }
    ASSERT_EQ(seen.size(), moving_slot::keys) << "seed " << seed;
  }
}

}  // namespace
}  // namespace slotwise::core
