// Replies are compared byte for byte, but for what order, time or chance decide.
#include "server/commands/server_pair.hpp"

#include <slotwise/proto/command_table.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/slot.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "server/commands/family.hpp"

namespace slotwise::test {
namespace {

std::string shown(const command_words& command) {
  std::string text;
  for (const std::string& word : command) {
    if (text.size() > 400) return text + "...";
    text += "'" + proto::printable(word, 40) + "' ";
  }
  return text;
}

bool equivalent(const command_words& command, const std::string& expected, const std::string& got) {
  if (expected == got) return true;
  const std::string name = proto::to_lower(command[0]);
  return std::ranges::any_of(all_families(), [&](const family* each) {
    return each->equivalent != nullptr && each->equivalent(name, command, expected, got);
  });
}

const family* checker_of(std::string_view name) {
  for (const family* each : all_families()) {
    if (std::ranges::count(each->checked_alone, name) > 0) return each;
  }
  return nullptr;
}

bool fits_a_transaction(const command_words& command) {
  const std::vector<std::string_view> words(command.begin(), command.end());
  const proto::command_info* const info =
      proto::find_command(words[0], words.size() > 1 ? words[1] : "");
  if (info == nullptr || checker_of(proto::to_lower(words[0])) != nullptr) return false;
  const auto keys = proto::keys_of(*info, words);
  return !keys.empty() && slot_of(keys[0]) == slot_of("a");
}

std::vector<std::string> elements_of(std::string_view array) {
  std::vector<std::string> elements;
  resp::parser parser;
  for (array.remove_prefix(array.find('\n') + 1);
       parser.parse(array) == resp::parser::status::complete;
       array.remove_prefix(parser.message_bytes())) {
    elements.emplace_back(array.substr(0, parser.message_bytes()));
  }
  return elements;
}

void expect_equivalent(const command_words& command, const std::string& expected,
                       const std::string& got) {
  ASSERT_TRUE(equivalent(command, expected, got))
      << shown(command) << "\nValkey: " << proto::printable(expected)
      << "\n  ours: " << proto::printable(got);
}

}  // namespace

server_pair::server_pair(const address& valkey, const address& ours, int protocol)
    : valkey_(valkey), ours_(ours) {
  for (raw_client* client : {&valkey_, &ours_}) {
    EXPECT_EQ(client->call_parsed({"hello", std::to_string(protocol)}).at("proto").integer,
              protocol);
  }
}

void server_pair::run(const std::vector<command_words>& commands) {
  std::vector<command_words> batch;
  for (const command_words& command : commands) {
    const std::string name = proto::to_lower(command[0]);
    const family* const checker = checker_of(name);
    if (checker == nullptr) {
      batch.push_back(command);
      continue;
    }
    compare(std::exchange(batch, {}));
    SCOPED_TRACE(shown(command));
    checker->check(name, command, valkey_, ours_);
    succeeded.insert(name);
  }
  compare(batch);
}

void server_pair::run_as_transaction(const std::vector<command_words>& commands) {
  std::vector<command_words> queued;
  std::ranges::copy_if(commands, std::back_inserter(queued), fits_a_transaction);
  ASSERT_NO_FATAL_FAILURE(compare({{"multi"}}));
  ASSERT_NO_FATAL_FAILURE(compare(queued));
  const std::string expected = valkey_.call({"exec"});
  const std::string got = ours_.call({"exec"});
  if (expected[0] == '-' || got[0] == '-') return expect_equivalent({"exec"}, expected, got);
  const std::vector<std::string> expected_each = elements_of(expected);
  const std::vector<std::string> got_each = elements_of(got);
  ASSERT_EQ(got_each.size(), queued.size());
  for (std::size_t at = 0; at < queued.size(); ++at) {
    ASSERT_NO_FATAL_FAILURE(expect_equivalent(queued[at], expected_each.at(at), got_each[at]))
        << "in a transaction";
  }
}

void server_pair::compare(const std::vector<command_words>& commands) {
  const std::vector<std::string> expected = valkey_.pipeline(commands);
  const std::vector<std::string> got = ours_.pipeline(commands);
  for (std::size_t at = 0; at < commands.size(); ++at) {
    ASSERT_NO_FATAL_FAILURE(expect_equivalent(commands[at], expected[at], got[at]));
    if (expected[at][0] == '-') continue;
    const std::string_view second =
        commands[at].size() > 1 ? std::string_view(commands[at][1]) : "";
    succeeded.insert(proto::to_lower(commands[at][0]));
    if (const auto* info = proto::find_command(commands[at][0], second)) {
      succeeded.emplace(info->name);
    }
  }
}

void server_pair::compare_contents() {
  std::vector<command_words> commands{{"keys", "*"}, {"dbsize"}};
  for (const raw_reply& key : valkey_.call_parsed({"keys", "*"}).elements) {
    for (const family* each : all_families()) {
      for (command_words command : each->contents) {
        std::ranges::replace(command, std::string("$key"), key.text);
        commands.push_back(std::move(command));
      }
    }
  }
  run(commands);
}

}  // namespace slotwise::test
