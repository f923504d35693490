// Reading INFO.
#include "survey/info_report.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include <slotwise/proto/quantity.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::program {
namespace {

/// The value of `name` in `ip=10.0.0.1,port=7000,...`.
std::string_view item_in(std::string_view list, std::string_view name) {
  while (!list.empty()) {
    const std::string_view item = proto::take_until(list, ",");
    if (item.starts_with(name) && item.substr(name.size()).starts_with('=')) {
      return item.substr(name.size() + 1);
    }
  }
  return {};
}

std::uint64_t count_in(std::string_view list, std::string_view name) {
  return proto::parse_number<std::uint64_t>(item_in(list, name)).value_or(0);
}

/// Calls `visit(REST, VALUE)` for each line that reads `prefix` and then `REST:VALUE`.
void for_each_field(std::string_view text, std::string_view prefix, const auto& visit) {
  while (!text.empty()) {
    std::string_view line = proto::take_until(text, "\r\n");
    if (!line.starts_with(prefix)) continue;
    line.remove_prefix(prefix.size());
    if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      visit(line.substr(0, colon), line.substr(colon + 1));
    }
  }
}

bool is_housekeeping(std::string_view command) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"auth", "client", "cluster", "command", "config", "fault", "hello", "info", "ping", "psync",
       "readonly", "readwrite", "repl", "replconf", "select", "slowlog", "wait"});
  return std::ranges::find(names, command.substr(0, command.find('|'))) != names.end();
}

}  // namespace

std::string describe(const replica_lag& lag) {
  const std::string size = proto::format_size(lag.bytes);
  return lag.seconds ? fmt::format("{:.0f} ms, {}", *lag.seconds * 1000, size) : size;
}

std::string_view info_report::field(std::string_view name) const noexcept {
  return proto::info_field(text, name);
}

std::uint64_t info_report::number(std::string_view name) const noexcept {
  return proto::parse_number<std::uint64_t>(field(name)).value_or(0);
}

std::string info_report::engine() const {
  for (const auto& [version, name] :
       {std::pair("slotwise_version", "slotwise-server"), std::pair("valkey_version", "Valkey"),
        std::pair("redis_version", "Redis")}) {
    if (!field(version).empty()) return fmt::format("{} {}", name, field(version));
  }
  return "an unknown server";
}

std::map<address, replica_lag> info_report::lags() const {
  std::map<address, replica_lag> all;
  const std::uint64_t written = number("master_repl_offset");
  for_each_field(text, "slave", [&](std::string_view /*number*/, std::string_view list) {
    const auto port = proto::parse_number<std::uint16_t>(item_in(list, "port"));
    if (!port) return;
    all[address(std::string(item_in(list, "ip")), *port)] = {
        .bytes = proto::parse_number<std::uint64_t>(item_in(list, "lag_bytes"))
                     .value_or(written - std::min(written, count_in(list, "offset"))),
        .seconds = proto::parse_number<double>(item_in(list, "lag_seconds"))};
  });
  return all;
}

std::string_view info_report::replication_trouble() const noexcept {
  if (field("master_sync_in_progress") == "1") return "is taking a full copy";
  if (field("master_link_status") == "down") return "has no link to its primary";
  return field("slave_in_sync") == "0" ? "is too far behind to serve reads" : "";
}

bool info_report::fails_to_write() const noexcept {
  return field("aof_last_write_status") == "err" || field("rdb_last_bgsave_status") == "err";
}

space_use info_report::space() const {
  if (is_slotwise()) return {number("live_bytes"), number("limit_bytes")};
  const std::uint64_t used = number("used_memory");
  return {used - std::min(used, number("mem_not_counted_for_evict")), number("maxmemory")};
}

key_counts info_report::keys() const {
  key_counts total;
  for (const auto& [database, counts] : keys_by_database()) {
    total.all += counts.all;
    total.expiring += counts.expiring;
    total.with_expiring_fields += counts.with_expiring_fields;
  }
  return total;
}

std::map<std::uint32_t, key_counts> info_report::keys_by_database() const {
  std::map<std::uint32_t, key_counts> all;
  for_each_field(text, "db", [&](std::string_view digits, std::string_view list) {
    if (const auto database = proto::parse_number<std::uint32_t>(digits)) {
      all[*database] = {count_in(list, "keys"), count_in(list, "expires"),
                        count_in(list, "subexpiry") + count_in(list, "keys_with_volatile_items")};
    }
  });
  return all;
}

std::map<std::string, std::uint64_t> info_report::calls_by_command() const {
  std::map<std::string, std::uint64_t> all;
  for_each_field(text, "cmdstat_", [&](std::string_view name, std::string_view list) {
    all.emplace(name, count_in(list, "calls"));
  });
  return all;
}

command_totals info_report::commands() const {
  command_totals total;
  for_each_field(text, "cmdstat_", [&](std::string_view name, std::string_view list) {
    if (is_housekeeping(name)) return;
    total.calls += count_in(list, "calls");
    total.usec += count_in(list, "usec");
    total.errors += count_in(list, "rejected_calls") + count_in(list, "failed_calls");
  });
  return total;
}

std::chrono::system_clock::time_point info_report::time() const {
  using std::chrono::system_clock;
  const auto usec = proto::parse_number<std::int64_t>(field("server_time_usec"));
  return usec ? system_clock::time_point(std::chrono::microseconds(*usec)) : system_clock::now();
}

}  // namespace slotwise::program

bool slotwise::decoder<slotwise::program::info_report>::decode(resp::view from,
                                                               program::info_report& to) {
  to = {std::string(from.text()), std::chrono::steady_clock::now()};
  return from.is_string();
}
