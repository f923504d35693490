// Pub/sub and tracking, byte for byte beside Valkey.
#include <array>
#include <set>
#include <sstream>

#include "beside_valkey.hpp"

namespace slotwise::test {
namespace {

/// Three clients of one server.
class conversation {
public:
  conversation(const address& server, int version)
      : clients_{raw_client(server), raw_client(server), raw_client(server)} {
    for (raw_client& each : clients_) each.call({"HELLO", std::to_string(version)});
    id_ = std::to_string(clients_[2].call_parsed({"CLIENT", "ID"}).integer);
  }

  /// `line` is a client's letter, and inline commands with `;` between them. `$c` is c's id. Gives
  /// all that the client is sent, up to the refusal of an unknown command.
  std::string say(std::string line) {
    raw_client& client = clients_.at(static_cast<std::size_t>(line[0] - 'a'));
    if (const auto at = line.find("$c"); at != std::string::npos) line.replace(at, 2, id_);
    std::istringstream commands(line.substr(1) + ";the-end");
    for (std::string each; std::getline(commands, each, ';');) client.send_bytes(each + "\r\n");
    // A pipeline's commands run side by side here, so their invalidations have no fixed place.
    std::multiset<std::string> invalidations;
    std::string all;
    while (all.find("the-end") == std::string::npos) {
      const std::string next = client.read();
      if (next.starts_with(">2\r\n$10\r\ninvalidate")) {
        invalidations.insert(next);
      } else {
        all += next;
      }
    }
    for (const std::string& each : invalidations) all += each;
    return all;
  }

private:
  std::array<raw_client, 3> clients_;
  std::string id_;
};

constexpr auto script_of_messages = std::to_array<const char*>({
    "a unsubscribe; punsubscribe; sunsubscribe; unsubscribe x y; sunsubscribe x; ssubscribe x y",
    "a subscribe n n; psubscribe n*; ssubscribe s {s}2; echo x; get; ping; ping x; ping x y",
    "c subscribe n; pubsub numpat",
    "b publish n 1; publish no 2; publish s 3; spublish s 4; spublish n 5; spublish {s}2 ''",
    "b pubsub channels; pubsub channels x*; pubsub numsub n x; pubsub numpat; pubsub numsub",
    "b pubsub shardchannels ?; pubsub shardnumsub s n; pubsub channels a b; pubsub x; pubsub",
    "b multi; publish n 6; set s 1; spublish s 7; exec",
    "a sunsubscribe {s}2; unsubscribe; punsubscribe n*; ping; sunsubscribe; ping",
    "c reset; ping; client reply skip; subscribe n; unsubscribe; publish n 8",
    "a multi; subscribe m; ssubscribe s; exec; reset",

    "b client tracking x; client tracking on x; client tracking on prefix a; client caching yes",
    "b client tracking on redirect 999; client tracking on redirect x; client tracking on redirect",
    "b client tracking on optin optout; client tracking on bcast optin; client getredir",
    "b client tracking on bcast prefix a prefix ab; client trackinginfo",
    "b client tracking on bcast prefix a noloop; client tracking on bcast prefix ab",
    "b client tracking on; client trackinginfo; client caching no; client caching x; set a1 1",
    "a set a2 1; set b2 1",
    "b client tracking off; client tracking on optin; client tracking on optout; client caching no",
    "b client caching yes; client trackinginfo; get k; get l; set k 1; set l 1; client getredir",
    "b client tracking off; client tracking on optout; client caching no; get k; get l; del k",
    "b del l; client tracking on; mget {k}1 {k}2; hget a1 f; del a1; del {k}1",
    "a set {k}1 1",
    "b get k; multi; incr k; get {k}3; exec; flushall",
    "c subscribe __redis__:invalidate",
    "b client tracking on redirect $c; get k; set k 2",
    "c ping",
    "b reset; client trackinginfo",
});

class message_commands : public beside_valkey {};
INSTANTIATE_TEST_SUITE_P(resp, message_commands, ::testing::Values(2, 3));

TEST_P(message_commands, get_the_replies_and_pushes_that_valkey_gives) {
  if (!start()) return;
  wait_for_valkey();
  conversation with_ours(our_node->address(), GetParam());
  conversation with_theirs(their_node->address(), GetParam());
  for (const char* line : script_of_messages) {
    EXPECT_EQ(with_ours.say(line), with_theirs.say(line)) << line;
  }
}

}  // namespace
}  // namespace slotwise::test
