// The string commands.
#include "server/commands/family.hpp"

namespace slotwise::test {

const family& string_family() {
  constexpr std::string_view set_options =
      "nx|xx|get|keepttl|persist|ifeq $value|ex $seconds|px $ms|exat $second|pxat $millisecond";
  static const family it{
      .name = "strings",
      .forms =
          {
              {60, "set $string $value", set_options},
              {40, "get,get,get,strlen,getdel $string"},
              {30, "append,append,getset,setnx,delifeq $string $value"},
              {5, "setex $string $seconds $value"},
              {5, "psetex $string $ms $value"},
              {15, "getex $string", set_options, 2},
              {10, "mget $string", "$string"},
              {15, "mset,msetnx $string $value", "$string $value"},
              {8, "msetex 1 $string $value", set_options, 2},
              {8, "msetex 2 $string $value $string $value", set_options, 2},
              {25, "getrange,substr $string $index $index"},
              {25, "setrange $string $offset $value"},
              {15, "incr,decr $counter"},
              {15, "incrby,decrby $counter $integer"},
              {15, "incrbyfloat $counter $float"},
              {10, "set $counter $integer,$float"},
              {8, "mset {t}a $text {t}b $text"},
              {15, "lcs {t}a {t}b,{t}a,{t}none", "len|idx|idx|withmatchlen|minmatchlen -1,0,2,3"},
              {2, "lcs $hash {a}none"},
          },
      .keys = {{"$string", "s1,s2,s3"}, {"$counter", "n1,n2"}},
      .listed_words =
          {
              {"$integer",
               "0,1,-1,7,-12,100,9223372036854775807,-9223372036854775808,4611686018427387904"},
              {"$float",
               "0.1,-0.1,1.5,-2.25,3e3,1e-17,-1e-30,0x1p4,.5,5.,+7,1e4932,1e-4940,1e-5000,inf,-0"},
              {"$index",
               "0,1,-1,5,-5,16383,16384,-16385,32768,70000,-70000,9223372036854775807,"
               "-9223372036854775808"},
              {"$offset",
               "0,1,5,16380,16383,16384,32767,32768,70000,-1,536870913,9223372036854775807"},
          },
      .contents = {{"get", "$key"}},
  };
  return it;
}

}  // namespace slotwise::test
