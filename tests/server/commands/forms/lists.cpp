// The list commands.
#include <gtest/gtest.h>

#include <cstdlib>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"

namespace slotwise::test {
namespace {

// Enough for a list to go onto pages, and so few different ones that searches find many.
bool expand_for_lists(std::string_view word, random_commands& source, command_words& command) {
  if (word != "$many_elements") return false;
  const std::size_t padding = source.chance().one_in(2) ? 0 : 60;
  for (auto left = source.chance().between(100, 600); left > 0; --left) {
    command.push_back(source.chance().one_in(4) ? source.one_of("a,b,10")
                                                : source.letters("ab", padding + 3));
  }
  return true;
}

// A spoiled command may have a timeout that is long, or endless.
void check_without_waiting(const std::string& name, const command_words& given, raw_client& valkey,
                           raw_client& ours) {
  command_words command = given;
  std::string& timeout = name == "blmpop" ? command[1] : command.back();
  char* end = nullptr;
  const double seconds = std::strtod(timeout.c_str(), &end);
  if (end != timeout.c_str() && *end == '\0' && seconds >= 0 && seconds < 1e9) timeout = "0.001";
  EXPECT_TRUE(ours.call(command) == valkey.call(command));
}

}  // namespace

const family& list_family() {
  static const family it{
      .name = "lists",
      .forms =
          {
              {60, "lpush,rpush,lpush,rpush,lpushx,rpushx $list $value", "$value"},
              {12, "lpush,rpush $list $many_elements"},
              {20, "lpop,rpop $list"},
              {12, "lpop,rpop $list 0,1,2,3,30,200,-1"},
              {10, "llen $list"},
              {20, "lindex $list $list_index"},
              {20, "lset $list $list_index $value"},
              {20, "lrange $list $list_index $list_index"},
              {4, "ltrim $list $list_index $list_index"},
              {8, "ltrim $list 0,0,1,70,-400 -1,-2,-90,500"},
              {15, "linsert $list before,after $value,a,bab $value"},
              {15, "lrem $list 0,1,-1,2,-2,40,-40 $value,a,b,aab"},
              {25, "lpos $list $value,a,b,bba",
               "rank 1,-1,2,-3,50,0|count 0,1,2,20,-1|maxlen 0,1,5,300,-1"},
              {15, "lmove $list $list left,right left,right"},
              {5, "rpoplpush $list $list"},
              {6, "lmpop 1 $list left,right", "count 1,2,50,0", 2},
              {6, "lmpop 2,2,2,2,0 $list $list left,right", "count 1,2,50", 1},
              {8, "blpop,brpop $list $list $short_wait"},
              {4, "blmove $list $list left,right left,right $short_wait"},
              {3, "brpoplpush $list $list $short_wait"},
              {4, "blmpop $short_wait 2 $list $list left,right", "count 1,2,50,0", 1},
          },
      .keys = {{"$list", "l1,l2"}},
      .listed_words =
          {
              {"$list_index",
               "0,0,1,2,-1,-1,-2,-3,17,-100,300,511,512,-700,1500,9223372036854775807,"
               "-9223372036854775808"},
              {"$short_wait", "0.001,0.001,0.001,0.001,0.001,-1,x"},
          },
      .expand = expand_for_lists,
      .checked_alone = {"blpop", "brpop", "blmove", "brpoplpush", "blmpop"},
      .check = check_without_waiting,
      .contents = {{"lrange", "$key", "0", "-1"}},
  };
  return it;
}

}  // namespace slotwise::test
