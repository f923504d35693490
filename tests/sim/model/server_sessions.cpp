// The model's transactions, WATCH and WAIT, which check that they come on the right connection.
// HSETNX is only ever sent in a plain transaction, and HDEL in a watched one. HEXISTS is the read
// that the latter depends on, and WAIT asks for as many replicas as its write's number.
#include <tuple>

#include <slotwise/proto/text.hpp>
#include <slotwise/resp/writer.hpp>

#include "sim/model/cluster.hpp"
#include "sim/model/server.hpp"

namespace slotwise::sim {

bool server::converse(session& client, words command, std::string& out) {
  const std::string_view name = command.front();
  if (name == "MULTI") {
    if (client.queued) home_->surroundings().violate("MULTI came inside MULTI");
    client.queued.emplace();
    client.doomed = false;
    out += "+OK\r\n";
    return true;
  }
  if (name == "WAIT") {
    const auto call = proto::parse_number<std::uint64_t>(command[1]);
    if (call != client.last_run) home_->surroundings().violate("WAIT does not follow its write");
    resp::append_header(out, ':', static_cast<std::int64_t>(call.value_or(0)));
    return true;
  }
  if (name != "EXEC") return false;
  const bool empty = client.queued && client.queued->empty() && !client.doomed;
  empty ? void(out += "*0\r\n") : commit(client, out);
  client.queued.reset();
  client.read_for.reset();
  client.watching = client.asking = false;
  return true;
}

void server::commit(session& client, std::string& out) {
  if (client.queued && client.doomed) {
    out += "-EXECABORT Transaction discarded because of previous errors.\r\n";
    return;
  }
  if (!client.queued || client.queued->size() != 2) {
    return home_->surroundings().violate("a transaction did not come whole");
  }
  const auto& [first, second] = std::tie(client.queued->front(), client.queued->back());
  const auto call = call_number(first[2]);
  if (first[0] == "HDEL" ? client.read_for != call : client.watching) {
    home_->surroundings().violate(
        "a transaction came without its own WATCH and read, or with another's");
  }
  const std::vector<std::string_view> keys{first[1], second[1]};
  if (const std::string refused = misrouting(client, false, keys); !refused.empty()) {
    report(client, call, refused);
    out += '-' + refused + "\r\n";
  } else if (client.watching && home_->surroundings().luck.one_in(3)) {
    report(client, call, "a watched key has changed");
    out += client.resp3 ? "_\r\n" : "*-1\r\n";
  } else {
    report(client, call, {});
    resp::append_header(out, '*', 2);
    for (const auto& each : *client.queued)
      append_result(out, each[0], call_number(each[2]).value_or(0));
  }
}

// For a command that runs outside a transaction.
void server::check_watch(session& client, words command) {
  const std::string_view name = command.front();
  if (name == "HSETNX" || name == "HDEL")
    home_->surroundings().violate("part of a transaction ran alone");
  if (name == "HEXISTS" && client.watching)
    client.read_for = proto::parse_number<std::uint64_t>(command[2]);
  if (name == "WATCH") client.watching = true;
}

}  // namespace slotwise::sim
