// Replies are compared byte for byte, but for what order, time or chance decide.
#include "server/commands/server_pair.hpp"

#include <slotwise/proto/text.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "server/commands/random_commands.hpp"

namespace slotwise::test {
namespace {

const std::set<std::string> checked_alone{"dbsize", "hrandfield", "hscan", "randomkey", "scan"};

std::string shown(const command_words& command) {
  std::string text;
  for (const std::string& word : command) {
    if (text.size() > 400) return text + "...";
    text += "'" + proto::printable(word, 40) + "' ";
  }
  return text;
}

// The elements of an array or a map, `width` at a time.
std::vector<std::string> grouped(const raw_reply& reply, std::size_t width) {
  std::vector<std::string> groups;
  for (std::size_t at = 0; at < reply.elements.size(); at += width) {
    groups.push_back(width == 1 ? reply[at].text
                                : encode_command({reply[at].text, reply[at + 1].text}));
  }
  return groups;
}

bool same_in_any_order(const std::string& expected, const std::string& got, std::size_t width) {
  if (expected.size() != got.size() || expected[0] != got[0]) return false;
  const raw_reply parsed = parse_reply(got);
  auto left = grouped(parse_reply(expected), width);
  auto right = grouped(parsed, width);
  std::ranges::sort(left);
  std::ranges::sort(right);
  return !parsed.elements.empty() && left == right;
}

// The servers run a command at different moments.
bool same_time(const std::string& expected, const std::string& got, std::int64_t per_second,
               std::int64_t exact_below) {
  const std::int64_t left = parse_reply(expected).integer;
  const std::int64_t right = parse_reply(got).integer;
  return left / per_second >= exact_below && right > 0 && std::abs(left - right) < 120 * per_second;
}

bool equivalent(const command_words& command, const std::string& expected, const std::string& got) {
  if (expected == got) return true;
  const std::string name = proto::to_lower(command[0]);
  if (name == "ttl" || name == "pttl") return same_time(expected, got, name == "ttl" ? 1 : 1000, 1);
  if (name == "expiretime") return same_time(expected, got, 1, relative_expiries_from);
  if (name == "pexpiretime") return same_time(expected, got, 1000, relative_expiries_from);
  if (name == "keys") return same_in_any_order(expected, got, 1);
  if (command.size() < 2 || command[1] == ordered_hash) return false;
  if (name == "hkeys" || name == "hvals") return same_in_any_order(expected, got, 1);
  return name == "hgetall" && same_in_any_order(expected, got, 2);
}

// The types and lengths of a reply's aggregates.
std::string shape_of(const raw_reply& reply) {
  std::string shape = std::to_string(static_cast<int>(reply.kind)) + "(";
  for (const raw_reply& element : reply.elements) shape += shape_of(element);
  return shape + ")";
}

void flatten(const raw_reply& reply, std::vector<std::string>& texts) {
  if (reply.kind == resp::type::string) texts.push_back(reply.text);
  for (const raw_reply& element : reply.elements) flatten(element, texts);
}

// All that a SCAN or an HSCAN finds, in order.
std::vector<std::string> scan_all(raw_client& client, command_words command,
                                  std::size_t cursor_at) {
  const bool pairs = cursor_at == 2 && std::ranges::none_of(command, [](const std::string& word) {
                       return proto::equal_ignoring_case(word, "novalues");
                     });
  std::vector<std::string> found;
  do {
    const raw_reply reply = client.call_parsed(command);
    command[cursor_at] = reply[0].text;
    std::ranges::move(grouped(reply[1], pairs ? 2 : 1), std::back_inserter(found));
  } while (command[cursor_at] != "0");
  std::ranges::sort(found);
  return found;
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
    if (!checked_alone.contains(name)) {
      batch.push_back(command);
      continue;
    }
    compare(std::exchange(batch, {}));
    SCOPED_TRACE(shown(command));
    if (valkey_.call_parsed(command).is_error()) {
      compare({command});
      continue;
    }
    succeeded.insert(name);
    if (name == "dbsize") {
      check_size();
    } else if (name == "randomkey") {
      check_random_key();
    } else if (name == "hrandfield") {
      check_random_fields(command);
    } else {
      compare_scans(command, name == "scan" ? 1 : 2);
    }
  }
  compare(batch);
}

void server_pair::compare(const std::vector<command_words>& commands) {
  const std::vector<std::string> expected = valkey_.pipeline(commands);
  const std::vector<std::string> got = ours_.pipeline(commands);
  for (std::size_t at = 0; at < commands.size(); ++at) {
    ASSERT_TRUE(equivalent(commands[at], expected[at], got[at]))
        << shown(commands[at]) << "\nValkey: " << proto::printable(expected[at])
        << "\n  ours: " << proto::printable(got[at]);
    if (expected[at][0] != '-') succeeded.insert(proto::to_lower(commands[at][0]));
  }
}

void server_pair::compare_scans(const command_words& command, std::size_t cursor_at) {
  // Any other cursor means something else to each server.
  if (command[cursor_at] != "0") {
    EXPECT_EQ(ours_.call_parsed(command).elements.size(), 2);
    return;
  }
  auto expected = scan_all(valkey_, command, cursor_at);
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  EXPECT_TRUE(scan_all(ours_, command, cursor_at) == expected);
}

// Valkey's own DBSIZE for a while counts the keys that MSETEX gave an expiry in the past.
void server_pair::check_size() {
  const std::size_t keys = valkey_.call_parsed({"keys", "*"}).elements.size();
  EXPECT_EQ(ours_.call({"dbsize"}), ":" + std::to_string(keys) + "\r\n");
}

void server_pair::check_random_key() {
  const raw_reply key = ours_.call_parsed({"randomkey"});
  ASSERT_EQ(key.kind, valkey_.call_parsed({"randomkey"}).kind);
  if (key.kind == resp::type::null) return;
  EXPECT_EQ(valkey_.call({"exists", key.text}), ":1\r\n");
}

void server_pair::check_random_fields(const command_words& command) {
  const raw_reply got = ours_.call_parsed(command);
  ASSERT_EQ(shape_of(got), shape_of(valkey_.call_parsed(command))) << got.text;

  std::vector<std::string> texts;
  flatten(got, texts);
  const bool with_values = command.size() == 4;
  command_words lookup{"hmget", command[1]};
  for (std::size_t at = 0; at < texts.size(); at += with_values ? 2 : 1)
    lookup.push_back(texts[at]);
  const raw_reply values = valkey_.call_parsed(lookup);
  for (std::size_t at = 0; at < values.elements.size(); ++at) {
    EXPECT_EQ(values[at].kind, resp::type::string);
    EXPECT_TRUE(!with_values || values[at].text == texts[2 * at + 1]);
  }
  if (command.size() > 2 && command[2].starts_with('-')) return;
  EXPECT_EQ(std::set(lookup.begin() + 2, lookup.end()).size(), lookup.size() - 2) << "a repeat";
}

void server_pair::compare_contents() {
  std::vector<command_words> commands{{"keys", "*"}, {"dbsize"}};
  for (const raw_reply& key : valkey_.call_parsed({"keys", "*"}).elements) {
    for (const char* name : {"pexpiretime", "get", "hgetall"}) commands.push_back({name, key.text});
  }
  run(commands);
}

}  // namespace slotwise::test
