// Elements are hundreds of bytes long, so that a few dozen writes split or join pages.
#include "server/commands/every_type.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace slotwise::test {
namespace {

constexpr std::size_t bytes_in_one_record = 16 << 10;

// Numbers are left out: they are idle times, and counts of deliveries.
void gather_strings(const raw_reply& reply, std::vector<std::string>& strings) {
  if (reply.kind == resp::type::string || reply.is_error()) strings.push_back(reply.text);
  for (const raw_reply& element : reply.elements) gather_strings(element, strings);
}

void sort_in_pairs(std::vector<std::string>& strings) {
  std::multimap<std::string, std::string> pairs;
  for (std::size_t at = 0; at + 1 < strings.size(); at += 2) {
    pairs.emplace(strings[at], strings[at + 1]);
  }
  strings.clear();
  for (const auto& [name, value] : pairs) strings.insert(strings.end(), {name, value});
}

std::string entry_id(std::uint64_t number) { return std::to_string(number) + "-0"; }

}  // namespace

std::string every_type::payload() {
  std::string text = std::to_string(random_());
  text.resize(20 + below(below(40) == 0 ? 20'000 : 1200), '.');
  return text;
}

// A run of the 150 that there are. A few are too long to lie in a leaf.
every_type::texts every_type::some_members(std::size_t most) {
  texts members;
  std::uint64_t number = below(150);
  for (std::uint64_t left = 1 + below(most); left > 0; --left, number = (number + 1) % 150) {
    members.push_back(std::to_string(number));
    members.back().resize(number % 50 == 0 ? 2000 : 100 + 5 * number, '-');
  }
  return members;
}

command_words every_type::write_string() {
  if (below(30) == 0) {
    string_.clear();
    return {"del", tag_ + "string"};
  }
  const std::size_t offset = below(70'000);
  const std::string bytes = payload();
  string_.resize(std::max(string_.size(), offset + bytes.size()));
  string_.replace(offset, bytes.size(), bytes);
  return {"setrange", tag_ + "string", std::to_string(offset), bytes};
}

command_words every_type::write_hash() {
  const bool adding = adds();
  command_words command{adding ? "hset" : "hdel", tag_ + "hash"};
  for (const std::string& name : some_members(adding ? 6 : 25)) {
    command.push_back(name);
    if (adding) {
      command.push_back(hash_[name] = payload());
    } else {
      hash_.erase(name);
    }
  }
  return command;
}

command_words every_type::write_set() {
  const bool adding = adds();
  command_words command{adding ? "sadd" : "srem", tag_ + "set"};
  for (const std::string& member : some_members(adding ? 12 : 25)) {
    command.push_back(member);
    if (adding) {
      set_.insert(member);
    } else {
      set_.erase(member);
    }
  }
  return command;
}

command_words every_type::write_sorted_set() {
  const bool adding = adds();
  command_words command{adding ? "zadd" : "zrem", tag_ + "zset"};
  for (const std::string& member : some_members(adding ? 12 : 25)) {
    if (adding) {
      command.push_back(std::to_string(scores_[member] = below(100)));
    } else {
      scores_.erase(member);
    }
    command.push_back(member);
  }
  return command;
}

command_words every_type::write_list() {
  if (!adds()) {
    const std::size_t front = std::min<std::size_t>(below(10), list_.size());
    list_.erase(list_.begin(), list_.begin() + static_cast<std::ptrdiff_t>(front));
    const std::size_t back = std::min<std::size_t>(below(10), list_.size());
    list_.resize(list_.size() - back);
    return {"ltrim", tag_ + "list", std::to_string(front), "-" + std::to_string(back + 1)};
  }
  if (!list_.empty() && below(5) == 0) {
    const std::size_t index = below(list_.size());
    return {"lset", tag_ + "list", std::to_string(index), list_[index] = payload()};
  }
  const bool at_front = below(2) == 0;
  command_words command{at_front ? "lpush" : "rpush", tag_ + "list"};
  for (std::uint64_t left = 1 + below(10); left > 0; --left) {
    command.push_back(*list_.insert(at_front ? list_.begin() : list_.end(), payload()));
  }
  return command;
}

command_words every_type::write_stream() {
  if (adds()) {
    entries_[++last_entry_] = payload() + std::string(400, '+');
    return {"xadd", tag_ + "stream", entry_id(last_entry_), "field", entries_[last_entry_]};
  }
  if (below(2) == 0) {
    const std::uint64_t number = last_entry_ - below(std::min<std::uint64_t>(last_entry_ + 1, 40));
    entries_.erase(number);
    return {"xdel", tag_ + "stream", entry_id(number)};
  }
  for (std::uint64_t left = below(6); left > 0 && !entries_.empty(); --left) {
    entries_.erase(entries_.begin());
  }
  return {"xtrim", tag_ + "stream", "maxlen", std::to_string(entries_.size())};
}

command_words every_type::consume_stream() {
  const std::string key = tag_ + "stream";
  if (!std::exchange(has_group_, true)) return {"xgroup", "create", key, "group", "0", "mkstream"};
  if (!pending_.empty() && below(2) == 0) {
    return {"xack", key, "group", entry_id(pending_.extract(pending_.begin()).value())};
  }
  auto next = entries_.upper_bound(last_delivered_);
  for (int left = 5; left > 0 && next != entries_.end(); --left, ++next) {
    pending_.insert(last_delivered_ = next->first);
  }
  return {"xreadgroup", "group", "group", "reader", "count", "5", "streams", key, ">"};
}

std::vector<command_words> every_type::write(std::size_t count) {
  static constexpr std::array writers = {
      &every_type::write_string,     &every_type::write_hash,   &every_type::write_set,
      &every_type::write_sorted_set, &every_type::write_list,   &every_type::write_stream,
      &every_type::write_stream,     &every_type::write_stream, &every_type::consume_stream};
  std::vector<command_words> commands;
  for (; commands.size() < count; ++writes_) {
    commands.push_back((this->*writers.at(below(writers.size())))());
  }
  return commands;
}

std::vector<command_words> every_type::write_until_paged() {
  const auto is_small = [](const auto& read) {
    std::size_t bytes = 0;
    for (const std::string& text : read.second) bytes += text.size();
    return bytes <= bytes_in_one_record && read.first[0] != "xpending";
  };
  std::vector<command_words> commands;
  while (std::ranges::any_of(expected(), is_small)) {
    for (command_words& command : write(20)) commands.push_back(std::move(command));
  }
  return commands;
}

std::map<command_words, every_type::texts> every_type::expected() const {
  std::map<command_words, texts> all;
  all[{"get", tag_ + "string"}] = string_.empty() ? texts{} : texts{string_};
  all[{"smembers", tag_ + "set"}].assign(set_.begin(), set_.end());
  all[{"lrange", tag_ + "list", "0", "-1"}].assign(list_.begin(), list_.end());

  texts& fields = all[{"hgetall", tag_ + "hash"}];
  for (const auto& [name, value] : hash_) fields.insert(fields.end(), {name, value});

  std::set<std::pair<std::uint64_t, std::string>> by_score;
  for (const auto& [member, score] : scores_) by_score.emplace(score, member);
  texts& ranking = all[{"zrange", tag_ + "zset", "0", "-1", "withscores"}];
  for (const auto& [score, member] : by_score) {
    ranking.insert(ranking.end(), {member, std::to_string(score)});
  }

  texts& entries = all[{"xrange", tag_ + "stream", "-", "+"}];
  for (const auto& [number, value] : entries_) {
    entries.insert(entries.end(), {entry_id(number), "field", value});
  }
  if (has_group_) {
    texts& pending = all[{"xpending", tag_ + "stream", "group", "-", "+", "1000000", "reader"}];
    for (const auto number : pending_) pending.insert(pending.end(), {entry_id(number), "reader"});
  }
  return all;
}

std::string every_type::difference(const runner& run) const {
  for (const auto& [read, wanted] : expected()) {
    texts found;
    gather_strings(parse_reply(run({read}).at(0)), found);
    if (read[0] == "smembers") std::ranges::sort(found);
    if (read[0] == "hgetall" && found.size() % 2 == 0) sort_in_pairs(found);
    if (found == wanted) continue;
    return read[0] + " gives " + std::to_string(found.size()) + " texts that are not the model's " +
           std::to_string(wanted.size()) + (found.empty() ? "" : ": " + found[0].substr(0, 80));
  }
  return {};
}

std::string every_type::difference(raw_client& client) const {
  return difference(
      [&](const std::vector<command_words>& reads) { return client.pipeline(reads); });
}

}  // namespace slotwise::test
