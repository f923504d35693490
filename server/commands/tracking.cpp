// CLIENT TRACKING, and the subcommands that go with it.
#include "server/commands/tracking.hpp"

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "server/commands/arguments.hpp"
#include "server/commands/command_keys.hpp"
#include "server/messages/recipient.hpp"
#include "server/messages/tracked_keys.hpp"
#include "server/node/node_state.hpp"

namespace slotwise::commands {
namespace {
namespace tracking {

using messages::tracking_mode;
using messages::tracking_options;

const tracking_options& options_of(const client_state& client) noexcept {
  static const tracking_options none;
  return client.recipient != nullptr ? client.recipient->tracking() : none;
}

// The words after ON or OFF.
struct wishes {
  std::optional<std::int64_t> redirect;
  std::vector<std::string_view> prefixes;
  bool broadcast = false;
  bool opt_in = false;
  bool opt_out = false;
  bool no_loop = false;

  tracking_mode mode() const noexcept {
    if (broadcast) return tracking_mode::broadcast;
    if (opt_in) return tracking_mode::opt_in;
    return opt_out ? tracking_mode::opt_out : tracking_mode::every_read;
  }
};

std::optional<wishes> read_wishes(node_call& call) {
  wishes wanted;
  for (std::size_t at = 3; at < call.words.size(); ++at) {
    const std::string_view word = call.words[at];
    const bool has_value = at + 1 < call.words.size();
    if (is_keyword(word, "redirect") && has_value) {
      if (wanted.redirect) {
        return refuse(call.reply, "ERR A client can only redirect to a single other client");
      }
      wanted.redirect = integer_argument(call.reply, call.words[++at]);
      if (!wanted.redirect) return std::nullopt;
    } else if (is_keyword(word, "prefix") && has_value) {
      wanted.prefixes.push_back(call.words[++at]);
    } else if (is_keyword(word, "bcast")) {
      wanted.broadcast = true;
    } else if (is_keyword(word, "optin")) {
      wanted.opt_in = true;
    } else if (is_keyword(word, "optout")) {
      wanted.opt_out = true;
    } else if (is_keyword(word, "noloop")) {
      wanted.no_loop = true;
    } else {
      return refuse(call.reply, errors::syntax);
    }
  }
  return wanted;
}

// The error, or an empty text.
std::string_view check_mode(const wishes& wanted, tracking_mode old) {
  if (!wanted.broadcast && !wanted.prefixes.empty()) {
    return "ERR PREFIX option requires BCAST mode to be enabled";
  }
  if (old != tracking_mode::off && (old == tracking_mode::broadcast) != wanted.broadcast) {
    return "ERR You can't switch BCAST mode on/off before disabling tracking for this client, and "
           "then re-enabling it with a different mode.";
  }
  if (wanted.broadcast && (wanted.opt_in || wanted.opt_out)) {
    return "ERR OPTIN and OPTOUT are not compatible with BCAST";
  }
  if (wanted.opt_in && wanted.opt_out) {
    return "ERR You can't specify both OPTIN mode and OPTOUT mode";
  }
  if ((wanted.opt_in && old == tracking_mode::opt_out) ||
      (wanted.opt_out && old == tracking_mode::opt_in)) {
    return "ERR You can't switch OPTIN/OPTOUT mode before disabling tracking for this client, and "
           "then re-enabling it with a different mode.";
  }
  return {};
}

// The error, or an empty text.
std::string check_prefixes(std::span<const std::string_view> fresh,
                           const messages::prefix_set& old) {
  namespace limits = messages::limits;
  if (fresh.size() + old.size() > limits::prefixes) {
    return fmt::format("ERR a client may track at most {} prefixes", limits::prefixes);
  }
  for (std::size_t at = 0; at < fresh.size(); ++at) {
    const std::string_view prefix = fresh[at];
    if (prefix.size() > limits::prefix_bytes) {
      return fmt::format("ERR prefix is too long: the limit is {} bytes", limits::prefix_bytes);
    }
    const auto overlap_in = [&](const auto& others, std::string_view which) {
      for (const std::string_view other : others) {
        if (!prefix.starts_with(other) && !other.starts_with(prefix)) continue;
        return fmt::format(
            "ERR Prefix '{}' overlaps with {} prefix '{}'. Prefixes for a single client must not "
            "overlap.",
            quotable(prefix), which, quotable(other));
      }
      return std::string();
    };
    std::string error = overlap_in(old, "an existing");
    if (error.empty()) error = overlap_in(fresh.subspan(at + 1), "another provided");
    if (!error.empty()) return error;
  }
  return {};
}

// Leaves `found` without a target if there is no such client.
task find_redirection(node_call& call, messages::redirection& found) {
  co_await call.on_every_worker([&](server::worker_view& worker) {
    for (client_state* client : worker.clients) {
      if (client->id == found.client_id) found.target = client->open_recipient().pushes();
    }
  });
}

task switch_tracking(node_call& call) {
  const std::optional<wishes> wanted = read_wishes(call);
  if (!wanted) co_return;
  tracking_options next;
  if (wanted->redirect) {
    next.redirect.client_id = static_cast<std::uint64_t>(*wanted->redirect);
    co_await find_redirection(call, next.redirect);
    if (!next.redirect.target) {
      co_return call.reply.error("ERR The client ID you want redirect to does not exist");
    }
  }
  if (is_keyword(call.words[2], "off")) {
    if (call.client.recipient != nullptr) call.client.recipient->stop_tracking();
    co_return call.reply.ok();
  }
  if (!is_keyword(call.words[2], "on")) co_return call.reply.error(errors::syntax);

  const tracking_options& old = options_of(call.client);
  std::string error(check_mode(*wanted, old.mode));
  if (error.empty()) error = check_prefixes(wanted->prefixes, old.prefixes);
  if (!error.empty()) co_return call.reply.error(error);

  next.mode = wanted->mode();
  next.no_loop = wanted->no_loop;
  for (const std::string_view prefix : wanted->prefixes) next.prefixes.emplace(prefix);
  if (wanted->broadcast && next.prefixes.empty()) next.prefixes.emplace();
  call.client.open_recipient().track(std::move(next));
  co_await call.on_every_worker([](server::worker_view& worker) { worker.tracked.engage(); });
  call.reply.ok();
}

void caching(node_call& call) {
  const tracking_mode mode = options_of(call.client).mode;
  if (mode == tracking_mode::off) {
    return call.reply.error(
        "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or "
        "OPTOUT mode enabled");
  }
  const bool yes = is_keyword(call.words[2], "yes");
  if (!yes && !is_keyword(call.words[2], "no")) return call.reply.error(errors::syntax);
  if (!may_say_caching(*call.client.recipient, call.words[2])) {
    return call.reply.error(
        fmt::format("ERR CLIENT CACHING {} is only valid when tracking is enabled in {} mode.",
                    yes ? "YES" : "NO", yes ? "OPTIN" : "OPTOUT"));
  }
  if (!call.client.in_exec) call.client.recipient->caching_said = true;
  call.reply.ok();
}

void getredir(node_call& call) { call.reply.integer(options_of(call.client).redirect_number()); }

void trackinginfo(node_call& call) {
  const tracking_options& options = options_of(call.client);
  const bool on = options.mode != tracking_mode::off;
  std::vector<std::string_view> flags{on ? "on" : "off"};
  if (options.mode == tracking_mode::broadcast) flags.emplace_back("bcast");
  if (options.mode == tracking_mode::opt_in || options.mode == tracking_mode::opt_out) {
    const bool in = options.mode == tracking_mode::opt_in;
    flags.emplace_back(in ? "optin" : "optout");
    if (call.client.recipient->caching_said) flags.emplace_back(in ? "caching-yes" : "caching-no");
  }
  if (options.no_loop) flags.emplace_back("noloop");
  if (on && call.client.recipient->as_tracker()->redirection_broken()) {
    flags.emplace_back("broken_redirect");
  }

  call.reply.map(3);
  call.reply.key("flags").set(flags.size());
  for (const std::string_view flag : flags) call.reply.string(flag);
  call.reply.key("redirect").integer(options.redirect_number());
  call.reply.key("prefixes").strings(options.prefixes);
}

constexpr auto table = std::to_array<node_command>({
    {"client|caching", 3, caching, runs::while_loading},
    {"client|getredir", 2, getredir, runs::while_loading},
    // It would take effect only after the transaction's reads.
    {"client|tracking", -3, switch_tracking, runs::while_loading | runs::outside_transactions},
    {"client|trackinginfo", 2, trackinginfo, runs::while_loading},
});

}  // namespace tracking
}  // namespace

void note_reads(const call_scope& scope, const command& what,
                std::span<const std::string_view> words) {
  // What a script reads, it reads by nested commands.
  if (!what.info.has(proto::flag::readonly) || what.info.name.starts_with("eval") || !scope.slot) {
    return;
  }
  for_each_key(what, words, [&](std::string_view key) {
    scope.tracked->read(*scope.slot, key);
    return true;
  });
}

bool may_say_caching(const messages::recipient& client, std::string_view word) noexcept {
  const messages::tracking_mode mode = client.tracking().mode;
  return (mode == messages::tracking_mode::opt_in && is_keyword(word, "yes")) ||
         (mode == messages::tracking_mode::opt_out && is_keyword(word, "no"));
}

const command& caching_in_round() {
  static constexpr data_command answer{"client|caching", [](data_call& call) { call.reply.ok(); },
                                       false};
  static const command& alone = *command_named(answer.name);
  static const command in_round{.info = alone.info, .index = alone.index, .data = &answer};
  return in_round;
}

std::span<const node_command> tracking_commands() noexcept { return tracking::table; }

}  // namespace slotwise::commands
