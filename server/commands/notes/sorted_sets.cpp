// The notes on sorted set commands.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {
namespace {
namespace notes_on_sorted_sets {

using namespace trait;

constexpr std::string_view pops = "RW access delete";
constexpr std::string_view reads = "RO access";
constexpr std::string_view stores = "OW update;RO access";
constexpr std::string_view combining =
    "<numkeys> <key>... [WEIGHTS <weight>...] [AGGREGATE (SUM | MIN | MAX)] [WITHSCORES]";
constexpr std::string_view combining_into =
    "<destination> <numkeys> <key>... [WEIGHTS <weight>...] [AGGREGATE (SUM | MIN | MAX)]";

constexpr auto table = std::to_array<command_note>({
    {"bzmpop", sorted_set, "As ZMPOP, but waits for a member.", pops,
     "<timeout> <numkeys> <key>... (MIN | MAX) [COUNT <count>]"},
    {"bzpopmax", sorted_set | fast, "Takes the highest member, or waits for one.", pops,
     "<key>... <timeout>"},
    {"bzpopmin", sorted_set | fast, "Takes the lowest member, or waits for one.", pops,
     "<key>... <timeout>"},
    {"zadd", sorted_set | fast | grows, "Adds members, or changes their scores.", "RW update",
     "<key> [NX | XX] [GT | LT] [CH] [INCR] (<score> <member>)..."},
    {"zcard", sorted_set | fast, "Counts the members.", "RO", "<key>"},
    {"zcount", sorted_set | fast, "Counts the members between two scores.", reads,
     "<key> <min> <max>"},
    {"zdiff", sorted_set, "Gives the members that only the first set has.", reads,
     "<numkeys> <key>... [WITHSCORES]"},
    {"zdiffstore", sorted_set | grows, "Stores what ZDIFF gives.", stores,
     "<destination> <numkeys> <key>..."},
    {"zincrby", sorted_set | fast | grows, "Adds to a member's score.", "RW access update",
     "<key> <increment> <member>"},
    {"zinter", sorted_set, "Gives the members that all the sets have.", reads, combining},
    {"zintercard", sorted_set, "Counts the members that all the sets have.", reads,
     "<numkeys> <key>... [LIMIT <limit>]"},
    {"zinterstore", sorted_set | grows, "Stores what ZINTER gives.", stores, combining_into},
    {"zlexcount", sorted_set | fast, "Counts the members between two texts.", reads,
     "<key> <min> <max>"},
    {"zmpop", sorted_set, "Takes members from the first set that has any.", pops,
     "<numkeys> <key>... (MIN | MAX) [COUNT <count>]"},
    {"zmscore", sorted_set | fast, "Reads several scores.", reads, "<key> <member>..."},
    {"zpopmax", sorted_set | fast, "Takes the highest members.", pops, "<key> [<count>]"},
    {"zpopmin", sorted_set | fast, "Takes the lowest members.", pops, "<key> [<count>]"},
    {"zrandmember", sorted_set | varies, "Picks members.", reads, "<key> [<count> [WITHSCORES]]"},
    {"zrange", sorted_set, "Reads a range of ranks, scores or texts.", reads,
     "<key> <start> <stop> [BYSCORE | BYLEX] [REV] [LIMIT <offset> <count>] [WITHSCORES]"},
    {"zrangebylex", sorted_set, "The same as ZRANGE with BYLEX.", reads,
     "<key> <min> <max> [LIMIT <offset> <count>]"},
    {"zrangebyscore", sorted_set, "The same as ZRANGE with BYSCORE.", reads,
     "<key> <min> <max> [WITHSCORES] [LIMIT <offset> <count>]"},
    {"zrangestore", sorted_set | grows, "Stores what ZRANGE gives.", stores,
     "<destination> <source> <min> <max> [BYSCORE | BYLEX] [REV] [LIMIT <offset> <count>]"},
    {"zrank", sorted_set | fast, "Counts the members below one.", reads,
     "<key> <member> [WITHSCORE]"},
    {"zrem", sorted_set | fast, "Deletes members.", "RW delete", "<key> <member>..."},
    {"zremrangebylex", sorted_set, "Deletes the members between two texts.", "RW delete",
     "<key> <min> <max>"},
    {"zremrangebyrank", sorted_set, "Deletes the members between two ranks.", "RW delete",
     "<key> <start> <stop>"},
    {"zremrangebyscore", sorted_set, "Deletes the members between two scores.", "RW delete",
     "<key> <min> <max>"},
    {"zrevrange", sorted_set, "The same as ZRANGE with REV.", reads,
     "<key> <start> <stop> [WITHSCORES]"},
    {"zrevrangebylex", sorted_set, "The same as ZRANGE with BYLEX and REV.", reads,
     "<key> <max> <min> [LIMIT <offset> <count>]"},
    {"zrevrangebyscore", sorted_set, "The same as ZRANGE with BYSCORE and REV.", reads,
     "<key> <max> <min> [WITHSCORES] [LIMIT <offset> <count>]"},
    {"zrevrank", sorted_set | fast, "Counts the members above one.", reads,
     "<key> <member> [WITHSCORE]"},
    {"zscan", sorted_set | varies, "Walks over the members.", reads,
     "<key> <cursor> [MATCH <pattern>] [COUNT <count>] [NOSCORES]"},
    {"zscore", sorted_set | fast, "Reads a score.", reads, "<key> <member>"},
    {"zunion", sorted_set, "Gives the members that any of the sets has.", reads, combining},
    {"zunionstore", sorted_set | grows, "Stores what ZUNION gives.", stores, combining_into},
});

}  // namespace notes_on_sorted_sets
}  // namespace

std::span<const command_note> sorted_set_notes() noexcept { return notes_on_sorted_sets::table; }

}  // namespace slotwise::commands
