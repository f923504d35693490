// From a command to its keys, and from a key to its slot.
#include <gtest/gtest.h>

#include <ranges>

#include <slotwise/proto/command_table.hpp>
#include <slotwise/slot.hpp>

namespace slotwise::proto {
namespace {

using namespace std::string_view_literals;
using words = std::vector<std::string_view>;

words split(std::string_view line) {
  words all;
  for (const auto word : std::views::split(line, ' ')) all.emplace_back(word.begin(), word.end());
  return all;
}

const command_info& row_for(const words& command) {
  const command_info* info = find_command(command[0], command.size() > 1 ? command[1] : "");
  if (info == nullptr) throw std::invalid_argument("no row for " + std::string(command[0]));
  return *info;
}

std::optional<std::int64_t> blocks_for_ms(std::string_view line) {
  const auto time = blocking_time(row_for(split(line)), split(line));
  return time ? std::optional(time->count()) : std::nullopt;
}

TEST(slot, agrees_with_the_check_value_of_crc16_and_with_servers) {
  EXPECT_EQ(to_index(slot_of("123456789")), 0x31c3U);
  EXPECT_EQ(to_index(slot_of("foo")), 12182U);
  EXPECT_EQ(to_index(slot_of("bar")), 5061U);
  EXPECT_EQ(to_index(slot_of("")), 0U);
}

TEST(slot, hashes_only_the_first_tag_and_only_if_it_is_not_empty) {
  const std::vector<std::pair<std::string_view, std::string_view>> tags = {
      {"cart:{42}:items", "42"}, {"{a}{b}", "a"},    {"{{a}}", "{a"},  {"}{a}", "a"},
      {"{}{a}", "{}{a}"},        {"{open", "{open"}, {"a}b{", "a}b{"}, {"\0{\0}"sv, "\0"sv}};
  for (const auto& [key, tag] : tags) EXPECT_EQ(hash_tag(key), tag) << key;
  EXPECT_EQ(slot_of("cart:{foo}:items"), slot_of("foo"));
}

TEST(command_table, finds_rows_in_any_case_and_prefers_a_subcommands_own) {
  EXPECT_EQ(row_for({"gEt"}).name, "get");
  EXPECT_EQ(row_for({"OBJECT", "Encoding"}).name, "object|encoding");
  EXPECT_EQ(row_for({"CLIENT", "something-new"}).name, "client");
  EXPECT_EQ(row_for({"CLIENT", std::string(100, 'x')}).name, "client");
  EXPECT_EQ(row_for({"GET", "encoding"}).name, "get");
}

TEST(command_table, has_no_row_for_what_is_not_a_command) {
  for (const std::string& name :
       std::vector<std::string>{"", "ge", "gett", std::string(100, 'g')}) {
    EXPECT_EQ(find_command(name), nullptr) << name;
  }
}

TEST(command_keys, are_found_wherever_the_arguments_put_them) {
  const std::vector<std::pair<std::string_view, words>> commands = {
      {"PING", {}},
      {"SET a v EX 5", {"a"}},
      {"MSET a 1 b 2", {"a", "b"}},
      {"BITOP AND a b c", {"a", "b", "c"}},
      {"BLPOP a b 0", {"a", "b"}},
      {"OBJECT ENCODING a", {"a"}},
      {"EVAL script 0 arg", {}},
      {"EVALSHA sha 2 a b arg", {"a", "b"}},
      {"ZUNION 2 a b WITHSCORES", {"a", "b"}},
      {"ZUNIONSTORE a 2 b c WEIGHTS 1 2", {"a", "b", "c"}},
      {"BLMPOP 1 2 a b LEFT", {"a", "b"}},
      {"MSETEX 2 a 1 b 2 EX 5", {"a", "b"}},
      {"XREAD COUNT 1 streams a b 0 0", {"a", "b"}},
      {"SORT a LIMIT 0 1 STORE b", {"a", "b"}},
      {"GEORADIUS a 0 0 1 km STOREDIST b", {"a", "b"}},
      {"MIGRATE host 1 a 0 100", {"a"}},
      {"MIGRATE host 1  0 100 KEYS a b", {"a", "b"}},
      // Names that the user chose may spell a keyword.
      {"XREADGROUP GROUP streams streams STREAMS a >", {"a"}},
      {"SORT store BY store GET store", {"store"}},
      {"GEORADIUSBYMEMBER a store 1 km", {"a"}},
      {"MIGRATE host 1 a 0 100 AUTH keys", {"a"}},
      // The server will refuse these.
      {"GET", {}},
      {"EVAL script 9 a", {}},
      {"EVAL script -1 a", {}},
      {"XREAD STREAMS", {}},
      {"SORT a STORE", {"a"}},
  };
  for (const auto& [line, keys] : commands) {
    EXPECT_EQ(keys_of(row_for(split(line)), split(line)), keys) << line;
  }
}

TEST(blocking_time, is_read_in_each_commands_own_unit_and_place) {
  EXPECT_EQ(blocks_for_ms("BLPOP a b 1.5"), 1500);
  EXPECT_EQ(blocks_for_ms("BLMOVE a b LEFT RIGHT 2"), 2000);
  EXPECT_EQ(blocks_for_ms("BZMPOP 3 1 a MIN COUNT 9"), 3000);
  EXPECT_EQ(blocks_for_ms("XREAD COUNT 5 BLOCK 40 STREAMS a $"), 40);
  EXPECT_EQ(blocks_for_ms("BLPOP a 0"), 0);
}

TEST(blocking_time, is_absent_unless_these_arguments_block) {
  EXPECT_EQ(blocks_for_ms("LPOP a 5"), std::nullopt);
  EXPECT_EQ(blocks_for_ms("XREAD STREAMS block 5"), std::nullopt);
  EXPECT_EQ(blocks_for_ms("XREADGROUP GROUP block 5 STREAMS a >"), std::nullopt);
}

TEST(blocking_time, never_turns_an_odd_number_into_no_limit) {
  for (const std::string wait : {"0.0001", "-1", "nan", "soon", "1e300", "inf"}) {
    EXPECT_GT(blocks_for_ms("BLPOP a " + wait), 0) << wait;
  }
}

}  // namespace
}  // namespace slotwise::proto
