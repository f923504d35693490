// The stream commands. Ids are never left to the clock, and no reply depends on an idle time.
#include <algorithm>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"

namespace slotwise::test {
namespace {

// Of a pending entry, which is the only row that starts with an id and ends with two numbers.
bool has_time_last_but_one(const std::vector<raw_reply>& row) {
  return row.size() >= 3 && row.size() <= 4 && row.front().kind == resp::type::string &&
         row[row.size() - 2].kind == resp::type::integer && row.back().kind == resp::type::integer;
}

// Keeps of a time only whether there is one, and whether it is one that XCLAIM was given.
void blur_stream_report(raw_reply& reply) {
  const auto blur = [](raw_reply& time) {
    constexpr std::int64_t an_hour = 3'600'000;
    time.integer = time.integer < 0 ? -1 : std::min<std::int64_t>(time.integer / an_hour, 1);
  };
  auto& row = reply.elements;
  if (has_time_last_but_one(row)) blur(row[row.size() - 2]);
  for (std::size_t at = 0; at + 1 < row.size(); ++at) {
    const std::string& label = row[at].text;
    if (label.starts_with("radix-tree-")) row[at + 1].integer = 0;
    if (label == "idle" || label == "inactive" || label.ends_with("-time")) blur(row[at + 1]);
  }
  for (raw_reply& element : row) blur_stream_report(element);
}

bool same_of_streams(const std::string& name, const command_words& /*command*/,
                     const std::string& expected, const std::string& got) {
  if (name != "xinfo" && name != "xpending") return false;
  raw_reply left = parse_reply(expected);
  raw_reply right = parse_reply(got);
  blur_stream_report(left);
  blur_stream_report(right);
  return left == right;
}

bool expand_stream_word(std::string_view word, random_commands& source, command_words& command) {
  dice& chance = source.chance();
  if (word == "$") {
    command.emplace_back(word);
  } else if (word == "$entry") {
    // Most entries have the first of these times.
    const std::string ms = source.one_of("5,5,5,5,5,5,5,6");
    command.push_back(ms + "-" + std::to_string(chance.below(chance.one_in(2) ? 12 : 80)));
  } else if (word == "$entries") {
    for (std::uint64_t sequence = chance.below(30), end = sequence + 40; sequence < end;) {
      command.push_back("5-" + std::to_string(sequence += chance.below(3)));
    }
  } else if (word == "$consumer") {
    // Around the lengths at which a name no longer fits a key, and a page.
    const std::size_t size = chance.one_in(3) ? chance.between(199, 201) : 1500 + chance.below(2);
    command.push_back(chance.one_in(6) ? "L" + std::to_string(size) + std::string(size - 4, 'c')
                                       : source.one_of("ann,ann,bob,"));
  } else {
    return false;
  }
  return true;
}

}  // namespace

const family& stream_family() {
  static const family it{
      .name = "streams",
      .forms =
          {
              {150, "xadd $stream 5-* $text $value"},
              {150, "xadd $stream 5-* $text $text", "$field $text"},
              {4, "xadd $stream 5-* $many_pairs"},
              {4, "xadd $stream nomkstream 5-*,$entry,0,0-*,0-0,1-1-*,-* a b"},
              {6, "xadd $stream maxlen 0,20,60,100 5-* a b"},
              {4, "xadd $stream minid = 5-3,5,5-20 5-* a b"},
              {4, "xtrim $stream maxlen,minid =,= 0,5,30,100,5-9", "limit 0,5,-1|maxlen 1|x", 1},
              // Where batches end depends on each server's encoding, unless they fill up by count.
              {60, "xadd {a}small maxlen ~ 30,110,300,300,300 5-* a b"},
              {3, "xadd {a}small minid ~ 5-150 limit 0,99,100 5-* a b"},
              {3, "xtrim {a}small maxlen ~ 20,120", "limit 0,50,100", 1},
              {4, "xadd {a}edge $far_id a b"},
              {2, "del {a}edge"},
              {12, "xdel $stream $entry", "$entry"},
              {2, "xdel $stream $entries"},
              {5, "xlen $stream,{a}small"},
              {30, "xrange $stream,$stream,{a}edge -,$id_edge +,$id_edge", "count $at_most", 1},
              {20, "xrevrange $stream +,$id_edge -,$id_edge", "count $at_most", 1},
              {5, "xsetid $stream $entry,5-100", "entriesadded 0,50,1000,-1|maxdeletedid $entry,0"},
              {15, "xread count $at_most streams $stream $entry,0,$,+,>"},
              {8, "xread streams {a}x1 {a}x1,{a}x2,{a}s1 $entry,0,$,+ $entry,0,+"},
              {2, "xread noack,group,count a b streams $stream 0"},

              {25, "xgroup create $stream $group 0,0,$,$entry", "mkstream|entriesread 0,3,-1,-2"},
              {8, "xgroup setid $stream $group 0,$,$entry,-", "entriesread 0,3,40,-1", 2},
              {2, "xgroup destroy $stream $group"},
              {8, "xgroup createconsumer,delconsumer $stream $group $consumer"},
              {70, "xreadgroup group $group $consumer count $at_most streams $stream >"},
              {5, "xreadgroup noack group $group $consumer count 2 streams $stream >,>,$,+"},
              {15, "xreadgroup group $group $consumer count $at_most streams $stream 0,$entry"},
              {8, "xreadgroup group $group $consumer streams {a}x1 {a}x2 >,0 >,$entry"},
              {12, "xack $stream $group $entry,$entry,$entries", "$entry"},
              {25, "xclaim $stream $group $consumer $min_idle $entry,$entry,$entries",
               "force|justid|idle 0,7200000000,-5|time 1000,-1|retrycount 0,7,-1|lastid $entry"},
              {15, "xautoclaim $stream $group $consumer $min_idle -,-,$id_edge",
               "count 1,2,5,0|justid"},
              {10, "xpending $stream $group"},
              {12, "xpending $stream $group -,$id_edge +,$id_edge $at_most", "$consumer", 1},
              {6, "xpending $stream $group idle $min_idle - + $at_most", "$consumer", 1},
              {25, "xinfo groups,groups,stream $stream"},
              {6, "xinfo stream $stream full", "count $at_most", 1},
              {8, "xinfo consumers $stream $group"},
          },
      .keys = {{"$stream", "x1,x1,x2"}},
      .listed_words =
          {
              {"$group", "g1,g1,g1,g2,"},
              {"$at_most", "1,1,2,3,7,1000,0,-1"},
              {"$min_idle", "0,0,-1,3600000"},
              {"$id_edge", "5,6,5-3,5-20,(5-3,(5-20,(5,(0-0,(-,(,+,-,5-,5-x"},
              {"$far_id",
               "7-18446744073709551615,7-*,18446744073709551615-18446744073709551615,"
               "18446744073709551615-*,18446744073709551616,256-255,256-*"},
          },
      .expand = expand_stream_word,
      .equivalent = same_of_streams,
      .contents = {{"xinfo", "stream", "$key", "full", "count", "0"}},
  };
  return it;
}

}  // namespace slotwise::test
