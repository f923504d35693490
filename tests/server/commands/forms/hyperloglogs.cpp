// The HyperLogLog commands.
#include <gtest/gtest.h>

#include "server/commands/family.hpp"

namespace slotwise::test {
namespace {

// Only Valkey notes its estimate in the header, and it cuts long runs by the order in which they
// grew. So once the registers are found equal, it is given our bytes.
void adopt_our_counter(const std::string& key, raw_client& valkey, raw_client& ours) {
  constexpr std::size_t header_bytes = 16;
  const std::string expected = valkey.call_parsed({"get", key}).text;
  const std::string got = ours.call_parsed({"get", key}).text;
  if (expected == got) return;
  ASSERT_EQ(expected.substr(0, 8), got.substr(0, 8));
  const command_words adopt{"set", key, got, "keepttl"};
  if (expected.substr(header_bytes) != got.substr(header_bytes)) {
    const std::string registers = valkey.call({"pfdebug", "getreg", key});
    valkey.call(adopt);
    EXPECT_TRUE(valkey.call({"pfdebug", "getreg", key}) == registers);
  }
  valkey.call(adopt);
}

void check_counter(const std::string& /*name*/, const command_words& command, raw_client& valkey,
                   raw_client& ours) {
  const std::string got = ours.call(command);
  if (got.starts_with("-INVALIDOBJ")) {
    // Valkey is sure to notice only when it merges.
    command_words count{"pfcount", command[1], command[1]};
    if (command[0] != "pfadd" && command[0] != "PFADD") {
      count.insert(count.end(), command.begin() + 2, command.end());
    }
    EXPECT_EQ(valkey.call(count), got);
    return;
  }
  ASSERT_EQ(valkey.call(command), got);
  if (!got.starts_with('-')) adopt_our_counter(command[1], valkey, ours);
}

}  // namespace

const family& hyperloglog_family() {
  static const family it{
      .name = "hyperloglogs",
      .forms =
          {
              {30, "pfadd $counted", "$text|$field|$value"},
              {15, "pfadd $counted $many_pairs"},
              {30, "pfcount $counted", "$counted", 2},
              {8, "pfmerge $counted", "$counted", 2},
              {2, "append $counted x"},
              {1, "setrange $counted 0,4 x"},
              {2, "expire $counted $seconds"},
              {10, "del $counted"},
          },
      .keys = {{"$counted", "p1,p2,p3"}},
      .checked_alone = {"pfadd", "pfcount", "pfmerge"},
      .check = check_counter,
  };
  return it;
}

}  // namespace slotwise::test
