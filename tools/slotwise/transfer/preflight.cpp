// The checks before a transfer. They only read, on both sides.
#include "transfer/preflight.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <string_view>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/each_node.hpp>
#include <slotwise/proto/text.hpp>

#include "json_output.hpp"
#include "survey/ask_each.hpp"
#include "terminal.hpp"
#include "transfer/live_origin.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::transfer {
namespace {

/// Names that no other cluster has. A replica shares its primary's replication id.
std::set<std::string> marks_of(database& servers) {
  std::set<std::string> marks;
  for (const address& node : servers.nodes()) marks.insert(node.to_string());
  const auto map = servers.db().topology();
  for (const shard& each : map->shards()) marks.insert(each.primary.id.text);
  for (const info_report& node : servers.reports()) {
    marks.emplace(node.field("run_id"));
    marks.emplace(node.field("master_replid"));
  }
  std::erase_if(marks, [](const std::string& mark) {
    return mark.find_first_not_of('0') == std::string::npos;
  });
  return marks;
}

/// Those that nodes and cluster tools send, and this program's own probes.
bool is_plumbing(std::string_view command) {
  constexpr auto names = std::to_array<std::string_view>(
      {"asking", "hpexpiretime", "memory|usage", "migrate", "restore-asking", "function|list"});
  return command.starts_with("cluster") || std::ranges::find(names, command) != names.end();
}

bool is_for_operators(const reply& description) {
  if (description.elements().size() < 3) return false;
  const std::vector<reply>& flags = description.elements()[2].elements();
  return std::ranges::find(flags, "admin", &reply::text) != flags.end();
}

/// Null for a command that the server lacks.
result<reply> describe_command(database& servers, const std::string& name) {
  const result<reply> all = servers.db().call("COMMAND", "INFO", name);
  if (!all) return all.error();
  return all->elements().empty() ? reply() : all->elements().front();
}

void note_unchecked(findings& out, const std::string& what, const error& cause) {
  out.push_back({"unchecked", what, fmt::format("{} were not checked: {}", what, cause.message())});
}

void find_functions(database& source, findings& out) {
  const result<reply> libraries =
      source.db().exec(cmd::call("FUNCTION", "LIST").on(source.nodes().at(0)));
  if (!libraries) {
    if (!says(libraries.error(), "ERR unknown")) {
      note_unchecked(out, "functions", libraries.error());
    }
    return;
  }
  for (const reply& library : libraries->elements()) {
    const reply* const name = library.find("library_name");
    if (name == nullptr) continue;
    out.push_back({"function", name->text(),
                   fmt::format("the function library {} is not copied", name->text())});
  }
}

}  // namespace

void require_distinct(database& source, database& target) {
  if (source.number() != target.number()) return;
  const std::set<std::string> ours = marks_of(source);
  const std::set<std::string> theirs = marks_of(target);
  if (std::ranges::find_first_of(ours, theirs) != ours.end()) {
    throw usage_error("--from and --to are the same cluster, or one is a replica of the other");
  }
}

void require_primaries(const database& target) {
  for (const info_report& node : target.reports()) {
    if (node.field("role") == "slave") {
      throw std::runtime_error("the target is a replica: name its primary");
    }
  }
}

type_census count_types(database& source, std::uint64_t limit) {
  type_census types;
  live_origin scan(source, {}, reading::names);
  for (std::uint64_t seen = 0; seen < limit;) {
    const std::optional<page> next = scan.next();
    if (!next) break;
    seen += next->keys.size();
    for (const answer& type : source.run_for_each("TYPE", next->keys)) {
      if (type && type->words.at(0) != "none") ++types[type->words[0]];
    }
  }
  return types;
}

void find_left_behind(database& source, findings& out) {
  std::map<std::uint32_t, std::uint64_t> others;
  for (const info_report& node : source.reports()) {
    for (const auto& [number, keys] : node.keys_by_database()) {
      if (number != source.number() && keys.all > 0) others[number] += keys.all;
    }
  }
  for (const auto& [number, keys] : others) {
    out.push_back({"database", std::to_string(number),
                   fmt::format("database {0} has {1}, which only a URL that ends in /{0} copies",
                               number, counted(keys, "key"))});
  }
  find_functions(source, out);
}

void find_missing_commands(database& source, database& target, findings& out) {
  std::map<std::string, std::uint64_t> used;
  const auto question = cmd::call<info_report>("INFO", "commandstats");
  std::optional<error> unanswered;
  for (const result<info_report>& node : ask_each(source.db(), source.nodes(), question)) {
    if (!node) {
      unanswered = node.error();
      continue;
    }
    for (const auto& [name, calls] : node->calls_by_command()) {
      if (calls > 0 && !is_plumbing(name)) used[name] += calls;
    }
  }
  if (unanswered) note_unchecked(out, "commands", *unanswered);
  for (const auto& [name, calls] : used) {
    const result<reply> theirs = describe_command(target, name);
    if (!theirs) return note_unchecked(out, "commands", theirs.error());
    if (!theirs->is_null() || is_for_operators(describe_command(source, name).value_or(reply()))) {
      continue;
    }
    out.push_back({"command", name,
                   fmt::format("the target lacks {}, of which the source has had {}",
                               proto::in_capitals(name), counted(calls, "call"))});
  }
}

void find_missing_types(const type_census& types, bool is_sample, const std::string& engine,
                        const database& target, findings& out) {
  for (const auto& [type, count] : types) {
    const std::string keys = (is_sample ? "at least " : "") + counted(count, "key");
    if (!target.has_type(type)) {
      out.push_back({"type", type, fmt::format("the target lacks the type {}, of {}", type, keys)});
    } else if (find_type(type) == nullptr && engine != target.engine()) {
      out.push_back({"type", type,
                     fmt::format("the type {}, of {}, goes only to a server that has it and can "
                                 "RESTORE what {} dumps",
                                 type, keys, engine)});
    }
  }
}

std::uint64_t hashes_with_field_expiry(const database& source) {
  std::uint64_t hashes = 0;
  for (const info_report& node : source.reports()) {
    hashes += node.keys_by_database()[source.number()].with_expiring_fields;
  }
  return hashes;
}

void find_missing_field_expiry(std::uint64_t hashes, const database& target, findings& out) {
  if (hashes == 0 || target.has_field_expiry()) return;
  out.push_back({"field-expiry", "hash",
                 fmt::format("the target lacks the expiry of hash fields, so {} cannot be copied",
                             counted(hashes, "key"))});
}

void find_clock_skew(const database& source, const database& target, findings& out) {
  const auto lead = target.clock_lead() - source.clock_lead();
  if (std::chrono::abs(lead) < std::chrono::seconds(5)) return;
  const bool is_ahead = lead.count() > 0;
  out.push_back({"clock", "target",
                 fmt::format("the target's clock is {} {} the source's, so keys will expire that "
                             "much {}",
                             format_duration(std::chrono::abs(lead)),
                             is_ahead ? "ahead of" : "behind", is_ahead ? "early" : "late")});
}

void find_eviction(const database& target, findings& out) {
  for (const info_report& node : target.reports()) {
    const std::string policy(node.field("maxmemory_policy"));
    if (node.space().limit_bytes == 0 || policy.empty() || policy == "noeviction") continue;
    out.push_back({"eviction", policy,
                   fmt::format("when it is full, the target drops keys by {}, unnoticed", policy)});
    return;
  }
}

void print_findings(const findings& all, bool as_json) {
  json list = json::array();
  for (const finding& each : all) {
    list.push_back({{"check", each.check}, {"name", each.name}, {"problem", each.problem}});
    if (!as_json) print_line("Warning: " + escaped(each.problem) + ".");
  }
  if (as_json) print_json({{"preflight", list}});
}

void print_json_verdict(bool passed) { print_json({{"done", true}, {"passed", passed}}); }

}  // namespace slotwise::program::transfer
