// What the tests of pub/sub and tracking say to a server, and how they read what it pushes.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "support/raw_client.hpp"

namespace slotwise::test {

/// A reply's texts and numbers with spaces between them, such as `invalidate k`. A null is `nil`.
inline std::string spelled(const raw_reply& reply) {
  if (reply.kind == resp::type::null) return "nil";
  if (reply.kind == resp::type::integer) return std::to_string(reply.integer);
  std::string all = reply.text;
  for (const raw_reply& each : reply.elements) all += (all.empty() ? "" : " ") + spelled(each);
  return all;
}

inline std::string heard(raw_client& client) { return spelled(client.read_parsed()); }

inline std::string said(raw_client& client, const command_words& command) {
  return spelled(client.call_parsed(command));
}

using push_list = std::vector<std::string>;

/// All that a RESP3 client has been pushed so far: a command's reply comes behind that.
inline push_list pushed_so_far(raw_client& client) {
  client.send({"ECHO", "no more"});
  push_list all;
  for (std::string next; (next = heard(client)) != "no more";) all.push_back(next);
  return all;
}

/// A RESP3 client that has sent `command`, and read one reply to it.
inline raw_client resp3_client(const address& server, const command_words& command) {
  raw_client client(server);
  client.call({"HELLO", "3"});
  if (const raw_reply reply = client.call_parsed(command); reply.is_error()) {
    throw std::runtime_error(reply.text);
  }
  return client;
}

}  // namespace slotwise::test
