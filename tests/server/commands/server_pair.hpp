// Gives Valkey and slotwise-server the same commands, and fails the test where they differ.
#pragma once

#include <slotwise/address.hpp>

#include <set>
#include <string>
#include <vector>

#include "support/raw_client.hpp"

namespace slotwise::test {

class server_pair {
public:
  server_pair(const address& valkey, const address& ours, int protocol);

  /// Pipelines them, but for those whose replies are checked against the state that they met.
  void run(const std::vector<command_words>& commands);

  /// Runs those of them that are on the slot of `{a}` as one transaction.
  void run_as_transaction(const std::vector<command_words>& commands);

  /// Compares every key, with its expiry and its value.
  void compare_contents();

  /// The names of the commands that have had a reply other than an error.
  std::set<std::string> succeeded;

private:
  void compare(const std::vector<command_words>& commands);

  raw_client valkey_;
  raw_client ours_;
};

}  // namespace slotwise::test
