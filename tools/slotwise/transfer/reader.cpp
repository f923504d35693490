// Keys are read in three rounds of pipelined commands: their types, their sizes, and then the
// values of as many as fit in memory.
#include "transfer/reader.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "transfer/large_values.hpp"
#include "transfer/stream_reader.hpp"

namespace slotwise::program::transfer {
namespace {

/// A key whose value is yet to be read.
struct sized_key {
  record value;
  std::optional<std::size_t> bytes;  ///< Unknown for collections without MEMORY USAGE.

  bool is_to_read() const noexcept { return value.exists() && !value.failure && !value.is_large(); }
};

void note_read_failure(record& value, const error& failure) {
  if (says(failure, "ERR no such key")) {
    value.type.clear();
  } else {
    value.failure = failure;
  }
}

std::vector<sized_key> read_types(database& from, const word_vector& keys) {
  std::vector<sized_key> all(keys.size());
  std::vector<answer> types = from.run_for_each("TYPE", keys);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    record& value = all[i].value;
    value.key = keys[i];
    if (!types[i]) {
      value.failure = types[i].error();
    } else if (types[i]->words.at(0) != "none") {
      value.type = std::move(types[i]->words[0]);
    }
  }
  return all;
}

void read_sizes(database& from, std::vector<sized_key>& all, bool lists_at_once) {
  const auto is_weighed = [&](const record& value) {
    return from.has_memory_usage() && value.type != "string";
  };
  batch<flat_reply> questions;
  for (const auto& [value, bytes] : all) {
    if (!value.exists()) continue;
    if (const known_type* type = find_type(value.type)) {
      questions.add(ask(type->length_command, value.key));
    }
    if (is_weighed(value)) questions.add(ask("MEMORY", "USAGE", value.key));
  }
  const std::vector<answer> answers = from.run(questions);
  auto next = answers.begin();
  const auto take = [&](record& value) {
    const answer& given = *next++;
    if (!given) value.failure = given.error();
    return given ? static_cast<std::size_t>(given->number()) : 0;
  };
  for (auto& [value, bytes] : all) {
    if (!value.exists()) continue;
    const bool is_known = find_type(value.type) != nullptr;
    const std::size_t length = is_known ? take(value) : 0;
    if (is_weighed(value)) bytes = take(value);
    if (value.type == "string") {
      bytes = length;
    } else if (is_known && (length > max_whole_elements || bytes.value_or(0) > max_group_bytes)) {
      read_in_pieces(from, value, lists_at_once);
    }
  }
}

std::pair<part, request> ask_whole(const record& value) {
  const std::string& key = value.key;
  if (value.type == "string") return {part::string, ask("GET", key)};
  if (value.type == "hash") return {part::hash_fields, ask("HGETALL", key)};
  if (value.type == "list") return {part::list_elements, ask("LRANGE", key, 0, -1)};
  if (value.type == "set") return {part::set_members, ask("SMEMBERS", key)};
  if (value.type == "zset") return {part::scored_members, ask("ZRANGE", key, 0, -1, "WITHSCORES")};
  return {part::payload, ask("DUMP", key)};
}

void read_plain_values(database& from, const std::vector<record*>& values) {
  batch<flat_reply> questions;
  for (record* value : values) {
    auto [what, question] = ask_whole(*value);
    value->pieces.push_back({what, {}});
    questions.add(std::move(question)).add(from.ask_expiry(value->key));
  }
  std::vector<answer> answers = from.run(questions);
  for (auto next = answers.begin(); record * value : values) {
    answer& content = *next++;
    const answer& expiry = *next++;
    if (!content || !expiry) {
      value->failure = (content ? expiry : content).error();
    } else if (content->words.empty()) {
      value->type.clear();
    } else {
      value->pieces.front().words = std::move(content->words);
      from.take_expiry(*value, expiry->number());
    }
  }
}

void read_field_expiries(database& from, std::vector<record*> values) {
  std::erase_if(values,
                [](const record* value) { return value->type != "hash" || value->failure; });
  batch<flat_reply> questions;
  for (const record* value : values) {
    questions.add(ask_field_expiries(value->key, value->pieces.front()));
  }
  const std::vector<answer> answers = from.run(questions);
  for (auto next = answers.begin(); record * value : values) {
    const answer& times = *next++;
    if (!times) {
      value->failure = times.error();
      continue;
    }
    piece expiries = take_field_expiries(value->pieces.front(), *times);
    if (value->pieces.front().words.empty()) value->type.clear();
    if (!expiries.words.empty()) value->pieces.push_back(std::move(expiries));
  }
}

void read_small_streams(database& from, const std::vector<record*>& values) {
  constexpr std::size_t limit = max_whole_elements + 1;
  batch<reply> questions;
  for (const record* value : values) {
    questions.add(ask_stream(value->key, limit)).add(from.ask_expiry(value->key));
  }
  const std::vector<result<reply>> answers = from.run(questions);
  for (auto next = answers.begin(); record * value : values) {
    const result<reply>& content = *next++;
    const result<reply>& expiry = *next++;
    if (!content || !expiry) {
      note_read_failure(*value, (content ? expiry : content).error());
    } else if (auto pieces = whole_stream(*content, limit)) {
      value->pieces = std::move(*pieces);
      from.take_expiry(*value, expiry->integer());
    } else {
      read_in_pieces(from, *value, false);
    }
  }
}

std::vector<record> read_values(database& from, std::span<sized_key> keys) {
  std::vector<record*> plain;
  std::vector<record*> streams;
  for (sized_key& each : keys) {
    if (each.is_to_read()) (each.value.type == "stream" ? streams : plain).push_back(&each.value);
  }
  read_plain_values(from, plain);
  if (from.has_field_expiry()) read_field_expiries(from, plain);
  read_small_streams(from, streams);

  std::vector<record> group;
  group.reserve(keys.size());
  for (sized_key& each : keys) group.push_back(std::move(each.value));
  return group;
}

/// How many of the first `keys` make a group.
std::size_t group_size(std::span<const sized_key> keys, std::size_t max_unweighed) {
  std::size_t bytes = 0;
  std::size_t unweighed = 0;
  std::size_t count = 0;
  for (; count < keys.size(); ++count) {
    if (!keys[count].is_to_read()) continue;
    bytes += keys[count].bytes.value_or(0);
    unweighed += keys[count].bytes ? 0 : 1;
    if (bytes > max_group_bytes || unweighed > max_unweighed) break;
  }
  return std::max<std::size_t>(count, 1);
}

}  // namespace

void read_records(database& from, const word_vector& keys, const group_visitor& visit,
                  bool lists_at_once) {
  std::vector<sized_key> all = read_types(from, keys);
  read_sizes(from, all, lists_at_once);
  stride unweighed(max_group_bytes, 128);
  for (std::span rest(all); !rest.empty();) {
    const std::size_t count = group_size(rest, unweighed.count());
    std::vector<record> group = read_values(from, rest.first(count));
    rest = rest.subspan(count);
    std::size_t bytes = 0;
    for (const record& value : group) bytes += value.bytes();
    unweighed.observe(bytes);
    visit(group);
  }
}

std::vector<result<digest>> read_digests(database& from, const word_vector& keys) {
  std::vector<result<digest>> digests;
  read_records(from, keys, [&](std::vector<record>& group) {
    for (record& value : group) {
      try {
        digests.emplace_back(digest_of(value));
      } catch (const bad_result_access& failed) {
        digests.emplace_back(failed.error());
      }
    }
  });
  return digests;
}

}  // namespace slotwise::program::transfer
