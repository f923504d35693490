// What earlier releases stored must still open. tests/formats/README.md describes the fixtures.
#include <cstdlib>
#include <filesystem>
#include <list>
#include <set>
#include <sstream>
#include <stdexcept>

#include <slotwise/local/wait.hpp>

#include "transfers.hpp"

namespace slotwise::test {
namespace {
namespace formats {

namespace fs = std::filesystem;
using local::admin_reply;

/// Oldest first. A new format adds a name, and none is ever taken away.
const words fixture_names{"v1"};

fs::path fixture_named(const std::string& name) { return fs::path(SLOTWISE_FORMATS) / name; }

/// `#` becomes `number`, and `text*N` becomes N times the text.
std::string spelt_out(std::string word, std::size_t number) {
  if (const auto at = word.find('#'); at != std::string::npos) {
    word.replace(at, 1, std::to_string(number));
  }
  const auto star = word.rfind('*');
  if (star == std::string::npos) return word;
  std::string text;
  for (auto left = std::stoul(word.substr(star + 1)); left > 0; --left) text.append(word, 0, star);
  return text;
}

/// A word `Nx` repeats the rest of the line: as commands if it is the first, or else as arguments.
std::vector<words> commands_of(const std::string& line) {
  words head;
  words row;
  std::size_t count = 0;
  std::istringstream input(line);
  for (std::string word; input >> word;) {
    if (word.size() > 1 && word.back() == 'x' &&
        word.find_first_not_of("0123456789") == word.size() - 1) {
      count = std::stoul(word);
    } else if (count == 0) {
      head.push_back(spelt_out(word, 0));
    } else {
      row.push_back(word);
    }
  }
  std::vector<words> commands;
  if (!head.empty()) commands.push_back(head);
  for (std::size_t number = 1; number <= count; ++number) {
    if (head.empty()) commands.emplace_back();
    for (const std::string& word : row) commands.back().push_back(spelt_out(word, number));
  }
  return commands;
}

words flags_for(const std::string& workers) {
  return {"--workers", workers, "--capacity", "32MiB", "--fsync", "always"};
}

/// Only the server that writes a fixture obeys the lines `restart WORKERS` and `await INFO_FIELD`.
void play(const fs::path& file, local::server& node, bool writes_fixture = false) {
  std::istringstream input(local::read_file(file));
  ASSERT_FALSE(input.str().empty()) << file;
  for (std::string line; std::getline(input, line);) {
    if (line.starts_with("//")) continue;
    for (const words& command : commands_of(line)) {
      if (command[0] != "restart" && command[0] != "await") {
        node.call(command);
      } else if (writes_fixture && command[0] == "restart") {
        ASSERT_EQ(node.stop(), 0);
        node.restart(flags_for(command.at(1)));
      } else if (writes_fixture) {
        const auto has_risen = [&] { return std::stoull(node.info(command.at(1))) > 0; };
        ASSERT_TRUE(local::eventually(has_risen, std::chrono::minutes(1))) << line;
      }
    }
  }
}

const admin_reply& part_of(const admin_reply& map, std::string_view name) {
  for (std::size_t at = 0; at < map.elements.size(); at += 2) {
    if (map[at].text == name) return map[at + 1];
  }
  throw std::runtime_error("the reply has no " + std::string(name));
}

/// Leaves out what XINFO tells of an engine's insides, and of the time at which commands ran.
void flatten(const admin_reply& reply, words& into) {
  static const std::set<std::string> left_out{"radix-tree-keys", "radix-tree-nodes", "seen-time",
                                              "active-time"};
  if (reply.type == admin_reply::kind::array) {
    into.emplace_back("[");
    for (std::size_t at = 0; at < reply.elements.size(); ++at) {
      flatten(reply[at], into);
      if (left_out.contains(reply[at].text)) ++at;
    }
    into.emplace_back("]");
  } else if (reply.type == admin_reply::kind::integer) {
    into.push_back(':' + std::to_string(reply.integer));
  } else {
    into.push_back(reply.type == admin_reply::kind::nil ? "nil" : '$' + reply.text);
  }
}

words sorted_texts(const admin_reply& reply) {
  words texts;
  for (const admin_reply& each : reply.elements) texts.push_back(each.text);
  std::ranges::sort(texts);
  return texts;
}

admin_reply whole_stream(local::server& node, const std::string& key) {
  return node.call({"XINFO", "STREAM", key, "FULL", "COUNT", "0"});
}

/// Elements are listed, and also looked up by name: only that shows a change in how names hash.
words value_of(local::server& node, const std::string& key) {
  const std::string type = node.call({"TYPE", key}).text;
  words value{type};
  const auto add = [&](const words& command) { flatten(node.call(command), value); };
  const auto add_by_name = [&](const char* count, const words& list, const char* look_up) {
    add({count, key});
    const words names = sorted_texts(node.call(list));
    value.insert(value.end(), names.begin(), names.end());
    add(followed_by({look_up, key}, names));
  };
  add({"PEXPIRETIME", key});
  if (type == "string") {
    add({"GET", key});
  } else if (type == "hash") {
    add_by_name("HLEN", {"HKEYS", key}, "HMGET");
  } else if (type == "set") {
    add_by_name("SCARD", {"SMEMBERS", key}, "SMISMEMBER");
  } else if (type == "zset") {
    add_by_name("ZCARD", {"ZRANGE", key, "0", "-1"}, "ZMSCORE");
    add({"ZRANGE", key, "0", "-1", "WITHSCORES"});
  } else if (type == "list") {
    add({"LLEN", key});
    add({"LRANGE", key, "0", "-1"});
  } else if (type == "stream") {
    const admin_reply stream = whole_stream(node, key);
    flatten(stream, value);
    for (const admin_reply& group : part_of(stream, "groups").elements) {
      add({"XPENDING", key, part_of(group, "name").text});
    }
  }
  return value;
}

void expect_same_data(local::server& node, local::server& model) {
  const words keys = sorted_texts(model.call({"KEYS", "*"}));
  ASSERT_FALSE(keys.empty());
  EXPECT_EQ(sorted_texts(node.call({"KEYS", "*"})), keys);
  for (const std::string& key : keys) {
    const words found = value_of(node, key);
    const words expected = value_of(model, key);
    const auto [ours, theirs] = std::ranges::mismatch(found, expected);
    EXPECT_TRUE(found == expected)
        << key << " has " << (ours == found.end() ? "no more" : ours->substr(0, 80))
        << " as its word " << ours - found.begin() << ", instead of "
        << (theirs == expected.end() ? "no more" : theirs->substr(0, 80));
  }
}

/// No command sets these, so a fixture records them as its server gave them.
std::string times_of_consumers(local::server& node) {
  std::string text;
  for (const std::string& key : sorted_texts(node.call({"KEYS", "stream:*"}))) {
    const admin_reply stream = whole_stream(node, key);
    for (const admin_reply& group : part_of(stream, "groups").elements) {
      for (const admin_reply& consumer : part_of(group, "consumers").elements) {
        text += key + ' ' + std::to_string(part_of(consumer, "seen-time").integer) + ' ' +
                std::to_string(part_of(consumer, "active-time").integer) + '\n';
      }
    }
  }
  return text;
}

void run_command(const words& command) {
  ASSERT_TRUE(exited_with(local::run({.arguments = command}), 0));
}

class stored_formats : public with_transfers {
protected:
  static void back_up(const local::server& node, const fs::path& file) {
    ASSERT_TRUE(
        exited_with(run_slotwise({"backup", "--from", patient(url_of(node)), "--to", file}), 0));
  }
  static void restore(const fs::path& file, const local::server& node) {
    ASSERT_TRUE(
        exited_with(run_slotwise({"restore", "--from", file, "--to", patient(url_of(node))}), 0));
  }

  /// Adds `files.tar.xz` to a directory that has the commands.
  static void write_fixture(const fs::path& fixture) {
    ASSERT_FALSE(fs::exists(fixture / "files.tar.xz")) << "a fixture is never written again";
    const local::temporary_directory files;
    local::server node({.engine = our_engine(), .flags = flags_for("2")});
    const auto keep = [&](const char* name, const std::string& times) {
      fs::create_directory(files.path() / name);
      run_command({"cp", "-R", "--sparse=always", node.directory() / "data", files.path() / name});
      local::write_file(files.path() / name / "consumer-times.txt", times);
    };
    play(fixture / "stopped.txt", node, true);
    std::string times = times_of_consumers(node);
    ASSERT_EQ(node.stop(), 0);
    keep("stopped", times);

    node.restart();
    play(fixture / "killed.txt", node, true);
    times = times_of_consumers(node);
    back_up(node, files.path() / "backup");
    node.kill();
    keep("killed", times);

    local::server valkey(engine_named("valkey"));
    play(fixture / "field-expiry.txt", valkey);
    back_up(valkey, files.path() / "field-expiry.backup");
    if (HasFailure()) return;
    run_command({"tar", "--create", "--xz", "--sparse", "--sort=name", "--owner=0", "--group=0",
                 "--numeric-owner", "--mtime=@0", "--file", fixture / "files.tar.xz", "--directory",
                 files.path(), "."});
  }

  static void unpack(const fs::path& fixture, const fs::path& into) {
    run_command({"tar", "--extract", "--xz", "--no-same-owner", "--file", fixture / "files.tar.xz",
                 "--directory", into});
  }

  static void expect_store_opens(const fs::path& fixture, const std::string& ending) {
    SCOPED_TRACE(fixture.filename() / ending);
    const local::temporary_directory files;
    ASSERT_NO_FATAL_FAILURE(unpack(fixture, files.path()));
    const fs::path home = files.path() / ending;
    local::server model(engine_named("valkey"));
    play(fixture / "stopped.txt", model);
    if (ending == "killed") play(fixture / "killed.txt", model);

    run_command({our_engine().program, "--check", "--dir", home / "data"});
    local::server node({.engine = our_engine(), .directory = home, .flags = {"--workers", "2"}});
    expect_same_data(node, model);
    EXPECT_EQ(times_of_consumers(node), local::read_file(home / "consumer-times.txt"));

    // Only writes use the lists of free pages, and the counters that number new things.
    play(fixture / "afterwards.txt", node);
    play(fixture / "afterwards.txt", model);
    ASSERT_EQ(node.stop(), 0);
    node.restart({"--workers", "1"});
    expect_same_data(node, model);
  }

  static void expect_backups_restore(const fs::path& fixture) {
    SCOPED_TRACE(fixture.filename());
    const local::temporary_directory files;
    ASSERT_NO_FATAL_FAILURE(unpack(fixture, files.path()));
    local::server model(engine_named("valkey"));
    play(fixture / "stopped.txt", model);
    play(fixture / "killed.txt", model);
    local::server node({.engine = our_engine(), .flags = {"--workers", "2"}});
    restore(files.path() / "backup", node);
    expect_same_data(node, model);

    local::server valkey(engine_named("valkey"));
    restore(files.path() / "backup", valkey);
    restore(files.path() / "field-expiry.backup", valkey);
    play(fixture / "field-expiry.txt", model);
    expect_same_data(valkey, model);
    const words ask{"HPEXPIRETIME", "expiring-fields", "FIELDS", "3", "a", "b", "c"};
    words found;
    words expected;
    flatten(valkey.call(ask), found);
    flatten(model.call(ask), expected);
    EXPECT_EQ(found, expected);
  }
};

TEST_F(stored_formats, a_store_that_was_stopped_opens_with_every_value) {
  for (const std::string& name : fixture_names) expect_store_opens(fixture_named(name), "stopped");
}

TEST_F(stored_formats, a_store_that_was_killed_opens_with_every_value) {
  for (const std::string& name : fixture_names) expect_store_opens(fixture_named(name), "killed");
}

TEST_F(stored_formats, a_backup_is_restored_with_every_value) {
  for (const std::string& name : fixture_names) expect_backups_restore(fixture_named(name));
}

// Without SLOTWISE_NEW_FIXTURE it works on a copy, so that the recipe is known to work when needed.
TEST_F(stored_formats, a_new_fixture_can_be_written) {
  const char* const wanted = std::getenv("SLOTWISE_NEW_FIXTURE");
  const fs::path fixture = wanted != nullptr ? fs::absolute(wanted) : scratch.path() / "fixture";
  if (wanted == nullptr) {
    fs::copy(fixture_named(fixture_names.back()), fixture);
    fs::remove(fixture / "files.tar.xz");
  }
  ASSERT_NO_FATAL_FAILURE(write_fixture(fixture));
  expect_store_opens(fixture, "killed");
}

/// The slots of each shard and what its nodes are, in the terms of a topology file of version 1.
std::set<json> shards_known_to(local::server& node) {
  std::set<json> shards;
  const admin_reply told = node.call({"CLUSTER", "SHARDS"});
  for (const admin_reply& shard : told.elements) {
    json known;
    const admin_reply& slots = part_of(shard, "slots");
    for (std::size_t at = 0; at < slots.elements.size(); at += 2) {
      known["slots"].push_back(json::array({slots[at].integer, slots[at + 1].integer}));
    }
    for (const admin_reply& each : part_of(shard, "nodes").elements) {
      const std::string port = std::to_string(part_of(each, "port").integer);
      known["nodes"].push_back(
          {{"address", part_of(each, "ip").text + ':' + port},
           {"zone", part_of(each, "availability-zone").text},
           {"role", part_of(each, "role").text == "master" ? "primary" : "replica"}});
    }
    shards.insert(known);
  }
  return shards;
}

TEST_F(stored_formats, a_topology_file_gives_every_node_its_place) {
  for (const std::string& name : fixture_names) {
    SCOPED_TRACE(name);
    std::string text = local::read_file(fixture_named(name) / "topology.json");
    // Nodes dial one another, so the file's ports give way to ones that this test holds.
    std::list<local::reserved_port> ports;
    const std::string host = "\"127.0.0.1:";
    for (auto at = text.find(host); at != std::string::npos; at = text.find(host, at)) {
      at += host.size();
      text.replace(at, text.find('"', at) - at, std::to_string(ports.emplace_back(0).number()));
    }
    ASSERT_FALSE(ports.empty());
    const fs::path file = scratch.path() / "topology.json";
    local::write_file(file, text);
    const json written = json::parse(text);
    const std::set<json> shards(written.at("shards").begin(), written.at("shards").end());

    std::list<local::server> nodes;
    for (const local::reserved_port& port : ports) {
      local::server& node = nodes.emplace_back(
          local::server_options{.engine = our_engine(),
                                .port = port.number(),
                                .flags = {"--workers", "1", "--topology", file}});
      EXPECT_EQ(shards_known_to(node), shards);
      EXPECT_EQ(node.call({"CLUSTER", "INFO"}).field("cluster_current_epoch"),
                written.at("epoch").dump());
    }
  }
}

}  // namespace formats
}  // namespace
}  // namespace slotwise::test
