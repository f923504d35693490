// What the differential test knows of a family of commands. Each has a file in forms/.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/raw_client.hpp"

namespace slotwise::test {

class random_commands;

/// A command whose `$words` are to be filled in, and the options that may follow it.
struct command_form {
  unsigned weight;
  std::string_view words;         ///< A word with commas is one of its parts.
  std::string_view options = {};  ///< With `|` between them.
  unsigned most_options = 3;
};

struct family {
  std::string_view name;
  std::vector<command_form> forms;

  /// `$words` that stand for a key: usually one of these names, behind a hash tag.
  std::map<std::string_view, std::string_view> keys = {};

  /// `$words` that stand for one of a list.
  std::map<std::string_view, std::string_view> listed_words = {};

  /// Adds what another of its `$words` stands for, and says whether it knew the word.
  bool (*expand)(std::string_view word, random_commands& source, command_words& command) = nullptr;

  /// Whether replies that differ do so only in what order or time decide. `name` is in lower case.
  bool (*equivalent)(const std::string& name, const command_words& command,
                     const std::string& expected, const std::string& got) = nullptr;

  /// Commands whose replies chance or a cursor decides. `check` gets each outside any pipeline,
  /// and sends it or its like to both servers.
  std::vector<std::string_view> checked_alone = {};
  void (*check)(const std::string& name, const command_words& command, raw_client& valkey,
                raw_client& ours) = nullptr;

  /// Commands that read a whole value, of the key `$key`.
  std::vector<command_words> contents = {};
};

const family& bitmap_family();
const family& dump_family();
const family& geo_family();
const family& hash_family();
const family& hyperloglog_family();
const family& key_family();
const family& list_family();
const family& script_family();
const family& set_family();
const family& sorted_set_family();
const family& stream_family();
const family& string_family();

std::span<const family* const> all_families();

}  // namespace slotwise::test
