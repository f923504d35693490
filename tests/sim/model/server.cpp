// The commands of a model server, and the rules by which a cluster node redirects or refuses them.
#include "sim/model/server.hpp"

#include <algorithm>
#include <charconv>

#include <slotwise/resp/writer.hpp>

#include "sim/model/cluster.hpp"
#include "sim/model/wire.hpp"

namespace slotwise::sim {
namespace {

constexpr duration blpop_wait = 30ms;

bool has_key(std::string_view name) {
  if (name.ends_with("subscribe")) return name == "ssubscribe" || name == "sunsubscribe";
  return name != "ECHO" && name != "KEYS";
}
bool is_read(std::string_view name) { return name == "GET" || name == "HGET" || name == "PTTL"; }

}  // namespace

void append_result(std::string& out, std::string_view name, std::uint64_t call) {
  if (name == "HINCRBY") return resp::append_header(out, ':', static_cast<std::int64_t>(call));
  if (name == "KEYS" || name == "BLPOP") resp::append_header(out, '*', 1);
  const std::size_t padding = call % 61 == 0 ? 5000 : call % 16;
  resp::append_string(out, '#' + std::to_string(call) + std::string(padding, '.'));
}

std::optional<std::uint64_t> call_number(std::string_view text) {
  const std::size_t mark = text.find('#');
  if (mark == std::string_view::npos) return std::nullopt;
  std::uint64_t number = 0;
  std::from_chars(text.data() + mark + 1, text.data() + text.size(), number);
  return number;
}

server::server(cluster& home, std::size_t number)
    : home_(&home), index_(number), view_(home.published()) {}

duration server::serve(session& client, std::string_view& input, std::string& out) {
  using status = resp::parser::status;
  duration blocked{};
  std::vector<std::string_view> command;
  while (!input.empty()) {
    const status found = client.parser.parse(input);
    if (found == status::malformed) home_->surroundings().violate("a command is malformed");
    if (found != status::complete) break;
    command.clear();
    for (const resp::view word : client.parser.message()) command.push_back(word.text());
    blocked += execute(client, command, out);
    input.remove_prefix(client.parser.message_bytes());
  }
  return blocked;
}

duration server::execute(session& client, words command, std::string& out) {
  if (converse(client, command, out) || administer(client, command, out)) return {};
  std::optional<std::uint64_t> call;
  for (const std::string_view word : command) call = call ? call : call_number(word);

  const std::string_view name = command.front();
  const std::string refused = has_key(name) ? refusal(client, command) : "";
  client.asking = client.asking && client.queued.has_value();
  if (!refused.empty()) {
    client.doomed = true;
    client.caching = false;
    report(client, call, refused);
    out += '-' + refused + "\r\n";
    return {};
  }
  if (client.queued) {
    client.queued->emplace_back(command.begin(), command.end());
    out += "+QUEUED\r\n";
    return {};
  }
  if (home_->unasked.execute(client, command, out)) return {};
  check_watch(client, command);
  report(client, call, {});
  append_result(out, name, call.value_or(0));
  return name == "BLPOP" ? blpop_wait : duration();
}

void server::report(session& client, std::optional<std::uint64_t> call,
                    const std::string& refused) {
  if (!call) return;
  if (refused.empty()) client.last_run = call;
  if (home_->on_arrival)
    home_->on_arrival({*call, client.id, index_, refused, !view_->is_primary(index_)});
}

// The commands that the client sends of its own accord.
bool server::administer(session& client, words command, std::string& out) {
  const std::string_view name = command.front();
  if (name == "HELLO") {
    greet(client, command, out);
  } else if (name == "CLUSTER" && command[1] == "MYID") {
    resp::append_string(out, info().id.text);
  } else if (name == "CLUSTER" && command[1] == "SLOTS") {
    give_map(client, out);
  } else if (name == "PING") {
    out += ails_.refusal.starts_with("LOADING") ? '-' + ails_.refusal + "\r\n" : "+PONG\r\n";
  } else if (name == "READONLY" || name == "READWRITE") {
    client.readonly = name == "READONLY";
    out += "+OK\r\n";
  } else if (name == "ASKING" || name == "CLIENT") {
    out += "+OK\r\n";
  } else {
    return false;
  }
  client.asking = name == "ASKING";
  client.caching = name == "CLIENT" && command[1] == "CACHING";
  return true;
}

void server::greet(session& client, words command, std::string& out) const {
  client.resp3 = command[1] == "3";
  out += client.resp3 ? "%2\r\n" : "*4\r\n";
  for (const char* word : {"mode", "cluster", "availability_zone", info().zone.c_str()}) {
    resp::append_string(out, word);
  }
}

void server::give_map(const session& client, std::string& out) {
  topology_queries.push_back(home_->surroundings().now());
  out += view_->slots_reply(client.resp3, home_->zones_in_map, ails_.shards_known);
}

std::string server::refusal(const session& client, words command) {
  const std::string_view name = command.front();
  // A sharded channel stays with its slot's owner until a migration ends.
  if (name.ends_with("subscribe") && view_->primary_of(slot_of(command[1])) == index_) return {};
  const words keys = command.subspan(name.starts_with("EVAL") ? 3 : 1, name == "SMOVE" ? 2 : 1);
  if (std::string refused = misrouting(client, is_read(name), keys); !refused.empty())
    return refused;
  if (name == "EVAL") knows_script_ = true;
  if (name == "EVALSHA" && (!knows_script_ || home_->surroundings().luck.one_in(8))) {
    knows_script_ = false;
    return "NOSCRIPT No matching script.";
  }
  return name == "LPUSH" ? "WRONGTYPE Operation against a key holding the wrong kind of value" : "";
}

std::string server::misrouting(const session& client, bool reads, words keys) const {
  if (!ails_.refusal.empty()) return ails_.refusal;
  const hash_slot slot = slot_of(keys.front());
  const std::size_t owner = view_->primary_of(slot);
  const std::size_t shard = view_->shard_of(index_);
  const migration* const move = view_->is_primary(index_) ? home_->migration_of(slot) : nullptr;
  const bool exporting = move != nullptr && move->source == shard && owner == index_;
  const bool importing = move != nullptr && move->target == shard && client.asking;

  if (exporting || importing) {
    const auto gone = std::ranges::count_if(keys, [&](auto key) { return move->has_moved(key); });
    if (gone > 0 && gone < std::ssize(keys)) {
      return "TRYAGAIN Multiple keys request during rehashing of slot";
    }
    if (exporting && gone > 0) return redirect("ASK", slot, view_->primaries[move->target]);
  } else if (owner != index_) {
    const bool as_replica = client.readonly && reads && view_->shard_of(owner) == shard;
    if (!as_replica) return redirect("MOVED", slot, owner);
  }
  return {};
}

std::string server::redirect(std::string_view kind, hash_slot slot, std::size_t to) const {
  return std::string(kind) + ' ' + std::to_string(to_index(slot)) + ' ' +
         view_->members[to].endpoint.to_string();
}

void server::learn(const std::shared_ptr<const layout>& news) {
  if (news->epoch > view_->epoch) view_ = news;
}

void server::attach(const std::shared_ptr<wire>& connection) { wires_.push_back(connection); }

std::vector<std::shared_ptr<wire>> server::connections() {
  std::erase_if(wires_, [](const std::weak_ptr<wire>& each) { return each.expired(); });
  return {wires_.begin(), wires_.end()};
}

void server::set(ailments now) {
  ails_ = std::move(now);
  for (const auto& each : connections()) each->reconsider();
}

}  // namespace slotwise::sim
