// An overview for people. What matters most is at the top and at the left, where it is never cut.
#include <algorithm>
#include <ctime>
#include <utility>

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <slotwise/proto/quantity.hpp>

#include "seconds.hpp"
#include "top/overview.hpp"

namespace slotwise::program::top {
namespace {

using table = std::vector<std::vector<std::string>>;

constexpr std::size_t max_trouble_lines = 5;

std::string brief_time(std::optional<double> seconds) {
  if (!seconds) return "-";
  if (*seconds < 0.9995e-3) return fmt::format("{:.0f}us", *seconds * 1e6);
  if (*seconds < 0.9995) return fmt::format("{:.3g}ms", *seconds * 1e3);
  return *seconds < 99.95 ? fmt::format("{:.3g}s", *seconds) : fmt::format("{:.0f}s", *seconds);
}

std::string brief_count(double count) {
  if (count < 9999.5) return fmt::format("{:.0f}", count);
  if (count < 999.5e3) return fmt::format("{:.3g}K", count / 1e3);
  return count < 999.5e6 ? fmt::format("{:.3g}M", count / 1e6)
                         : fmt::format("{:.3g}G", count / 1e9);
}

std::string brief_space(const space_use& space) {
  const std::string used = proto::format_size(space.used_bytes);
  return space.limit_bytes == 0 ? used : fmt::format("{:.0f}%, {}", space.percent(), used);
}

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

/// Gives the index of the line of the table's first row of data.
std::size_t add_table(std::vector<styled_line>& lines, const table& rows) {
  lines.emplace_back();
  const std::size_t heading = lines.size();
  for (std::string& line : table_lines(rows)) lines.push_back({std::move(line)});
  lines[heading].style = line_style::heading;
  return heading + 1;
}

void add_summary(std::vector<styled_line>& lines, const overview& seen) {
  lines.push_back(
      {fmt::format("{:%T}  {}, {} of {} answering, {} commands/s",
                   fmt::localtime(std::chrono::system_clock::to_time_t(seen.time)),
                   counted(seen.shards.size(), "shard"), seen.total.answering,
                   counted(seen.total.nodes, "node"), brief_count(seen.total.load.commands))});
  std::vector<std::string> troubles;
  for (const node_row& node : seen.nodes) {
    if (node.trouble.empty()) continue;
    troubles.push_back(fmt::format("Shard {}: {} {} {}", node.shard, to_string(node.role),
                                   node.endpoint.to_string(), node.trouble));
  }
  for (const absent_node& node : seen.absent) troubles.push_back(describe(node));
  if (const std::size_t all = troubles.size(); all > max_trouble_lines) {
    troubles.resize(max_trouble_lines - 1);
    troubles.push_back(fmt::format("{} more nodes are in trouble", all - troubles.size()));
  }
  for (const std::string& text : troubles) lines.push_back({escaped(text), line_style::alarm});

  const auto slowest = std::ranges::max_element(seen.nodes, {}, &node_row::ping_seconds);
  if (seen.shards.size() > 1 && slowest->ping_seconds) {
    lines.push_back({escaped(fmt::format("Slowest answer: {}, from {} of shard {}",
                                         brief_time(slowest->ping_seconds),
                                         slowest->endpoint.to_string(), slowest->shard))});
  }
}

void add_nodes(std::vector<styled_line>& lines, const overview& seen) {
  table rows{{"shard", "node", "role", "zone", "cmd/s", "mean", "ping", "space", "lag", "err/s",
              "keys", "clients"}};
  for (const node_row& node : seen.nodes) {
    const auto count = [&](std::uint64_t figure) {
      return node.space ? brief_count(static_cast<double>(figure)) : "-";
    };
    const std::string no_lag = node.role == node_role::replica ? "?" : "";
    rows.push_back(
        {std::to_string(node.shard), node.endpoint.to_string(), std::string(to_string(node.role)),
         or_dash(node.zone), node.load ? brief_count(node.load->commands) : "-",
         brief_time(node.load.value_or(traffic()).mean_seconds()),
         node.answers ? brief_time(node.ping_seconds) : "none",
         node.space ? brief_space(*node.space) : "-", node.lag ? describe(*node.lag) : no_lag,
         node.load ? brief_count(node.load->errors) : "-", count(node.keys), count(node.clients)});
  }
  for (std::size_t line = add_table(lines, rows); const node_row& node : seen.nodes) {
    lines[line++].style = node.trouble.empty() ? line_style::plain : line_style::alarm;
  }
}

void add_zones(std::vector<styled_line>& lines, const overview& seen) {
  if (seen.zones.size() == 1 && seen.zones.contains("")) return;
  table rows{{"zone", "answering", "primaries", "cmd/s", "mean", "worst ping", "err/s"}};
  for (const auto& [name, zone] : seen.zones) {
    rows.push_back({or_dash(name), fmt::format("{} of {}", zone.answering, zone.nodes),
                    std::to_string(zone.primaries), brief_count(zone.load.commands),
                    brief_time(zone.load.mean_seconds()), brief_time(zone.worst_ping_seconds),
                    brief_count(zone.load.errors)});
  }
  add_table(lines, rows);
}

void add_hot_slots(std::vector<styled_line>& lines, const overview& seen) {
  if (seen.hot_slots.empty()) return;
  table rows{{"hot slot", "shard", "cpu", "network", "keys", "size"}};
  for (const slot_load& load : seen.hot_slots) {
    rows.push_back(
        {std::to_string(to_index(load.slot)), std::to_string(load.shard),
         fmt::format("{:.2f}%", load.cpu_percent),
         proto::format_size(static_cast<std::uint64_t>(load.network_bytes_per_second)) + "/s",
         brief_count(static_cast<double>(load.keys)),
         load.bytes == 0 ? "-" : proto::format_size(load.bytes)});
  }
  add_table(lines, rows);
}

void add_slow_commands(std::vector<styled_line>& lines, const overview& seen) {
  if (seen.slow_commands.empty()) return;
  table rows{{"slow command", "took", "ago", "node", "slot", "client", ""}};
  for (const slow_row& entry : seen.slow_commands) {
    rows.push_back({entry.name, brief_time(in_seconds(entry.took)),
                    fmt::format("{}s", entry.age.count()), entry.address,
                    entry.slot ? std::to_string(to_index(*entry.slot)) : "-", entry.client(),
                    entry.key ? in_quotes(*entry.key) : ""});
    if (entry.key) rows.front().back() = "key";
  }
  add_table(lines, rows);
}

}  // namespace

std::vector<styled_line> to_lines(const overview& seen) {
  std::vector<styled_line> lines;
  add_summary(lines, seen);
  add_nodes(lines, seen);
  add_zones(lines, seen);
  add_hot_slots(lines, seen);
  add_slow_commands(lines, seen);
  if (!seen.gaps.empty()) lines.emplace_back();
  for (const std::string& gap : seen.gaps) lines.push_back({escaped(gap)});
  return lines;
}

}  // namespace slotwise::program::top
