// The HyperLogLog commands.
#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "server/commands/arguments.hpp"
#include "server/commands/data_command.hpp"
#include "server/commands/stored_strings.hpp"
#include "server/values/hyperloglog.hpp"

namespace slotwise::commands {
namespace {
namespace hyperloglogs {

using values::hyperloglog;

// An absent key counts as empty. Nothing if it has written the error, or the attempt is incomplete.
std::optional<hyperloglog> read_counter(data_call& call, std::string_view key) {
  const auto text = read_string(call, key);
  if (!text) return std::nullopt;
  std::string joined;
  const auto start = text->part(0, std::min(text->size(), hyperloglog::max_bytes)).view(joined);
  if (call.data.incomplete()) return std::nullopt;
  if (!text->exists()) return hyperloglog();
  if (!hyperloglog::has_header(start, text->size())) {
    return refuse(call.reply, "WRONGTYPE Key is not a valid HyperLogLog string value.");
  }
  auto counter = start.size() == text->size() ? hyperloglog::parse(start) : std::nullopt;
  if (!counter) call.reply.error("INVALIDOBJ Corrupted HLL object detected");
  return counter;
}

// Of all the command's keys.
std::optional<hyperloglog> read_union(data_call& call) {
  for (const std::string_view key : call.words.subspan(1)) call.data.read(key);  // In one round.
  auto all = read_counter(call, call.words[1]);
  for (std::size_t at = 2; all && at < call.words.size(); ++at) {
    const auto next = read_counter(call, call.words[at]);
    if (!next) return std::nullopt;
    all->merge(*next);
  }
  return all;
}

void store(data_call& call, const hyperloglog& counter) {
  const auto old = call.data.find(call.words[1]).value_or(storage::key_info{});
  values::put_string(call.data, call.words[1], counter.encode(), old.expires_at);
}

void pfadd(data_call& call) {
  auto counter = read_counter(call, call.words[1]);
  if (!counter) return;
  bool changed = !call.data.find(call.words[1]);
  for (const std::string_view element : call.words.subspan(2)) changed |= counter->add(element);
  if (changed) store(call, *counter);
  call.reply.integer(changed);
}

// Valkey notes the estimate in the string. Here that would turn a read into a write to the log.
void pfcount(data_call& call) {
  if (const auto all = read_union(call)) call.reply.integer(all->estimate());
}

void pfmerge(data_call& call) {
  if (const auto all = read_union(call)) {
    store(call, *all);
    call.reply.ok();
  }
}

constexpr auto table = std::to_array<data_command>({
    {"pfadd", pfadd, true},
    {"pfcount", pfcount, true},
    {"pfmerge", pfmerge, true},
});

}  // namespace hyperloglogs
}  // namespace

std::span<const data_command> hyperloglog_commands() noexcept { return hyperloglogs::table; }

}  // namespace slotwise::commands
