// The notes on geo commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> geo_notes() noexcept {
  using trait::grows;
  static constexpr auto table = std::to_array<command_note>({
      {"geoadd", trait::geo | grows, "Adds places, or moves them.", "RW update",
       "<key> [NX | XX] [CH] (<longitude> <latitude> <member>)..."},
      {"geodist", trait::geo, "Gives the distance between two members.", "RO access",
       "<key> <member1> <member2> [M | KM | FT | MI]"},
      {"geohash", trait::geo, "Gives the geohashes of members.", "RO access",
       "<key> [<member>...]"},
      {"geopos", trait::geo, "Gives the places of members.", "RO access", "<key> [<member>...]"},
      {"georadius", trait::geo | grows, "Finds or stores the members near a place.",
       "RO access;OW update;OW update",
       "<key> <longitude> <latitude> <radius> <unit> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT "
       "<count>] [ANY] [ASC | DESC] [STORE <key> | STOREDIST <key>]"},
      {"georadius_ro", trait::geo, "Finds the members near a place.", "RO access",
       "<key> <longitude> <latitude> <radius> <unit> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT "
       "<count>] [ANY] [ASC | DESC]"},
      {"georadiusbymember", trait::geo | grows, "Finds or stores the members near a member.",
       "RO access;OW update;OW update",
       "<key> <member> <radius> <unit> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT <count>] [ANY] "
       "[ASC | DESC] [STORE <key> | STOREDIST <key>]"},
      {"georadiusbymember_ro", trait::geo, "Finds the members near a member.", "RO access",
       "<key> <member> <radius> <unit> [WITHCOORD] [WITHDIST] [WITHHASH] [COUNT <count>] [ANY] "
       "[ASC | DESC]"},
      {"geosearch", trait::geo, "Finds the members in a circle, a box or a polygon.", "RO access",
       "<key> ((FROMMEMBER <member> | FROMLONLAT <longitude> <latitude>) (BYRADIUS <radius> <unit> "
       "| BYBOX <width> <height> <unit>) | BYPOLYGON <num-vertices> <longitude> <latitude> "
       "(<longitude> <latitude>)...) [ASC | DESC] [COUNT <count>] [ANY] [WITHCOORD] [WITHDIST] "
       "[WITHHASH]"},
      {"geosearchstore", trait::geo | grows, "Stores what GEOSEARCH finds.", "OW update;RO access",
       "<destination> <source> ((FROMMEMBER <member> | FROMLONLAT <longitude> <latitude>) "
       "(BYRADIUS <radius> <unit> | BYBOX <width> <height> <unit>) | BYPOLYGON <num-vertices> "
       "<longitude> <latitude> (<longitude> <latitude>)...) [ASC | DESC] [COUNT <count>] [ANY] "
       "[STOREDIST]"},
  });
  return table;
}

}  // namespace slotwise::commands
