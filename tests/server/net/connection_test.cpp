// The commands about connections, beside a real Valkey where its answers can be compared.
#include <regex>

#include "server/net/test_node.hpp"

namespace slotwise::test {
namespace {

// Each runs on a new connection, as inline commands.
constexpr std::string_view conversations[] = {
    "PING\nPING a\nPING a b\nECHO a\nECHO\nECHO \"a\"b\nECHO 'it\\'s'",
    "nothing\nnothing a b\nCLIENT\nCLIENT nothing\nCLIENT ID 1\nconfig|get a",
    "SELECT 0\nSELECT 1\nSELECT -1\nSELECT x\nREADONLY\nREADWRITE\nASKING",
    "AUTH a\nAUTH default a\nAUTH other a\nAUTH a b c",
    "HELLO x\nHELLO 1\nHELLO 4\nHELLO 3 x\nHELLO 3 AUTH a\nHELLO 3 SETNAME \"a b\"",
    "HELLO 3 AUTH other a\nCLIENT GETNAME",
    "CLIENT SETNAME a\nCLIENT GETNAME\nCLIENT SETNAME \"a b\"\nRESET\nCLIENT GETNAME",
    "CLIENT SETNAME a\nCLIENT SETNAME \"\"\nCLIENT GETNAME",
    "CLIENT SETINFO x y\nCLIENT SETINFO LIB-NAME \"a b\"\nCLIENT SETINFO lib-ver 1",
    "CLIENT NO-EVICT on\nCLIENT NO-EVICT x\nCLIENT NO-TOUCH off\nCLIENT CAPA x redirect",
    "CLIENT REPLY x\nCLIENT REPLY SKIP\nECHO a\nECHO b\nCLIENT REPLY SKIP\nGET a\nECHO c",
    "CLIENT REPLY OFF\nECHO a\nnothing\nGET a\nCLIENT REPLY SKIP\nECHO b\nCLIENT REPLY ON",
    "CLIENT REPLY OFF\nRESET\nECHO a",
    "CLIENT PAUSE x\nCLIENT PAUSE -1\nCLIENT PAUSE 1 x\nCLIENT PAUSE 9223372036854775807",
    "CLIENT PAUSE 0\nCLIENT UNPAUSE",
    "CLIENT KILL 127.0.0.1:1\nCLIENT KILL id x\nCLIENT KILL id 0\nCLIENT KILL id 9000 9001",
    "CLIENT KILL type x\nCLIENT KILL user x\nCLIENT KILL skipme x\nCLIENT KILL a b",
    "CLIENT KILL maxage x\nCLIENT KILL maxage 0\nCLIENT KILL idle -1\nCLIENT KILL maxage 9000",
    "CLIENT KILL flags Z\nCLIENT KILL db 1\nCLIENT KILL db x\nCLIENT KILL capa z",
    "CLIENT LIST x\nCLIENT LIST id\nCLIENT LIST type pubsub\nCLIENT LIST name nobody",
    "CLIENT SETNAME me\nCLIENT KILL name me\nCLIENT KILL name me skipme no\nECHO a",
    "QUIT now\nECHO a",
};

std::string converse(const local::server& node, std::string_view lines) {
  raw_client client(node.address());
  client.send_bytes(std::string(lines) + "\nCLIENT REPLY ON\nQUIT\n");
  return client.read_until_closed();
}

std::string without_values(const std::string& client_line) {
  return std::regex_replace(client_line, std::regex("=[^ ]*"), "");
}

TEST(connection_commands, answer_as_valkey_does) {
  const auto engine = local::find_engine("valkey");
  if (!engine || !engine->at_least(9, 1)) return go_without("needs Valkey 9.1");
  local::server valkey({.engine = *engine, .clustered = true, .zone = "az-a"});
  test_node node({.zone = "az-a"});
  for (const std::string_view lines : conversations) {
    EXPECT_EQ(converse(node, lines), converse(valkey, lines)) << lines;
  }

  for (const std::string version : {"2", "3"}) {
    raw_client ours = node.connect();
    raw_client theirs(valkey.address());
    const raw_reply greeting = ours.call_parsed({"HELLO", version});
    const raw_reply expected = theirs.call_parsed({"HELLO", version});
    EXPECT_EQ(greeting.kind, expected.kind);
    EXPECT_EQ(greeting.elements.size(), expected.elements.size());
    for (const auto* key : {"server", "proto", "mode", "role", "availability_zone"}) {
      EXPECT_EQ(greeting.at(key), expected.at(key)) << key;
    }
    EXPECT_EQ(greeting.at("id"), ours.call_parsed({"CLIENT", "ID"}));
    EXPECT_EQ(without_values(ours.call_parsed({"CLIENT", "INFO"}).text),
              without_values(theirs.call_parsed({"CLIENT", "INFO"}).text));
  }
}

TEST(connection_commands, change_the_protocol_between_two_commands_of_a_pipeline) {
  test_node node;
  const auto replies = node.connect().pipeline(
      {{"GET", "a"}, {"HELLO", "3"}, {"GET", "a"}, {"GET", "b"}, {"RESET"}, {"GET", "b"}});
  EXPECT_EQ(replies[0], null_reply);
  EXPECT_EQ(replies[2] + replies[3], "_\r\n_\r\n");
  EXPECT_EQ(replies[5], null_reply);
}

TEST(connection_commands, list_and_kill_the_clients_of_every_worker) {
  test_node node;
  std::vector<raw_client> clients;
  for (std::size_t n = 0; n < 6; ++n) {
    clients.push_back(node.connect());
    clients.back().call({"CLIENT", "SETNAME", n % 2 == 0 ? "even" : "odd"});
  }
  clients[0].pipeline({{"READONLY"}, {"CLIENT", "SETINFO", "LIB-NAME", "mine"}, {"GET", "a"}});
  const auto listed = [&](const command_words& filter) {
    command_words command = {"CLIENT", "LIST"};
    command.insert(command.end(), filter.begin(), filter.end());
    return node.call(command).text;
  };
  EXPECT_EQ(std::ranges::count(listed({}), '\n'), 7);
  EXPECT_EQ(std::ranges::count(listed({"NOT-NAME", "odd", "SKIPME", "yes"}), '\n'), 3);
  const std::string first = listed({"FLAGS", "r"});
  EXPECT_EQ(std::ranges::count(first, '\n'), 1);
  for (const auto* part : {" name=even ", " cmd=get ", " lib-name=mine ", " tot-cmds=4"}) {
    EXPECT_TRUE(has(first, part));
  }

  EXPECT_EQ(node.call({"CLIENT", "KILL", "NAME", "odd"}).integer, 3);
  const std::size_t peer = first.find("addr=") + 5;
  node.call({"CLIENT", "KILL", first.substr(peer, first.find(' ', peer) - peer)});
  for (const std::size_t n : {0, 1, 3, 5}) EXPECT_TRUE(clients[n].closes());
  for (const std::size_t n : {2, 4}) EXPECT_EQ(clients[n].call({"PING"}), pong_reply);
  EXPECT_TRUE(local::eventually([&] { return node.number("connected_clients") == 3; }));
}

}  // namespace
}  // namespace slotwise::test
