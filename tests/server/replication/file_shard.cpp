// Starting a shard's nodes, changing their roles, and comparing what they hold.
#include "server/replication/file_shard.hpp"

#include <csignal>

namespace slotwise::test {

void file_shard::TearDown() {
  for (std::size_t number = 0; HasFailure() && number < max_nodes; ++number) {
    if (nodes_.at(number)) std::cout << "node " << number << ":\n" << node(number).log();
  }
}

std::string file_shard::file_of(std::size_t number) const {
  return scratch_.path() / (std::to_string(number) + ".json");
}

void file_shard::write_file(std::size_t number, const roster& shard) {
  std::string nodes;
  for (const std::size_t member : shard) {
    const std::optional<local::relay>& relay = relays_.at(member);
    const address at = relay && member != number ? relay->address() : address_of(member);
    nodes += std::string(nodes.empty() ? "{" : R"(, {"role": "replica", )") + R"("id": ")" +
             std::string(40, static_cast<char>('a' + member)) + R"(", "address": ")" +
             at.to_string() + "\"}";
  }
  local::write_file(file_of(number), R"({"epoch": )" + std::to_string(++epoch_) +
                                         R"(, "shards": [{"slots": [[0, 16383]], "nodes": [)" +
                                         nodes + "]}]}");
}

test_node& file_shard::start(std::size_t number, const roster& shard,
                             local::server_options options) {
  options.port = address_of(number).port;
  options.directory = scratch_.path() / std::to_string(number);
  options.flags.insert(options.flags.begin(), {"--workers", "2"});
  if (!shard.empty()) {
    write_file(number, shard);
    options.flags.insert(options.flags.end(), {"--topology", file_of(number)});
  }
  return nodes_.at(number).emplace(std::move(options));
}

void file_shard::start_all(std::size_t count, const local::server_options& options) {
  roster all;
  while (all.size() < count) all.push_back(all.size());
  for (const std::size_t number : all) start(number, all, options);
  for (std::size_t number = 1; number < count; ++number) ASSERT_TRUE(catches_up(number));
}

void file_shard::reload(std::size_t number, const roster& shard) {
  write_file(number, shard);
  node(number).signal(SIGHUP);
  ASSERT_TRUE(node(number).logs("at epoch " + std::to_string(epoch_) + '\n'));
}

void file_shard::erase_disk(std::size_t number) {
  node(number).kill();
  std::filesystem::remove_all(node(number).directory() / "data");
}

local::relay& file_shard::put_behind_relay(std::size_t number) {
  return relays_.at(number).emplace(address_of(number));
}

testing::AssertionResult file_shard::shows(std::size_t number, std::string_view field,
                                           std::string_view value) {
  if (local::eventually([&] { return node(number).info(field) == value; })) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "node " << number << " has " << field << ':' << node(number).info(field) << ", with\n"
         << node(number).call({"INFO", "replication"}).text;
}

testing::AssertionResult file_shard::catches_up(std::size_t replica, std::size_t primary) {
  if (auto led = leads(primary); !led) return led;
  const auto info = [&](std::size_t number) { return node(number).call({"INFO", "replication"}); };
  const auto level = [&] {
    const local::admin_reply ahead = info(primary);
    const local::admin_reply behind = info(replica);
    const auto agree = [&](const char* field) { return ahead.field(field) == behind.field(field); };
    return behind.field("master_link_status") == "up" && behind.field("slave_in_sync") == "1" &&
           agree("master_replid") && agree("master_repl_offset");
  };
  if (local::eventually(level)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << info(primary).text << info(replica).text;
}

testing::AssertionResult file_shard::becomes_a_copy(std::size_t replica, std::size_t primary) {
  if (auto level = catches_up(replica, primary); !level) return level;
  const contents wanted = contents_of(primary);
  const contents found = contents_of(replica);
  const auto [missed, extra] = std::ranges::mismatch(wanted, found);
  if (missed == wanted.end() && extra == found.end()) return testing::AssertionSuccess();
  const auto shown = [](auto at, const contents& of) {
    return at == of.end() ? "nothing" : at->first + ' ' + at->second;
  };
  return testing::AssertionFailure() << "the primary has " << shown(missed, wanted)
                                     << " where the replica has " << shown(extra, found);
}

raw_client file_shard::reader_of(std::size_t number) {
  raw_client client = node(number).connect();
  EXPECT_EQ(client.call({"READONLY"}), ok_reply);
  return client;
}

contents file_shard::contents_of(std::size_t number) {
  raw_client client = reader_of(number);
  const raw_reply keys = client.call_parsed({"KEYS", "*"});
  EXPECT_FALSE(keys.is_error()) << keys.text;
  std::vector<command_words> reads;
  for (const raw_reply& key : keys.elements) {
    reads.push_back({"PEXPIRETIME", key.text});
    reads.push_back({key.text.starts_with("hash") ? "HGETALL" : "GET", key.text});
  }
  const std::vector<std::string> replies = client.pipeline(reads);
  contents all;
  for (std::size_t i = 0; i < replies.size(); i += 2) {
    const std::string& value = replies[i + 1];
    EXPECT_FALSE(value.starts_with('-')) << value;
    all[reads[i][1]] = replies[i] + std::to_string(value.size()) + " bytes, digest " +
                       std::to_string(std::hash<std::string>()(value));
  }
  return all;
}

std::string file_shard::metrics_of(std::size_t number) {
  return http_get(node(number).metrics_address(), "/metrics").body;
}

}  // namespace slotwise::test
