// The command table, held against what a real server says about its commands.
#include "support/on_cluster.hpp"

#include <slotwise/proto/command_description.hpp>
#include <slotwise/proto/command_table.hpp>

#include <algorithm>
#include <iterator>
#include <map>
#include <sstream>

// Reads a reply to COMMAND INFO about one command.
template <>
struct slotwise::decoder<slotwise::proto::command_description> {
  static bool decode(resp::view from, proto::command_description& to) {
    to = proto::command_description::parse(from[0]).value();
    return true;
  }
};

namespace slotwise::test {
namespace {

using local::admin_reply;
using command_table = on_server;

// A command is described as [name, arity, flags, first key, last key, step, ..., subcommands].
std::map<std::string, admin_reply> commands_of(local::server& node) {
  std::map<std::string, admin_reply> all;
  for (const admin_reply& command : node.call({"COMMAND"}).elements) {
    all[command[0].text] = command;
    for (const admin_reply& subcommand : command[9].elements) all[subcommand[0].text] = subcommand;
  }
  return all;
}

bool has_flag(const admin_reply& command, std::string_view flag) {
  return std::ranges::count(command[2].elements, flag, &admin_reply::text) != 0;
}

bool is_the_tables_source() { return test_engine().is_valkey(9, 1); }

void expect_same_keys(const proto::command_info& row, const admin_reply& command) {
  EXPECT_EQ(row.first_key, command[3].integer);
  EXPECT_EQ(row.last_key, command[4].integer);
  EXPECT_EQ(row.key_step, command[5].integer);
  // SORT_RO is called movable for its BY and GET patterns, which name no key.
  if (row.name == "sort_ro") return;
  EXPECT_EQ(row.movable != proto::movable_keys::none, has_flag(command, "movablekeys"));
}

TEST_F(command_table, agrees_with_the_server_on_every_row) {
  const auto commands = commands_of(server());
  std::size_t compared = 0;
  for (const proto::command_info& row : proto::command_table()) {
    SCOPED_TRACE(row.name);
    const auto found = commands.find(std::string(row.name));
    if (found == commands.end()) {
      EXPECT_FALSE(is_the_tables_source()) << "the server has no such command";
      continue;
    }
    ++compared;
    const admin_reply& command = found->second;
    expect_same_keys(row, command);
    EXPECT_EQ(row.has(proto::flag::write), has_flag(command, "write"));
    EXPECT_EQ(row.has(proto::flag::readonly), has_flag(command, "readonly"));
    // Engines differ on optional arguments, and on whether WAIT counts as blocking.
    if (is_the_tables_source()) {
      EXPECT_EQ(row.arity, command[1].integer);
    }
    if (is_the_tables_source() || !row.has(proto::flag::stateful)) {
      EXPECT_EQ(row.has(proto::flag::blocking), has_flag(command, "blocking"));
    }
  }
  EXPECT_GT(compared, test_engine().is_slotwise() ? 70U : 250U);
}

TEST_F(command_table, has_every_command_that_a_guess_would_get_wrong) {
  for (const auto& [name, command] : commands_of(server())) {
    const auto bar = std::min(name.find('|'), name.size());
    const auto* row = proto::find_command(name.substr(0, bar), name.substr(bar).erase(0, 1));
    const bool has_keys = command[3].integer != 0 || has_flag(command, "movablekeys");
    // A command without a row is routed by its first argument, and a subcommand as keyless.
    const bool needs_row = bar == name.size()
                               ? is_the_tables_source() || (has_keys && command[3].integer != 1)
                               : has_keys;
    EXPECT_TRUE(!needs_row || (row != nullptr && row->name == name)) << name;
  }
}

TEST_F(command_table, finds_the_same_movable_keys_as_the_server) {
  const auto commands = commands_of(server());
  auto db = client::connect(settings).value();
  for (const char* line : {"eval s 2 a b arg",
                           "evalsha s 1 a",
                           "eval_ro s 1 a b",
                           "evalsha_ro s 2 a b",
                           "fcall f 2 a b c",
                           "fcall_ro f 1 a",
                           "lmpop 2 a b LEFT COUNT 3",
                           "blmpop 1 2 a b LEFT",
                           "zmpop 1 a MIN",
                           "bzmpop 0.5 2 a b MAX",
                           "sintercard 2 a b LIMIT 1",
                           "zdiff 2 a b WITHSCORES",
                           "zinter 2 a b WEIGHTS 1 2",
                           "zintercard 2 a b",
                           "zunion 3 a b c",
                           "zdiffstore d 2 a b",
                           "zinterstore d 2 a b AGGREGATE MIN",
                           "zunionstore d 1 a",
                           "msetex 2 a 1 b 2 EX 5",
                           "xread COUNT 1 BLOCK 5 STREAMS a b 0 0",
                           "xreadgroup GROUP g c NOACK streams a >",
                           "sort a",
                           "sort a BY store GET store STORE d",
                           "sort a LIMIT 0 1 store d",
                           "sort_ro a BY w",
                           "georadius a 0 0 1 km STORE d",
                           "georadius a 0 0 1 km",
                           "georadiusbymember a store 1 km",
                           "georadiusbymember a m 1 km STOREDIST d",
                           "migrate h 1 a 0 5",
                           "migrate h 1 '' 0 5 AUTH keys KEYS a b",
                           "mset a 1 b 2",
                           "blpop a b 0",
                           "bitop AND d a b"}) {
    std::istringstream text(line);
    std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
    std::ranges::replace(words, std::string("''"), std::string());
    if (!commands.contains(words[0])) continue;

    const std::vector<std::string_view> views(words.begin(), words.end());
    const auto ours = proto::keys_of(*proto::find_command(words[0]), views);
    std::vector<std::string> question = {"COMMAND", "GETKEYS"};
    question.insert(question.end(), words.begin(), words.end());
    const admin_reply answer = server().call(question);
    std::vector<std::string_view> theirs;
    for (const admin_reply& key : answer.elements) theirs.emplace_back(key.text);
    EXPECT_EQ(ours, theirs) << line;

    // The server itself calls its key specifications of these two incomplete.
    if (words[0] == "sort" || words[0] == "migrate") continue;
    const auto described =
        db.exec(cmd::call<proto::command_description>("COMMAND", "INFO", words[0]));
    EXPECT_EQ(described->keys_of(views), theirs) << line;
  }
}

}  // namespace
}  // namespace slotwise::test
