// DUMP and RESTORE.
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "server/commands/arguments.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/dumped_values.hpp"
#include "server/commands/stored_values.hpp"
#include "server/dump/payload.hpp"

namespace slotwise::commands {
namespace {
namespace dumps {

void dump_key(data_call& call) {
  const auto stored = call.data.read(call.words[1]);
  if (!stored) return call.reply.null();
  dump::text_store store;
  if (const auto value = content_of(call, *stored, store)) call.reply.string(dump::encode(*value));
}

struct restore_options {
  bool replaces = false;
  time_form form = in_milliseconds;
};

// IDLETIME and FREQ are checked, and then have no effect.
std::optional<restore_options> parse_restore_options(data_call& call) {
  restore_options options;
  bool has_idle_time = false;
  bool has_frequency = false;
  for (std::size_t at = 4; at < call.words.size(); ++at) {
    const std::string_view word = call.words[at];
    const bool has_number = at + 1 < call.words.size();
    if (is_keyword(word, "replace")) {
      options.replaces = true;
    } else if (is_keyword(word, "absttl")) {
      options.form = at_millisecond;
    } else if (is_keyword(word, "idletime") && has_number && !has_frequency) {
      const auto seconds = integer_argument(call.reply, call.words[++at]);
      if (!seconds) return std::nullopt;
      if (*seconds < 0) return refuse(call.reply, "ERR Invalid IDLETIME value, must be >= 0");
      has_idle_time = true;
    } else if (is_keyword(word, "freq") && has_number && !has_idle_time) {
      const auto frequency = integer_argument(call.reply, call.words[++at]);
      if (!frequency) return std::nullopt;
      if (*frequency < 0 || *frequency > 255) {
        return refuse(call.reply, "ERR Invalid FREQ value, must be >= 0 and <= 255");
      }
      has_frequency = true;
    } else {
      return refuse(call.reply, errors::syntax);
    }
  }
  return options;
}

std::optional<storage::unix_ms> expiry_argument(data_call& call, time_form form) {
  const auto ttl = integer_argument(call.reply, call.words[2]);
  if (!ttl) return std::nullopt;
  if (*ttl < 0) return refuse(call.reply, "ERR Invalid TTL value, must be >= 0");
  return *ttl == 0 ? storage::never : time_argument(call, call.words[2], form, 1);
}

// Each starts as Valkey's does, if it has one for the case.
std::string error_for(const dump::refusal& refused) {
  constexpr const char* wrong_footer = "ERR DUMP payload version or checksum are wrong";
  switch (refused.kind) {
    case dump::flaw::checksum: return wrong_footer;
    case dump::flaw::version: return wrong_footer + (": " + refused.detail + " is not supported");
    case dump::flaw::malformed: return "ERR Bad data format: " + refused.detail;
    case dump::flaw::unsupported:
      return "ERR the payload holds " + refused.detail + ", which this server does not support";
    case dump::flaw::too_large: break;
  }
  return "ERR the payload unpacks to over 1 GiB, or to an element of over 512 MiB";
}

void restore(data_call& call) {
  const auto options = parse_restore_options(call);
  if (!options) return;
  const std::string_view key = call.words[1];
  if (!options->replaces && call.data.find(key)) {
    return call.reply.error("BUSYKEY Target key name already exists.");
  }
  const auto expires_at = expiry_argument(call, options->form);
  if (!expires_at || call.data.incomplete()) return;

  dump::text_store store;
  const auto decoded = dump::decode(call.words[3], store);
  if (const auto* const refused = std::get_if<dump::refusal>(&decoded)) {
    return call.reply.error(error_for(*refused));
  }
  const auto& value = std::get<dump::content>(decoded);
  if (!is_storable(value)) return call.reply.error(error_for({dump::flaw::too_large, {}}));
  if (!has_passed(call.data, *expires_at)) put_content(call.data, key, value);
  change_expiry(call.data, key, *expires_at);
  call.reply.ok();
}

constexpr auto table = std::to_array<data_command>({
    {"dump", dump_key, true},
    {"restore", restore, false},
});

}  // namespace dumps
}  // namespace

std::span<const data_command> dump_commands() noexcept { return dumps::table; }

}  // namespace slotwise::commands
