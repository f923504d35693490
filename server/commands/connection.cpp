// The commands with which a client greets the server and sets its connection up.
#include <array>

#include "server/commands/arguments.hpp"
#include "server/commands/client_names.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/node_command.hpp"
#include "server/commands/numbers.hpp"
#include "server/messages/recipient.hpp"
#include "server/node/node_state.hpp"
#include "server/node/unavailability.hpp"

namespace slotwise::commands {
namespace {

// Writes the error if it fails. A client that fails stays what it was.
bool log_in(node_call& call, std::string_view user, std::string_view password) {
  if (call.node.password.accepts(password) && user == the_only_user) {
    call.client.authenticated = true;
    return true;
  }
  server::log::refusal("auth",
                       "client " + call.client.peer.to_string() + " gave a wrong user or password");
  call.reply.error("WRONGPASS invalid username-password pair or user is disabled.");
  return false;
}

void auth(node_call& call) {
  if (call.words.size() > 3) return call.reply.error(errors::syntax);
  if (call.words.size() == 2 && !call.node.password.required()) {
    return call.reply.error(
        "ERR AUTH <password> called without any password configured for the default user. Are you "
        "sure your configuration is correct?");
  }
  const std::string_view user = call.words.size() == 3 ? call.words[1] : the_only_user;
  if (log_in(call, user, call.words.back())) call.reply.ok();
}

void describe_server(node_call& call) {
  const auto view = call.node.cluster.view();
  const std::string& zone = view->myself().zone;
  reply_writer& reply = call.reply;
  reply.map(zone.empty() ? 7 : 8);
  reply.key("server").string("valkey");  // Clients choose features by these two.
  reply.key("version").string(server::valkey_version);
  reply.key("proto").integer(static_cast<std::int64_t>(call.client.version));
  reply.key("id").natural(call.client.id);
  reply.key("mode").string("cluster");
  reply.key("role").string(view->place() == server::node_place::replica ? "replica" : "master");
  reply.key("modules").array(0);
  if (!zone.empty()) reply.key("availability_zone").string(zone);
}

void hello(node_call& call) {
  const std::span<const std::string_view> words = call.words;
  protocol version = call.client.version;
  if (words.size() > 1) {
    const auto number = parse_integer(words[1]);
    if (!number) return call.reply.error("ERR Protocol version is not an integer or out of range");
    if (*number != 2 && *number != 3) {
      return call.reply.error("NOPROTO unsupported protocol version");
    }
    version = static_cast<protocol>(*number);
  }
  std::span<const std::string_view> credentials;
  std::optional<std::string_view> name;
  for (std::size_t at = 2; at < words.size(); ++at) {
    if (is_keyword(words[at], "auth") && at + 2 < words.size()) {
      credentials = words.subspan(at + 1, 2);
      at += 2;
    } else if (is_keyword(words[at], "setname") && at + 1 < words.size()) {
      name = words[++at];
      if (!check_client_name(call.reply, "Client names", *name)) return;
    } else {
      return call.reply.error("ERR Syntax error in HELLO option '" +
                              std::string(quotable(words[at])) + "'");
    }
  }

  if (!credentials.empty() && !log_in(call, credentials[0], credentials[1])) return;
  if (!call.client.authenticated && call.node.password.required()) {
    return call.reply.error(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO "
        "<proto> AUTH <user> <pass> option can be used to authenticate the client and select the "
        "RESP protocol version at the same time");
  }
  if (name) call.client.name = *name;
  call.client.version = version;
  call.reply.switch_to(version);
  describe_server(call);
}

template <class Call>
void pong(Call& call) {
  if (call.words.size() > 2) return call.reply.error(word_count_error(call.words));
  call.words.size() == 2 ? call.reply.string(call.words[1]) : call.reply.status("PONG");
}

void ping(node_call& call) {
  if (call.client.subscribed() && !call.reply.resp3() && call.words.size() <= 2) {
    call.reply.array(2);
    call.reply.string("pong");
    return call.reply.string(call.words.size() == 2 ? call.words[1] : "");
  }
  // A client that has been refused a read asks this way when to come back.
  if (call.client.readonly && call.node.cluster.place() == server::node_place::replica &&
      !call.node.replication.gate().serves_replica_reads()) {
    return call.reply.error(server::replica_error(call.node));
  }
  pong(call);
}

template <class Call>
void echo(Call& call) {
  call.reply.string(call.words[1]);
}

template <class Call>
void select_database(Call& call) {
  const auto number = integer_argument(call.reply, call.words[1]);
  if (!number) return;
  *number == 0 ? call.reply.ok() : call.reply.error(errors::no_such_database);
}

void reset_connection(node_call& call) {
  client_choices& choices = call.client;
  choices = {.authenticated = !call.node.password.required(),
             .library_name = std::move(choices.library_name),
             .library_version = std::move(choices.library_version)};
  call.client.queue.reset();
  call.client.watches.reset();
  if (call.client.recipient) {
    call.client.recipient->reset();
    call.client.recipient->order = messages::reply_order::after_pushes;
  }
  call.reply.status("RESET");
}

void quit(node_call& call) {
  call.client.close_after_reply = true;
  call.reply.ok();
}

template <bool ReadOnly>
void set_readonly(node_call& call) {
  call.client.readonly = ReadOnly;
  call.reply.ok();
}

// No slot is ever half moved, so there is nothing for it to change.
void asking(node_call& call) { call.reply.ok(); }

constexpr node_flags as_greeting = runs::while_loading | runs::before_auth;
constexpr node_flags in_any_state = as_greeting | runs::unqueued | runs::while_subscribed;

constexpr auto connection_family = std::to_array<node_command>({
    {"asking", 1, asking, runs::while_loading},
    // Or else nobody could log in to end a stall or a pause.
    {"auth", -2, auth, as_greeting | runs::despite_faults},
    node_command{"echo", 2, echo<node_call>, runs::while_loading}.or_nested(echo<data_call>),
    {"hello", -1, hello, as_greeting},
    node_command{"ping", -1, ping, runs::while_subscribed}.or_nested(pong<data_call>),
    {"quit", -1, quit, in_any_state},
    {"readonly", 1, set_readonly<true>, runs::while_loading},
    {"readwrite", 1, set_readonly<false>, runs::while_loading},
    {"reset", 1, reset_connection, in_any_state},
    node_command{"select", 2, select_database<node_call>, runs::while_loading}.or_nested(
        select_database<data_call>),
});

}  // namespace

std::span<const node_command> connection_commands() noexcept { return connection_family; }

}  // namespace slotwise::commands
