// The notes on commands about connections, the node and the cluster.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {
namespace {
namespace of_node {

using namespace trait;

constexpr auto table = std::to_array<command_note>({
    {"asking", connection | fast, "Precedes a command after ASK."},
    {"auth", connection | fast, "Gives the password.", "", "[<username>] <password>"},
    {"echo", connection | fast, "Answers with its argument.", "", "<message>"},
    {"hello", connection | fast, "Chooses the protocol.", "",
     "[<protover> [AUTH <username> <password>] [SETNAME <clientname>]]"},
    {"ping", connection | fast | to_all_shards | all_ok, "Checks the connection.", "",
     "[<message>]"},
    {"quit", connection | fast, "Ends the connection."},
    {"readonly", connection | fast, "Allows reads from a replica."},
    {"readwrite", connection | fast, "Undoes READONLY."},
    {"wait", connection | to_all_shards | least, "Waits until replicas have this client's writes.",
     "", "<numreplicas> <timeout>"},
    {"reset", connection | fast, "Makes the connection as new."},
    {"select", connection | fast, "Chooses database 0, the only one.", "", "<index>"},

    {"client", 0, "Connections."},
    {"client|capa", connection, "Declares what the client can handle.", "", "<capability>..."},
    {"client|getname", connection, "Gives this connection's name."},
    {"client|help", connection, "Lists the subcommands."},
    {"client|id", connection, "Gives this connection's id."},
    {"client|info", connection | varies, "Describes this connection."},
    {"client|kill", connection | admin, "Closes connections.", "",
     "<ip:port> | (<filter> <value>)..."},
    {"client|list", connection | admin | varies, "Describes connections.", "",
     "[<filter> <value>]..."},
    {"client|no-evict", connection | admin, "Closes this connection last when memory is short.", "",
     "ON | OFF"},
    {"client|no-touch", connection, "Is accepted, and changes nothing.", "", "ON | OFF"},
    {"client|pause", connection | admin, "Holds back commands.", "",
     "<milliseconds> [WRITE | ALL]"},
    {"client|reply", connection, "Turns replies off or on.", "", "ON | OFF | SKIP"},
    {"client|setinfo", connection | to_all_nodes | all_ok, "Names the client's library.", "",
     "(LIB-NAME | LIB-VER) <value>"},
    {"client|setname", connection | to_all_nodes | all_ok, "Names this connection.", "", "<name>"},
    {"client|unblock", connection | admin, "Ends a client's wait.", "",
     "<client-id> [TIMEOUT | ERROR]"},
    {"client|unpause", connection | admin, "Ends a pause."},

    {"cluster", 0, "The cluster."},
    {"cluster|countkeysinslot", 0, "Counts a slot's keys.", "", "<slot>"},
    {"cluster|getkeysinslot", varies, "Lists a slot's keys.", "", "<slot> <count>"},
    {"cluster|help", 0, "Lists the subcommands."},
    {"cluster|info", varies, "Sums up the cluster."},
    {"cluster|keyslot", 0, "Gives a key's slot.", "", "<key>"},
    {"cluster|myid", 0, "Gives this node's id."},
    {"cluster|myshardid", varies, "Gives its shard's id."},
    {"cluster|nodes", varies, "Describes each node in a line."},
    {"cluster|replicas", admin | varies, "Lists a primary's replicas.", "", "<node-id>"},
    {"cluster|shards", varies, "Describes each shard."},
    {"cluster|slaves", admin | varies, "The same as REPLICAS.", "", "<node-id>"},
    {"cluster|slot-stats", to_all_shards | varies,
     "Gives each slot's key-count, cpu-usec, network-bytes-in, network-bytes-out and "
     "stored-bytes.",
     "", "SLOTSRANGE <first> <last> | ORDERBY <metric> [LIMIT <count>] [ASC | DESC]"},
    {"cluster|slots", varies, "Maps slots to nodes."},

    {"command", connection | unordered, "Describes every command."},
    {"command|count", connection, "Counts the commands."},
    {"command|docs", connection | unordered, "Says what commands do.", "", "[<name>...]"},
    {"command|getkeys", connection, "Finds a command's keys.", "", "<command> [<argument>...]"},
    {"command|getkeysandflags", connection, "Also says what is done to each.", "",
     "<command> [<argument>...]"},
    {"command|help", connection, "Lists the subcommands."},
    {"command|info", connection | unordered, "Describes commands.", "", "[<name>...]"},
    {"command|list", connection | unordered, "Names commands.", "",
     "[FILTERBY PATTERN <pattern> | FILTERBY ACLCAT <category>]"},

    {"config", 0, "Settings."},
    {"config|get", admin, "Reads settings.", "", "<pattern>..."},
    {"config|help", 0, "Lists the subcommands."},
    {"config|resetstat", admin | to_all_nodes | all_ok, "Sets the counters of traffic to zero."},
    {"config|set", admin | to_all_nodes | all_ok, "Changes all of these settings, or none.", "",
     "(<name> <value>)..."},

    {"function", 0, "Libraries of functions, of which this server has none."},
    {"function|flush", scripting | to_all_shards | all_ok, "Has no effect.", "", "[ASYNC | SYNC]"},
    {"function|help", scripting, "Lists the subcommands."},

    {"fault", 0, "Injected faults."},
    {"fault|clear", admin, "Ends every fault."},
    {"fault|disk-latency", admin, "Delays each operation on a device.", "", "<ms> FOR <ms>"},
    {"fault|errors", admin, "Fails a share of the commands.", "", "<percent> FOR <ms>"},
    {"fault|help", 0, "Lists the subcommands."},
    {"fault|latency", admin, "Delays each command.", "", "<ms> FOR <ms>"},
    {"fault|list", admin, "Lists the faults in force."},
    {"fault|stall", admin, "Holds back all but the commands that end it.", "", "FOR <ms>"},

    {"slowlog", 0, "Commands that took long."},
    {"slowlog|get", admin | to_all_nodes | varies, "Gives the latest: 10, or all for -1.", "",
     "[<count>]"},
    {"slowlog|help", 0, "Lists the subcommands."},
    {"slowlog|len", admin | to_all_nodes | summed | varies, "Counts them."},
    {"slowlog|reset", admin | to_all_nodes | all_ok, "Forgets them."},

    {"info", dangerous | to_all_shards | joined_specially | varies, "Reports on this node.", "",
     "[<section>...]"},
    {"repl", 0, "Replication between nodes."},
    {"repl|help", 0, "Lists the subcommands."},
    {"repl|link", admin, "Turns the connection into a link. For nodes only.", "", "<version>"},
    {"repl|messages", admin, "The same, for published messages.", "", "<version> <node-id>"},
    {"repl|position", admin, "Says how far this node's copy has got."},
    {"role", fast | dangerous, "Says whether this node is a primary."},
    {"shutdown", admin, "Makes every write durable, and exits.", "",
     "[NOSAVE | SAVE] [NOW] [FORCE] [SAFE] [ABORT]"},
    {"time", fast | varies, "Reads this node's clock."},
});

}  // namespace of_node
}  // namespace

std::span<const command_note> node_notes() noexcept { return of_node::table; }

}  // namespace slotwise::commands
