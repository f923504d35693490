// The bitmap commands.
#include "server/commands/family.hpp"

namespace slotwise::test {

const family& bitmap_family() {
  constexpr std::string_view steps =
      "get $bit_type $bit_place|set $bit_type $bit_place $bit_number|"
      "incrby $bit_type $bit_place $bit_number|incrby i64,u63,i5,u5 0 $bit_number|"
      "overflow sat,sat,fail,fail,wrap";
  static const family it{
      .name = "bitmaps",
      .forms =
          {
              {12, "set $bitmap $value"},
              {30, "setbit $bitmap $bit_offset 0,1,1"},
              {15, "getbit $bitmap $bit_offset"},
              {8, "bitcount $bitmap", "$bit_index", 2},
              {20, "bitcount $bitmap $bit_index $bit_index", "bit|bit|byte", 1},
              {12, "bitpos $bitmap 0,1", "$bit_index", 2},
              {20, "bitpos $bitmap 0,1 $bit_index $bit_index", "bit|bit|byte", 1},
              {10, "bitop and,or,xor $bitmap $bitmap", "$bitmap"},
              {8, "bitop not $bitmap $bitmap"},
              {50, "bitfield $bitmap", steps, 6},
              {5, "bitfield_ro $bitmap get $bit_type $bit_place", steps, 1},
              {3, "bitfield $bitmap get i0,i65,u64,I8,u,i-1,u08 0"},
              {3, "bitfield $bitmap get u8 #-1,#,#536870912,4294967296,4294967295"},
              {10, "get $bitmap"},
          },
      .keys = {{"$bitmap", "b1,b2,b3"}},
      // A page ends at bit 131,072.
      .listed_words =
          {
              {"$bit_offset", "0,1,7,8,100,131071,131072,131073,262143,600000,-1,4294967296"},
              {"$bit_place", "0,0,3,61,#1,#3,131010,131068,131072,262140,600001"},
              {"$bit_type", "u1,i1,u4,i7,u8,i8,i16,u31,i33,u63,i63,i64,i64"},
              // Valkey's own sums overflow for the lowest number.
              {"$bit_number",
               "0,1,-1,15,16,-17,127,128,-129,4611686018427387904,9223372036854775807,"
               "-4611686018427387905"},
              {"$bit_index",
               "0,1,-1,-1,3,-3,9,16383,16384,-16385,131071,131075,600000,-600000,"
               "9223372036854775807,-9223372036854775808"},
          },
  };
  return it;
}

}  // namespace slotwise::test
