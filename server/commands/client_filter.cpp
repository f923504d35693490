// The fields of a client, and Valkey's filters on them.
#include "server/commands/client_filter.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/client_names.hpp"
#include "server/commands/command_queue.hpp"
#include "server/commands/numbers.hpp"
#include "server/commands/watches.hpp"
#include "server/messages/recipient.hpp"

namespace slotwise::commands {
namespace {

using client_test = client_filter::test;

std::size_t topics_of(const client_state& client, messages::topic_kind kind) noexcept {
  return client.recipient != nullptr ? client.recipient->topics(kind).size() : 0;
}

std::string flags_of_tracking(const client_state& client) {
  if (client.recipient == nullptr || !client.recipient->as_tracker()) return {};
  std::string flags = "t";
  if (client.recipient->as_tracker()->redirection_broken()) flags += 'R';
  if (client.recipient->tracking().mode == messages::tracking_mode::broadcast) flags += 'B';
  return flags;
}

std::string flags_of(const client_state& client) {
  std::string flags;
  if (client.subscribed()) flags += 'P';
  if (client.queue) flags += 'x';
  if (client.blocked()) flags += 'b';
  flags += flags_of_tracking(client);
  if (client.watches && client.watches->changed) flags += 'd';
  if (client.close_after_reply) flags += 'c';
  if (client.readonly) flags += 'r';
  if (client.no_evict) flags += 'e';
  if (client.no_touch) flags += 'T';
  return flags.empty() ? "N" : flags;
}

std::string capabilities_of(const client_state& client) { return client.capa_redirect ? "r" : ""; }

std::int64_t whole_seconds(std::chrono::steady_clock::duration time) noexcept {
  return std::max<std::int64_t>(0, std::chrono::floor<std::chrono::seconds>(time).count());
}

struct text_field {
  std::string_view name;
  std::string (*of)(const client_state&);
};

constexpr auto text_fields = std::to_array<text_field>({
    {"addr", [](const client_state& client) { return client.peer.to_string(); }},
    {"laddr", [](const client_state& client) { return client.local.to_string(); }},
    {"ip", [](const client_state& client) { return client.peer.host; }},
    {"name", [](const client_state& client) { return client.name; }},
    {"lib-name", [](const client_state& client) { return client.library_name; }},
    {"lib-ver", [](const client_state& client) { return client.library_version; }},
});

client_test always(bool verdict) {
  return [verdict](const client_state&) { return verdict; };
}

std::optional<client_test> test_of_letters(reply_writer& reply, std::string_view option,
                                           std::string_view wanted) {
  const bool flags = option == "flags";
  if (wanted.find_first_not_of(flags ? "OSMPxbtRBdcuAUreTIiEN" : "r") != std::string_view::npos) {
    return refuse(reply, fmt::format("ERR Unknown {} found in the provided filter: {}", option,
                                     quotable(wanted)));
  }
  return [=](const client_state& client) {
    const std::string present = flags ? flags_of(client) : capabilities_of(client);
    return wanted.find_first_not_of(present) == std::string_view::npos;
  };
}

std::optional<client_test> test_of_age(reply_writer& reply, std::string_view option,
                                       std::string_view value) {
  const auto seconds = parse_integer(value);
  if (!seconds) {
    return refuse(reply, fmt::format("ERR {} is not an integer or out of range", option));
  }
  if (*seconds <= 0) return refuse(reply, fmt::format("ERR {} should be greater than 0", option));
  const auto since = option == "idle" ? &client_state::active_at : &client_state::connected_at;
  return [=, now = std::chrono::steady_clock::now()](const client_state& client) {
    return whole_seconds(now - client.*since) >= *seconds;
  };
}

// `option` is in lower case.
std::optional<client_test> test_of(reply_writer& reply, std::string_view option,
                                   std::string_view value) {
  for (const text_field& field : text_fields) {
    if (option != field.name) continue;
    return [of = field.of, value](const client_state& client) { return of(client) == value; };
  }
  if (option == "flags" || option == "capa") return test_of_letters(reply, option, value);
  if (option == "maxage" || option == "idle") return test_of_age(reply, option, value);
  if (option == "type") {
    for (const std::string_view type :
         {"normal", "primary", "master", "replica", "slave", "pubsub"}) {
      if (!is_keyword(value, type)) continue;
      return [type](const client_state& client) {
        return type == (client.subscribed() ? "pubsub" : "normal");
      };
    }
    return refuse(reply, fmt::format("ERR Unknown client type '{}'", quotable(value)));
  }
  if (option == "user") {
    if (value == the_only_user) return always(true);
    return refuse(reply, fmt::format("ERR No such user '{}'", quotable(value)));
  }
  if (option != "db") return refuse(reply, errors::syntax);
  const auto number = parse_integer(value);
  if (!number) return refuse(reply, "ERR DB is not an integer or out of range");
  if (*number != 0) return refuse(reply, "ERR DB number should be between 0 and 0");
  return always(true);
}

// Takes every number at the front of `rest`.
std::optional<client_test> test_of_ids(reply_writer& reply,
                                       std::span<const std::string_view>& rest) {
  std::set<std::uint64_t> ids;
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const auto id = parse_integer(rest.front());
    if (!id) break;
    if (*id < 1) return refuse(reply, "ERR client-id should be greater than 0");
    ids.insert(static_cast<std::uint64_t>(*id));
  }
  if (ids.empty()) return refuse(reply, errors::syntax);
  return [ids = std::move(ids)](const client_state& client) { return ids.contains(client.id); };
}

}  // namespace

std::string describe_client(const client_state& client, std::chrono::steady_clock::time_point now) {
  using enum messages::topic_kind;
  const client_memory memory = client.memory();
  // Tools expect all of Valkey's fields, also those of features that are absent here.
  return fmt::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} capa={} db=0 sub={} psub={} "
      "ssub={} multi={} watch={} qbuf={} qbuf-free=0 argv-mem=0 multi-mem={} rbs=0 rbp=0 obl=0 "
      "oll=0 omem={} tot-mem={} events={} cmd={} user={} redir={} resp={} lib-name={} lib-ver={} "
      "tot-net-in={} tot-net-out={} tot-cmds={}\n",
      client.id, client.peer.to_string(), client.local.to_string(), client.descriptor, client.name,
      whole_seconds(now - client.connected_at), whole_seconds(now - client.active_at),
      flags_of(client), capabilities_of(client), topics_of(client, channel),
      topics_of(client, pattern), topics_of(client, sharded),
      client.queue ? std::ssize(client.queue->commands()) : -1,
      client.watches ? client.watches->keys.load() : 0, memory.input_bytes,
      client.queue ? client.queue->bytes() : 0, memory.output_bytes, memory.total_bytes,
      memory.output_bytes > 0 ? "rw" : "r",
      client.last_command.empty() ? "NULL" : client.last_command, the_only_user,
      client.recipient ? client.recipient->tracking().redirect_number() : -1,
      static_cast<int>(client.version), client.library_name, client.library_version,
      client.received_bytes, client.sent_bytes, client.commands);
}

std::optional<client_filter> client_filter::parse(node_call& call, bool skips_caller) {
  constexpr std::size_t max_tests = 64;
  client_filter filter;
  for (auto rest = call.words.subspan(2); !rest.empty();) {
    if (rest.size() < 2) return refuse(call.reply, errors::syntax);
    if (filter.tests_.size() == max_tests) return refuse(call.reply, "ERR too many filters");
    const std::string word = proto::to_lower(quotable(rest[0]));
    const std::string_view value = rest[1];
    if (word == "skipme" && (is_keyword(value, "yes") || is_keyword(value, "no"))) {
      skips_caller = is_keyword(value, "yes");
      rest = rest.subspan(2);
      continue;
    }
    const bool negated = word.starts_with("not-") && word != "not-idle" && word != "not-maxage";
    const std::string_view option = std::string_view(word).substr(negated ? 4 : 0);
    rest = rest.subspan(option == "id" ? 1 : 2);
    auto next = option == "id" ? test_of_ids(call.reply, rest) : test_of(call.reply, option, value);
    if (!next) return std::nullopt;
    filter.tests_.push_back(negated ? std::not_fn(*std::move(next)) : *std::move(next));
  }
  if (skips_caller) {
    filter.tests_.emplace_back(
        [caller = call.client.id](const client_state& client) { return client.id != caller; });
  }
  return filter;
}

bool client_filter::matches(const client_state& client) const {
  return std::ranges::all_of(tests_, [&](const test& passes) { return passes(client); });
}

}  // namespace slotwise::commands
