// The EXPIRE and TTL families.
#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "server/commands/arguments.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/stored_values.hpp"

namespace slotwise::commands {
namespace {
namespace expiry {

using storage::never;
using storage::unix_ms;

struct conditions {
  bool nx = false;
  bool xx = false;
  bool gt = false;
  bool lt = false;

  bool allow(unix_ms current, unix_ms wanted) const noexcept {
    if (current == never) return !xx && !gt;
    return !nx && (!gt || wanted > current) && (!lt || wanted < current);
  }
};

std::optional<conditions> parse_conditions(data_call& call) {
  conditions given;
  for (const std::string_view word : call.words.subspan(3)) {
    if (is_keyword(word, "nx")) {
      given.nx = true;
    } else if (is_keyword(word, "xx")) {
      given.xx = true;
    } else if (is_keyword(word, "gt")) {
      given.gt = true;
    } else if (is_keyword(word, "lt")) {
      given.lt = true;
    } else {
      return refuse(call.reply, "ERR Unsupported option " + std::string(quotable(word)));
    }
  }
  if (given.nx && (given.xx || given.gt || given.lt)) {
    return refuse(call.reply,
                  "ERR NX and XX, GT or LT options at the same time are not compatible");
  }
  if (given.gt && given.lt) {
    return refuse(call.reply, "ERR GT and LT options at the same time are not compatible");
  }
  return given;
}

template <time_form Form>
void expire(data_call& call) {
  const auto given = parse_conditions(call);
  if (!given) return;
  const auto time = time_argument(call, call.words[2], Form, std::numeric_limits<unix_ms>::min());
  if (!time) return;
  const auto info = call.data.find(call.words[1]);
  const bool allowed = info && given->allow(info->expires_at, *time);
  // The earliest time of all must not pass for `never`.
  if (allowed) change_expiry(call.data, call.words[1], std::max<unix_ms>(*time, 0));
  call.reply.integer(allowed);
}

void persist(data_call& call) {
  const auto info = call.data.find(call.words[1]);
  const bool expires = info && info->expires_at != never;
  if (expires) change_expiry(call.data, call.words[1], never);
  call.reply.integer(expires);
}

template <time_form Form>
void ttl(data_call& call) {
  const auto info = call.data.find(call.words[1]);
  if (!info) return call.reply.integer(-2);
  if (info->expires_at == never) return call.reply.integer(-1);
  const std::int64_t ms = info->expires_at - (Form.from_now ? call.data.now() : 0);
  const bool rounds_up = 2 * (ms % Form.unit_ms) >= Form.unit_ms;
  call.reply.integer(ms / Form.unit_ms + rounds_up);
}

constexpr auto table = std::to_array<data_command>({
    {"expire", expire<in_seconds>, true},
    {"expireat", expire<at_second>, true},
    {"expiretime", ttl<at_second>, false},
    {"persist", persist, true},
    {"pexpire", expire<in_milliseconds>, true},
    {"pexpireat", expire<at_millisecond>, true},
    {"pexpiretime", ttl<at_millisecond>, false},
    {"pttl", ttl<in_milliseconds>, false},
    {"ttl", ttl<in_seconds>, false},
});

}  // namespace expiry
}  // namespace

std::span<const data_command> expiry_commands() noexcept { return expiry::table; }

}  // namespace slotwise::commands
