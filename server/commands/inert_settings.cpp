// The settings without effect, with Valkey's defaults.
#include "server/commands/inert_settings.hpp"

#include <algorithm>
#include <array>

#include <slotwise/proto/quantity.hpp>

#include "server/commands/arguments.hpp"
#include "server/commands/numbers.hpp"
#include "server/node/setting_table.hpp"

namespace slotwise::commands {
namespace {
namespace inert {

using enum inert_setting::kind;

constexpr auto table = std::to_array<inert_setting>({
    {"hash-max-listpack-entries", "512", count, "hash-max-ziplist-entries"},
    {"hash-max-listpack-value", "64", bytes, "hash-max-ziplist-value"},
    {"hll-sparse-max-bytes", "3000", bytes, {}},
    {"lazyfree-lazy-eviction", "yes", yes_or_no, {}},
    {"lazyfree-lazy-expire", "yes", yes_or_no, {}},
    {"lazyfree-lazy-server-del", "yes", yes_or_no, {}},
    {"lazyfree-lazy-user-del", "yes", yes_or_no, {}},
    {"lazyfree-lazy-user-flush", "yes", yes_or_no, {}},
    {"list-compress-depth", "0", count, {}},
    {"list-max-listpack-size", "-2", signed_count, "list-max-ziplist-size"},
    {"sanitize-dump-payload", "no", sanitizing, {}},
    {"set-max-intset-entries", "512", count, {}},
    {"set-max-listpack-entries", "128", count, {}},
    {"set-max-listpack-value", "64", count, {}},
    {"stream-node-max-bytes", "4096", bytes, {}},
    {"stream-node-max-entries", "100", count, {}},
    {"zset-max-listpack-entries", "128", count, "zset-max-ziplist-entries"},
    {"zset-max-listpack-value", "64", bytes, "zset-max-ziplist-value"},
});

}  // namespace inert
}  // namespace

std::string inert_setting::read(std::string_view value) const {
  if (takes == kind::sanitizing && is_keyword(value, "clients")) return "clients";
  if (takes == kind::yes_or_no || takes == kind::sanitizing) {
    if (is_keyword(value, "yes") || is_keyword(value, "no")) return proto::to_lower(value);
    throw server::setting_error("argument must be 'yes' or 'no'");
  }
  if (takes == kind::bytes) {
    const auto size = proto::parse_quantity(value, proto::size_units());
    if (size && *size < proto::quantity_limit) {
      return std::to_string(static_cast<std::uint64_t>(*size));
    }
    throw server::setting_error("argument must be a memory value");
  }
  const auto number = parse_integer(value);
  if (!number) throw server::setting_error("argument couldn't be parsed into an integer");
  if (*number < 0 && takes == kind::count) {
    throw server::setting_error("argument must not be negative");
  }
  return std::string(value);
}

std::span<const inert_setting> inert_settings() noexcept { return inert::table; }

const inert_setting* inert_setting_named(std::string_view name) noexcept {
  const auto* found = std::ranges::find_if(inert::table, [name](const inert_setting& each) {
    return name == each.name || (!name.empty() && name == each.older_name);
  });
  return found == inert::table.end() ? nullptr : found;
}

}  // namespace slotwise::commands
