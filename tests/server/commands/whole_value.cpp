// Reads a value by its type's own commands, and evens out order and the spelling of scores.
#include "server/commands/whole_value.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

#include "server/commands/reply_checks.hpp"

namespace slotwise::test {
namespace {

void append_leaves(const raw_reply& reply, std::vector<std::string>& leaves) {
  leaves.push_back(reply.kind == resp::type::integer ? std::to_string(reply.integer) : reply.text);
  for (const raw_reply& element : reply.elements) append_leaves(element, leaves);
}

// All that the oldest of the servers keeps of a stream.
std::vector<std::string> stream_in(raw_client& server, const std::string& key,
                                   const std::string& of_consumers) {
  std::vector<std::string> all;
  const auto take = [&](const raw_reply& map, const std::string& names) {
    for (const std::string& name : words_in(names)) append_leaves(map.at(name), all);
  };
  const raw_reply stream = server.call_parsed({"xinfo", "stream", key, "full", "count", "0"});
  take(stream,
       "length last-generated-id max-deleted-entry-id entries-added recorded-first-entry-id "
       "entries");
  append_leaves(server.call_parsed({"xrevrange", key, "+", "-"}), all);
  for (const raw_reply& group : stream.at("groups").elements) {
    take(group, "name last-delivered-id entries-read pending");
    for (const raw_reply& each : group.at("consumers").elements) take(each, of_consumers);
  }
  return all;
}

}  // namespace

command_words words_in(const std::string& line) {
  command_words words;
  std::istringstream in(line);
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

std::vector<command_words> lines(const std::vector<std::string>& all) {
  std::vector<command_words> commands;
  for (const std::string& line : all) commands.push_back(words_in(line));
  return commands;
}

std::vector<std::string> value_in(raw_client& server, const std::string& key,
                                  const std::string& of_consumers) {
  const std::string type = server.call_parsed({"type", key}).text;
  if (type == "stream") return stream_in(server, key, of_consumers);
  const std::map<std::string, command_words> reads = {
      {"none", {"exists", key}},  {"string", {"get", key}},
      {"hash", {"hgetall", key}}, {"list", {"lrange", key, "0", "-1"}},
      {"set", {"smembers", key}}, {"zset", {"zrange", key, "0", "-1", "withscores"}}};
  std::vector<std::string> texts;
  flatten(server.call_parsed(reads.at(type)), texts);
  for (std::size_t at = 1; at < texts.size(); at += 2) {
    if (type == "hash") texts[at] = encode_command({texts[at - 1], texts[at]});
    if (type != "zset") continue;
    std::ostringstream exact;
    exact << std::hexfloat << std::strtod(texts[at].c_str(), nullptr);
    texts[at] = exact.str();
  }
  if (type == "hash" || type == "set") std::ranges::sort(texts);
  return texts;
}

}  // namespace slotwise::test
