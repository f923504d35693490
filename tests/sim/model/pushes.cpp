// As on a real server, a key is tracked until its next change, and only where its slot is.
#include "sim/model/pushes.hpp"

#include <array>
#include <initializer_list>
#include <utility>

#include <slotwise/resp/writer.hpp>

#include "sim/model/cluster.hpp"
#include "sim/model/wire.hpp"

namespace slotwise::sim {
namespace {

// In the order of topic_kind.
constexpr std::array<std::string_view, 3> topic_prefixes = {"", "p", "s"};

std::string push_of(const session& client, topic_kind kind, std::string_view event,
                    std::initializer_list<std::string_view> rest) {
  std::string out;
  resp::append_header(out, client.resp3 ? '>' : '*', std::ssize(rest) + 1);
  resp::append_string(
      out, std::string(topic_prefixes.at(static_cast<std::size_t>(kind))) + std::string(event));
  for (const std::string_view word : rest) resp::append_string(out, word);
  return out;
}

bool change_topics(session& client, server::words command, std::string& out) {
  const std::string_view name = command.front();
  if (!name.ends_with("subscribe")) return false;
  const bool leaves = name.ends_with("unsubscribe");
  const std::string_view event = leaves ? "unsubscribe" : "subscribe";
  const topic_kind prefixed = name.front() == 'p' ? topic_kind::pattern : topic_kind::sharded;
  const topic which(name == event ? topic_kind::channel : prefixed, command[1]);
  leaves ? void(client.topics.erase(which)) : void(client.topics.insert(which));
  out += push_of(client, which.kind(), event, {which.name(), "1"});
  return true;
}

}  // namespace

bool pushes::execute(session& client, server::words command, std::string& out) {
  if (change_topics(client, command, out)) return true;
  const bool tracks = std::exchange(client.caching, false);
  if (command.size() < 2 || !command[1].ends_with(":counter")) return false;
  const std::string key(command[1]);
  if (tracks) client.tracked.try_emplace(key, counters[key]);
  if (command.front() == "GET") ++reads;
  const std::int64_t value = command.front() == "INCR" ? increment(key) : counters[key];
  resp::append_header(out, ':', command.front() == "PTTL" ? time_to_live_ms : value);
  return true;
}

void pushes::publish(const topic& to, std::string_view payload) {
  for (server& each : home_.servers()) {
    for (const auto& line : each.connections()) {
      const session& client = line->state();
      if (!client.topics.contains(to)) continue;
      line->push(to.kind() == topic_kind::pattern
                     ? push_of(client, to.kind(), "message", {to.name(), "matched", payload})
                     : push_of(client, to.kind(), "message", {to.name(), payload}));
    }
  }
}

// Not at once: a server may be in the middle of its replies.
std::int64_t pushes::increment(const std::string& key) {
  home_.surroundings().after({}, [this] { catch_up(); });
  return ++counters[key];
}

void pushes::catch_up() {
  const layout& truth = home_.truth();
  for (server& each : home_.servers()) {
    const auto holds = [&](const layout& view, std::string_view name) {
      return view.owners[to_index(slot_of(name))] == view.shard_of(each.index());
    };
    for (const auto& line : each.connections()) {
      session& client = line->state();
      std::erase_if(client.tracked, [&](const auto& key_and_value) {
        const auto& [key, value] = key_and_value;
        if (value == counters[key] || !holds(truth, key)) return false;
        std::string out = ">2\r\n$10\r\ninvalidate\r\n";
        resp::append_command(out, {key});
        line->push(out);
        return true;
      });
      std::erase_if(client.topics, [&](const topic& heard) {
        if (heard.kind() != topic_kind::sharded || holds(each.view(), heard.name())) return false;
        line->push(push_of(client, heard.kind(), "unsubscribe", {heard.name(), "0"}));
        return true;
      });
    }
  }
}

}  // namespace slotwise::sim
