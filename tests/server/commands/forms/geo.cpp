// The geo commands. They have keys of their own, in which no two members are at one place.
#include <algorithm>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"
#include "server/commands/reply_checks.hpp"

namespace slotwise::test {
namespace {
namespace geo_forms {

constexpr std::string_view search_options =
    "asc|desc|count 1,3,50,0|withdist|withhash|withcoord|count 100000 any|storedist";
constexpr std::string_view radius_options =
    "asc|desc|count 1,3,50|withdist|withhash|withcoord|store {a}found|storedist {a}found";

// Most are on Sicily, and the others on both sides of the antimeridian.
void add_place(dice& chance, bool on_sicily, command_words& command) {
  const auto fraction = [&] {
    return '.' + std::to_string(chance.between(10'000'000, 99'999'999));
  };
  command.push_back((on_sicily ? "14" : chance.one_in(2) ? "179" : "-179") + fraction());
  command.push_back((on_sicily ? "37" : "-16") + fraction());
}

bool expand(std::string_view word, random_commands& source, command_words& command) {
  dice& chance = source.chance();
  if (word == "$place" || word == "$corner") {
    add_place(chance, word == "$corner" || !chance.one_in(4), command);
  } else if (word == "$site") {
    command.push_back('p' + std::to_string(chance.below(chance.one_in(4) ? 1000 : 8)));
  } else if (word == "$many_sites") {
    for (auto number = chance.between(100, 700); number > 0; --number) {
      source.expand("$place", command);
      command.push_back('p' + std::to_string(number));
    }
  } else {
    return false;
  }
  return true;
}

std::string as_text(const raw_reply& reply) {
  std::string text = std::to_string(static_cast<int>(reply.kind));
  text.append(reply.text).append(std::to_string(reply.integer));
  for (const raw_reply& element : reply.elements) text.append(" ").append(as_text(element));
  return text;
}

std::vector<std::string> sorted_results(const std::string& reply) {
  std::vector<std::string> results;
  for (const raw_reply& element : parse_reply(reply).elements) results.push_back(as_text(element));
  std::ranges::sort(results);
  return results;
}

// Unless it is asked for, a search has no order.
bool equivalent(const std::string& name, const command_words& command, const std::string& expected,
                const std::string& got) {
  const bool ordered = has_word(command, "asc") || has_word(command, "desc");
  return (name.starts_with("georadius") || name == "geosearch") && !ordered &&
         expected.starts_with('*') && got.starts_with('*') &&
         sorted_results(expected) == sorted_results(got);
}

}  // namespace geo_forms
}  // namespace

const family& geo_family() {
  using geo_forms::radius_options;
  using geo_forms::search_options;
  static const family it{
      .name = "geo",
      .forms =
          {
              {30, "geoadd $map $place $site", "$place $site"},
              {10, "geoadd $map nx,xx,ch xx,ch,ch $place $site"},
              {3, "geoadd $map $many_sites"},
              {2, "geoadd {a}edges 180,-180,181,0 85.05112878,-85.05112878,85.06,0 edge"},
              {2, "geopos,geohash {a}edges edge"},
              {2, "del $map"},
              {15, "geopos,geohash $map,$map,$key", "$site"},
              {15, "geodist $map $site $site", "$unit", 2},
              {15, "georadius,georadius_ro $map $place $length $unit", radius_options},
              {15, "georadiusbymember,georadiusbymember_ro $map $site $length $unit",
               radius_options},
              {10, "geosearch $map fromlonlat $place byradius $length $unit", search_options},
              {10, "geosearch $map bybox $length $length $unit frommember $site", search_options},
              {10, "geosearch $map bypolygon 4,4,4,2,5 $corner $corner $corner $corner",
               search_options},
              {5, "geosearch $map asc asc asc",
               "frommember $site|fromlonlat $place|byradius 9 km|bybox 9 9 km|any|bypolygon 3 "
               "$corner $corner $corner"},
              {8, "geosearchstore {a}found $map fromlonlat $place bybox $length $length $unit",
               search_options, 2},
              {4, "zrangebyscore {a}found -inf inf withscores"},
          },
      .listed_words = {{"$map", "{a}map1,{a}map2"},
                       {"$length", "0,1,3,10,25.5,60,200,-1"},
                       {"$unit", "km,km,km,KM,mi,m,ft,yd"}},
      .expand = geo_forms::expand,
      .equivalent = geo_forms::equivalent,
  };
  return it;
}

}  // namespace slotwise::test
