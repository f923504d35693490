// The notes on commands. A test holds them against a real Valkey's reply to COMMAND.
#include "server/commands/command_notes.hpp"

#include <algorithm>
#include <array>

#include "server/commands/arguments.hpp"
#include "server/commands/registry.hpp"

namespace slotwise::commands {
namespace {
namespace notes {

using namespace trait;  // Keeps most rows on one line.

constexpr auto table = std::to_array<command_note>({
    {"append", string | fast | grows, "Adds bytes to the end of a string.", "RW insert"},
    {"decr", string | fast | grows, "Subtracts one from a number.", "RW access update"},
    {"decrby", string | fast | grows, "Subtracts from a number.", "RW access update"},
    {"delifeq", string | fast, "Deletes a key if it has this value.", "RM delete"},
    {"get", string | fast, "Reads a string.", "RO access"},
    {"getdel", string | fast, "Reads a string and deletes it.", "RW access delete"},
    {"getex", string | fast, "Reads a string and changes its expiry.", "RW access update"},
    {"getrange", string, "Reads part of a string.", "RO access"},
    {"getset", string | fast | grows, "Replaces a string and gives the old one.",
     "RW access update"},
    {"incr", string | fast | grows, "Adds one to a number.", "RW access update"},
    {"incrby", string | fast | grows, "Adds to a number.", "RW access update"},
    {"incrbyfloat", string | fast | grows, "Adds to a real number.", "RW access update"},
    {"lcs", string, "Finds what two strings have in common.", "RO access"},
    {"mget", string | fast | to_key_shards, "Reads several strings.", "RO access"},
    {"mset", string | grows | to_key_shards | all_ok, "Writes several strings.", "OW update"},
    {"msetex", string | grows | to_key_shards | all_ok, "Writes several strings with one expiry.",
     "OW update"},
    {"msetnx", string | grows, "Writes several strings if none exists.", "OW insert"},
    {"psetex", string | grows, "Writes a string that lasts some milliseconds.", "OW update"},
    {"set", string | grows, "Writes a string.", "RW access update variable_flags"},
    {"setex", string | grows, "Writes a string that lasts some seconds.", "OW update"},
    {"setnx", string | fast | grows, "Writes a string if the key is free.", "OW insert"},
    {"setrange", string | grows, "Overwrites part of a string.", "RW update"},
    {"strlen", string | fast, "Measures a string.", "RO"},
    {"substr", string, "The same as GETRANGE.", "RO access"},

    {"copy", generic | grows, "Copies a key.", "RO access;OW update"},
    {"dbsize", generic | fast | to_all_shards | summed, "Counts this node's keys."},
    {"del", generic | to_key_shards | summed, "Deletes keys.", "RM delete"},
    {"exists", generic | fast | to_key_shards | summed, "Counts the keys that exist.", "RO"},
    {"expire", generic | fast, "Makes a key last some seconds.", "RW update"},
    {"expireat", generic | fast, "Makes a key last until a Unix time.", "RW update"},
    {"expiretime", generic | fast, "Gives the Unix time of a key's expiry.", "RO access"},
    {"flushall", generic | dangerous | to_all_shards | all_ok, "Deletes all of this node's keys."},
    {"flushdb", generic | dangerous | to_all_shards | all_ok, "The same as FLUSHALL."},
    {"keys", generic | dangerous | to_all_shards | unordered,
     "Lists the keys that match a pattern."},
    {"persist", generic | fast, "Makes a key last for ever.", "RW update"},
    {"pexpire", generic | fast, "As EXPIRE, in milliseconds.", "RW update"},
    {"pexpireat", generic | fast, "As EXPIREAT, in milliseconds.", "RW update"},
    {"pexpiretime", generic | fast, "As EXPIRETIME, in milliseconds.", "RO access"},
    {"pttl", generic | fast | varies, "As TTL, in milliseconds.", "RO access"},
    {"randomkey", generic | to_all_shards | joined_specially | varies, "Picks a key."},
    {"rename", generic, "Renames a key.", "RW access delete;OW update"},
    {"renamenx", generic | fast, "Renames a key if the name is free.",
     "RW access delete;OW insert"},
    {"scan", generic | to_special | joined_specially | varies, "Walks over the keys."},
    {"touch", generic | fast | to_key_shards | summed, "The same as EXISTS.", "RO"},
    {"ttl", generic | fast | varies, "Gives the seconds that a key has left.", "RO access"},
    {"type", generic | fast, "Gives a key's type.", "RO"},
    {"unlink", generic | fast | to_key_shards | summed, "The same as DEL.", "RM delete"},

    {"hdel", hash | fast, "Deletes fields.", "RW delete"},
    {"hexists", hash | fast, "Says whether a field exists.", "RO"},
    {"hget", hash | fast, "Reads a field.", "RO access"},
    {"hgetall", hash | unordered, "Reads a whole hash.", "RO access"},
    {"hgetdel", hash | fast, "Reads fields and deletes them.", "RW access delete"},
    {"hincrby", hash | fast | grows, "Adds to a field's number.", "RW access update"},
    {"hincrbyfloat", hash | fast | grows, "Adds to a field's real number.", "RW access update"},
    {"hkeys", hash | unordered, "Lists a hash's fields.", "RO access"},
    {"hlen", hash | fast, "Counts a hash's fields.", "RO"},
    {"hmget", hash | fast, "Reads several fields.", "RO access"},
    {"hmset", hash | fast | grows, "As HSET, but answers OK.", "RW update"},
    {"hrandfield", hash | varies, "Picks fields.", "RO access"},
    {"hscan", hash | varies, "Walks over a hash.", "RO access"},
    {"hset", hash | fast | grows, "Writes fields.", "RW update"},
    {"hsetnx", hash | fast | grows, "Writes a field if it is free.", "RW insert"},
    {"hstrlen", hash | fast, "Measures a field's value.", "RO"},
    {"hvals", hash | unordered, "Lists a hash's values.", "RO access"},

    {"asking", connection | fast, "Precedes a command after ASK."},
    {"auth", connection | fast, "Gives the password."},
    {"echo", connection | fast, "Answers with its argument."},
    {"hello", connection | fast, "Chooses the protocol."},
    {"ping", connection | fast | to_all_shards | all_ok, "Checks the connection."},
    {"quit", connection | fast, "Ends the connection."},
    {"readonly", connection | fast, "Allows reads from a replica."},
    {"readwrite", connection | fast, "Undoes READONLY."},
    {"reset", connection | fast, "Makes the connection as new."},
    {"select", connection | fast, "Chooses database 0, the only one."},

    {"client", 0, "Connections."},
    {"client|capa", connection, "Declares what the client can handle.", {}, "<capability>..."},
    {"client|getname", connection, "Gives this connection's name."},
    {"client|help", connection, "Lists the subcommands."},
    {"client|id", connection, "Gives this connection's id."},
    {"client|info", connection | varies, "Describes this connection."},
    {"client|kill",
     connection | admin,
     "Closes connections.",
     {},
     "<ip:port> | <filter> <value>..."},
    {"client|list",
     connection | admin | varies,
     "Describes connections.",
     {},
     "[<filter> <value>]..."},
    {"client|no-evict",
     connection | admin,
     "Closes this connection last when memory is short.",
     {},
     "ON|OFF"},
    {"client|no-touch", connection, "Is accepted, and changes nothing.", {}, "ON|OFF"},
    {"client|pause", connection | admin, "Holds back commands.", {}, "<milliseconds> [WRITE|ALL]"},
    {"client|reply", connection, "Turns replies off or on.", {}, "ON|OFF|SKIP"},
    {"client|setinfo",
     connection | to_all_nodes | all_ok,
     "Names the client's library.",
     {},
     "LIB-NAME|LIB-VER <value>"},
    {"client|setname", connection | to_all_nodes | all_ok, "Names this connection.", {}, "<name>"},
    {"client|unpause", connection | admin, "Ends a pause."},

    {"cluster", 0, "The cluster."},
    {"cluster|countkeysinslot", 0, "Counts a slot's keys.", {}, "<slot>"},
    {"cluster|getkeysinslot", varies, "Lists a slot's keys.", {}, "<slot> <count>"},
    {"cluster|help", 0, "Lists the subcommands."},
    {"cluster|info", varies, "Sums up the cluster."},
    {"cluster|keyslot", 0, "Gives a key's slot.", {}, "<key>"},
    {"cluster|myid", 0, "Gives this node's id."},
    {"cluster|myshardid", varies, "Gives its shard's id."},
    {"cluster|nodes", varies, "Describes each node in a line."},
    {"cluster|replicas", admin | varies, "Lists a primary's replicas.", {}, "<node-id>"},
    {"cluster|shards", varies, "Describes each shard."},
    {"cluster|slaves", admin | varies, "The same as REPLICAS.", {}, "<node-id>"},
    {"cluster|slot-stats",
     to_all_shards | varies,
     "Gives each slot's key-count, cpu-usec, network-bytes-in, network-bytes-out and stored-bytes.",
     {},
     "SLOTSRANGE <first> <last> | ORDERBY <metric> [LIMIT <count>] [ASC|DESC]"},
    {"cluster|slots", varies, "Maps slots to nodes."},

    {"command", connection | unordered, "Describes every command."},
    {"command|count", connection, "Counts the commands."},
    {"command|docs", connection | unordered, "Says what commands do.", {}, "[<name>...]"},
    {"command|getkeys", connection, "Finds a command's keys.", {}, "<command> [<argument>...]"},
    {"command|getkeysandflags",
     connection,
     "Also says what is done to each.",
     {},
     "<command> [<argument>...]"},
    {"command|help", connection, "Lists the subcommands."},
    {"command|info", connection | unordered, "Describes commands.", {}, "[<name>...]"},
    {"command|list",
     connection | unordered,
     "Names commands.",
     {},
     "[FILTERBY PATTERN <pattern> | FILTERBY ACLCAT <category>]"},

    {"config", 0, "Settings."},
    {"config|get", admin, "Reads settings.", {}, "<pattern>..."},
    {"config|help", 0, "Lists the subcommands."},
    {"config|resetstat", admin | to_all_nodes | all_ok, "Sets the counters of traffic to zero."},
    {"config|set",
     admin | to_all_nodes | all_ok,
     "Changes all of these settings, or none.",
     {},
     "<name> <value> [<name> <value>]..."},

    {"fault", 0, "Injected faults."},
    {"fault|clear", admin, "Ends every fault."},
    {"fault|disk-latency", admin, "Delays each operation on a device.", {}, "<ms> FOR <ms>"},
    {"fault|errors", admin, "Fails a share of the commands.", {}, "<percent> FOR <ms>"},
    {"fault|help", 0, "Lists the subcommands."},
    {"fault|latency", admin, "Delays each command.", {}, "<ms> FOR <ms>"},
    {"fault|list", admin, "Lists the faults in force."},
    {"fault|stall", admin, "Answers nothing but FAULT.", {}, "FOR <ms>"},

    {"slowlog", 0, "Commands that took long."},
    {"slowlog|get",
     admin | to_all_nodes | varies,
     "Gives the latest: 10, or all for -1.",
     {},
     "[<count>]"},
    {"slowlog|help", 0, "Lists the subcommands."},
    {"slowlog|len", admin | to_all_nodes | summed | varies, "Counts them."},
    {"slowlog|reset", admin | to_all_nodes | all_ok, "Forgets them."},

    {"info", dangerous | to_all_shards | joined_specially | varies, "Reports on this node."},
    {"role", fast | dangerous, "Says whether this node is a primary."},
    {"shutdown", admin, "Makes every write durable, and exits."},
    {"time", fast | varies, "Reads this node's clock."},
});

std::string upper_case(std::string_view name) {
  std::string upper(name);
  for (char& c : upper) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return upper;
}

}  // namespace notes
}  // namespace

const command_note& note_on(std::string_view name) noexcept {
  static constexpr command_note none;
  const auto found = std::ranges::find(notes::table, name, &command_note::name);
  return found == notes::table.end() ? none : *found;
}

void reply_with_help(node_call& call) {
  const command& container = *command_named(call.words.front());
  call.reply.array(1 + 2 * container.subcommands.size());
  call.reply.status(notes::upper_case(container.info.name) +
                    " <subcommand> [<arg> [value] [opt] ...]. Subcommands are:");
  for (const command& each : container.subcommands) {
    const command_note& note = note_on(each.info.name);
    std::string form = notes::upper_case(each.info.name.substr(container.info.name.size() + 1));
    if (!note.usage.empty()) form.append(" ").append(note.usage);
    call.reply.status(form);
    call.reply.status("    " + std::string(note.summary));
  }
}

std::string subcommand_usage_error(const node_call& call) {
  return "ERR unknown subcommand or wrong number of arguments for '" +
         std::string(quotable(call.words[1])) + "'. Try " + notes::upper_case(call.words[0]) +
         " HELP.";
}

}  // namespace slotwise::commands
