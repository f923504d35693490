// The commands on keys of any type.
#include <array>
#include <limits>

#include "server/commands/arguments.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/stored_values.hpp"
#include "server/values/any_value.hpp"

namespace slotwise::commands {
namespace {
namespace keys {

void del(data_call& call) {
  std::int64_t erased = 0;
  for (const std::string_view key : call.words.subspan(1)) erased += call.data.erase(key);
  call.reply.integer(erased);
}

void exists(data_call& call) {
  std::int64_t found = 0;
  for (const std::string_view key : call.words.subspan(1)) found += call.data.find(key).has_value();
  call.reply.integer(found);
}

void type(data_call& call) {
  const auto info = call.data.find(call.words[1]);
  call.reply.status(info ? name_of(info->type) : "none");
}

// A paged value changes hands with its root.
template <bool Replaces>
void rename(data_call& call) {
  const std::string_view from = call.words[1];
  const std::string_view to = call.words[2];
  if (!call.data.find(from)) return call.reply.error(errors::no_such_key);
  const bool moves = from != to && (Replaces || !call.data.find(to));
  if (const auto stored = moves ? call.data.read(from) : std::nullopt) {
    call.data.put(to, stored->info, stored->value);
    call.data.erase(from);
  }
  Replaces ? call.reply.ok() : call.reply.integer(moves);
}

void copy(data_call& call) {
  bool replaces = false;
  for (std::size_t at = 3; at < call.words.size(); ++at) {
    if (is_keyword(call.words[at], "replace")) {
      replaces = true;
    } else if (is_keyword(call.words[at], "db") && at + 1 < call.words.size()) {
      using limits = std::numeric_limits<std::int32_t>;
      const auto db = integer_argument(call.reply, call.words[++at], limits::min(), limits::max());
      if (!db) return;
      if (*db != 0) return call.reply.error(errors::no_such_database);
    } else {
      return call.reply.error(errors::syntax);
    }
  }
  const std::string_view from = call.words[1];
  const std::string_view to = call.words[2];
  if (from == to) return call.reply.error("ERR source and destination objects are the same");
  const auto stored = replaces || !call.data.find(to) ? call.data.read(from) : std::nullopt;
  if (stored) values::copy_value(call.data, *stored, to);
  call.reply.integer(stored.has_value());
}

// The size is known, so there is nothing to sample.
void memory_usage(data_call& call) {
  for (auto rest = call.words.subspan(3); !rest.empty(); rest = rest.subspan(2)) {
    if (rest.size() < 2 || !is_keyword(rest[0], "samples")) return call.reply.error(errors::syntax);
    const auto samples = integer_argument(call.reply, rest[1]);
    if (!samples) return;
    if (*samples < 0) return call.reply.error(errors::syntax);
  }
  const auto bytes = static_cast<std::int64_t>(call.data.stored_bytes(call.words[2]));
  bytes > 0 ? call.reply.integer(bytes) : call.reply.null();
}

constexpr auto table = std::to_array<data_command>({
    {"copy", copy, true},
    {"del", del, false},
    {"exists", exists, false},
    {"memory|usage", memory_usage, false},
    {"rename", rename<true>, true},
    {"renamenx", rename<false>, true},
    {"touch", exists, false},
    {"type", type, false},
    {"unlink", del, false},
});

}  // namespace keys
}  // namespace

std::span<const data_command> key_commands() noexcept { return keys::table; }

}  // namespace slotwise::commands
