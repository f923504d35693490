// DUMP and RESTORE. The other families' values take part in their own rounds.
#include <gtest/gtest.h>

#include "server/commands/family.hpp"
#include "server/commands/random_commands.hpp"
#include "server/dump/payload.hpp"

namespace slotwise::test {
namespace {

bool expand_payload(std::string_view word, random_commands& source, command_words& command) {
  if (word != "$payload") return false;
  const std::string first = source.value();
  const std::string second = source.value();
  command.push_back(first.size() < second.size()
                        ? dump::encode(dump::string_content{second})
                        : dump::encode(dump::hash_content{{"f1", first, "f2", second}}));
  return true;
}

// Each server gets the other's payload, so later commands show what either lost. A stream would
// lose its consumers' active times, and the bounds that approximate trimming goes by.
void swap_values(const command_words& command, raw_client& valkey, raw_client& ours) {
  const raw_reply expected = valkey.call_parsed(command);
  const raw_reply got = ours.call_parsed(command);
  if (expected.kind != resp::type::string) {
    EXPECT_EQ(got, expected);
    return;
  }
  const std::string& key = command[1];
  if (valkey.call_parsed({"type", key}).text == "stream") return;
  const auto restore = [&](raw_client& server, const raw_reply& payload) {
    const std::int64_t expiry = server.call_parsed({"pexpiretime", key}).integer;
    const std::string ttl = expiry < 0 ? "0" : std::to_string(expiry);
    EXPECT_EQ(server.call({"restore", key, ttl, payload.text, "replace", "absttl"}), "+OK\r\n");
  };
  restore(valkey, got);
  restore(ours, expected);
}

void check_dump(const std::string& name, const command_words& command, raw_client& valkey,
                raw_client& ours) {
  if (name == "dump") return swap_values(command, valkey, ours);
  const std::string got = ours.call(command);
  // Valkey lets such a time overflow.
  if (got.starts_with("-ERR invalid expire time") && command[2] == "9223372036854775807") return;
  EXPECT_EQ(valkey.call(command), got);
}

}  // namespace

const family& dump_family() {
  constexpr std::string_view options = "replace|replace|idletime 0,9,-1|freq 0,255,256,-1";
  static const family it{
      .name = "dumps",
      .forms =
          {
              {60, "dump $key"},
              {4, "restore $key 0,0,-1,$ms $payload", options},
              {4, "restore $key 0,$millisecond $payload absttl", options},
              {1, "restore $key 0 $text replace"},
          },
      .expand = expand_payload,
      .checked_alone = {"dump", "restore"},
      .check = check_dump,
  };
  return it;
}

}  // namespace slotwise::test
