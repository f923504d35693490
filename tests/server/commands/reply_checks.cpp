// Replies are sorted, or reduced to their shape.
#include "server/commands/reply_checks.hpp"

#include <slotwise/proto/text.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <iterator>

namespace slotwise::test {
namespace {

// The elements of an array or a map, `width` at a time.
std::vector<std::string> grouped(const raw_reply& reply, std::size_t width) {
  std::vector<std::string> groups;
  for (std::size_t at = 0; at < reply.elements.size(); at += width) {
    groups.push_back(width == 1 ? reply[at].text
                                : encode_command({reply[at].text, reply[at + 1].text}));
  }
  return groups;
}

// All that a scan finds, in order.
std::vector<std::string> scan_all(raw_client& client, command_words command, std::size_t cursor_at,
                                  std::size_t width) {
  std::vector<std::string> found;
  do {
    const raw_reply reply = client.call_parsed(command);
    command[cursor_at] = reply[0].text;
    std::ranges::move(grouped(reply[1], width), std::back_inserter(found));
  } while (command[cursor_at] != "0");
  std::ranges::sort(found);
  return found;
}

}  // namespace

bool same_in_any_order(const std::string& expected, const std::string& got, std::size_t width) {
  if (expected.size() != got.size() || expected[0] != got[0]) return false;
  const raw_reply parsed = parse_reply(got);
  auto left = grouped(parse_reply(expected), width);
  auto right = grouped(parsed, width);
  std::ranges::sort(left);
  std::ranges::sort(right);
  return !parsed.elements.empty() && left == right;
}

std::string shape_of(const raw_reply& reply) {
  std::string shape = std::to_string(static_cast<int>(reply.kind)) + "(";
  for (const raw_reply& element : reply.elements) shape += shape_of(element);
  return shape + ")";
}

void flatten(const raw_reply& reply, std::vector<std::string>& texts) {
  if (reply.kind == resp::type::string) texts.push_back(reply.text);
  for (const raw_reply& element : reply.elements) flatten(element, texts);
}

bool has_word(const command_words& command, std::string_view keyword) {
  return std::ranges::any_of(
      command, [&](const std::string& word) { return proto::equal_ignoring_case(word, keyword); });
}

bool both_refuse(const command_words& command, raw_client& valkey, raw_client& ours) {
  const std::string expected = valkey.call(command);
  if (expected[0] != '-') return false;
  EXPECT_EQ(ours.call(command), expected);
  return true;
}

void compare_scans(const command_words& command, std::size_t cursor_at, std::size_t width,
                   raw_client& valkey, raw_client& ours) {
  // Any other cursor means something else to each server.
  if (command[cursor_at] != "0") {
    EXPECT_EQ(ours.call_parsed(command).elements.size(), 2);
    return;
  }
  auto expected = scan_all(valkey, command, cursor_at, width);
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  EXPECT_TRUE(scan_all(ours, command, cursor_at, width) == expected);
}

}  // namespace slotwise::test
