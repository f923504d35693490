// CLIENT and its subcommands.
#include <array>
#include <map>

#include "server/commands/arguments.hpp"
#include "server/commands/blocking.hpp"
#include "server/commands/client_filter.hpp"
#include "server/commands/client_names.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {

void client_id(node_call& call) { call.reply.natural(call.client.id); }

void client_getname(node_call& call) {
  call.client.name.empty() ? call.reply.null() : call.reply.string(call.client.name);
}

void client_setname(node_call& call) {
  if (!check_client_name(call.reply, "Client names", call.words[2])) return;
  call.client.name = call.words[2];
  call.reply.ok();
}

void client_setinfo(node_call& call) {
  const std::string_view field = call.words[2];
  const bool name = is_keyword(field, "lib-name");
  if (!name && !is_keyword(field, "lib-ver")) {
    return call.reply.error("ERR Unrecognized option '" + std::string(quotable(field)) + "'");
  }
  if (!check_client_name(call.reply, field, call.words[3])) return;
  (name ? call.client.library_name : call.client.library_version) = call.words[3];
  call.reply.ok();
}

void client_info(node_call& call) {
  call.reply.verbatim(describe_client(call.client, std::chrono::steady_clock::now()));
}

task client_list(node_call& call) {
  const auto filter = client_filter::parse(call, false);
  if (!filter) co_return;
  std::map<std::uint64_t, std::string> lines;
  co_await call.on_every_worker([&](server::worker_view& worker) {
    const auto now = std::chrono::steady_clock::now();
    for (const client_state* client : worker.clients) {
      if (filter->matches(*client)) lines[client->id] = describe_client(*client, now);
    }
  });
  std::string text;
  for (const auto& [id, line] : lines) text += line;
  call.reply.verbatim(text);
}

task client_kill(node_call& call) {
  const bool by_address = call.words.size() == 3;  // The old form.
  std::optional<client_filter> filter;
  if (!by_address && !(filter = client_filter::parse(call, true))) co_return;
  const std::uint64_t caller = call.client.id;
  std::int64_t killed = 0;
  co_await call.on_every_worker([&](server::worker_view& worker) {
    for (client_state* client : worker.clients) {
      if (by_address ? client->peer.to_string() != call.words[2] : !filter->matches(*client)) {
        continue;
      }
      ++killed;
      if (client->id == caller) {
        client->close_after_reply = true;
      } else {
        client->disconnect();
      }
    }
  });
  if (!by_address) co_return call.reply.integer(killed);
  killed > 0 ? call.reply.ok() : call.reply.error("ERR No such client");
}

task client_pause(node_call& call) {
  using namespace std::chrono;
  server::pause_mode mode = server::pause_mode::all;
  if (call.words.size() > 4) co_return call.reply.error(errors::syntax);
  if (call.words.size() == 4 && !is_keyword(call.words[3], "all")) {
    if (!is_keyword(call.words[3], "write")) {
      co_return call.reply.error("ERR CLIENT PAUSE mode must be WRITE or ALL");
    }
    mode = server::pause_mode::writes;
  }
  const auto length = timeout_in_milliseconds(call.reply, call.words[2]);
  if (!length) co_return;
  if (*length > floor<milliseconds>(years(100))) {
    co_return call.reply.error("ERR timeout is out of range");
  }
  const auto now = steady_clock::now();
  call.node.pause.begin(mode, now, now + *length);
  // A worker sees the pause by its next visit. So after the reply, nothing that it holds can run.
  co_await call.on_every_worker([](server::worker_view&) {});
  call.reply.ok();
}

void client_unpause(node_call& call) {
  call.node.pause.end();
  call.reply.ok();
}

task client_unblock(node_call& call) {
  using server::unblock_reason;
  unblock_reason why = unblock_reason::timeout;
  if (call.words.size() == 4 && !is_keyword(call.words[3], "timeout")) {
    if (!is_keyword(call.words[3], "error")) {
      co_return call.reply.error("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
    }
    why = unblock_reason::error;
  }
  const auto id = integer_argument(call.reply, call.words[2]);
  if (!id) co_return;
  bool found = false;
  co_await call.on_every_worker([&](server::worker_view& worker) {
    found = found || worker.unblock(static_cast<std::uint64_t>(*id), why);
  });
  call.reply.integer(found ? 1 : 0);
}

void client_reply(node_call& call) {
  reply_mode& mode = call.client.replies;
  if (is_keyword(call.words[2], "on")) {
    mode = reply_mode::on;
  } else if (is_keyword(call.words[2], "off")) {
    mode = reply_mode::off;
  } else if (!is_keyword(call.words[2], "skip")) {
    return call.reply.error(errors::syntax);
  } else if (mode != reply_mode::off) {
    mode = reply_mode::skip_next;
  }
  call.reply.ok();
}

template <bool client_choices::* Choice>
void client_switch(node_call& call) {
  const bool on = is_keyword(call.words[2], "on");
  if (!on && !is_keyword(call.words[2], "off")) return call.reply.error(errors::syntax);
  call.client.*Choice = on;
  call.reply.ok();
}

// What it does not know is for later servers.
void client_capa(node_call& call) {
  for (const std::string_view word : call.words.subspan(2)) {
    if (is_keyword(word, "redirect")) call.client.capa_redirect = true;
  }
  call.reply.ok();
}

constexpr auto client_family = std::to_array<node_command>({
    {"client|capa", -3, client_capa, runs::while_loading},
    {"client|getname", 2, client_getname, runs::while_loading},
    {"client|help", 2, reply_with_help, runs::while_loading},
    {"client|id", 2, client_id, runs::while_loading},
    {"client|info", 2, client_info, runs::while_loading},
    {"client|kill", -3, client_kill, runs::while_loading},
    {"client|list", -2, client_list, runs::while_loading},
    {"client|no-evict", 3, client_switch<&client_choices::no_evict>, runs::while_loading},
    {"client|no-touch", 3, client_switch<&client_choices::no_touch>, runs::while_loading},
    // Workers resume in no order, so only this way can a pause be extended without a gap.
    {"client|pause", -3, client_pause, runs::while_loading | runs::despite_faults},
    {"client|reply", 3, client_reply, runs::while_loading | runs::outside_transactions},
    {"client|setinfo", 4, client_setinfo, runs::while_loading},
    {"client|setname", 3, client_setname, runs::while_loading},
    {"client|unblock", -3, client_unblock, runs::while_loading},
    {"client|unpause", 2, client_unpause, runs::while_loading | runs::despite_faults},
});

}  // namespace

std::span<const node_command> client_commands() noexcept { return client_family; }

}  // namespace slotwise::commands
