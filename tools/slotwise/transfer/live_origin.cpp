// Scanning for a job's keys.
#include "transfer/live_origin.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <slotwise/each_node.hpp>

#include "transfer/reader.hpp"

namespace slotwise::program::transfer {
namespace {

/// Among independent servers, a scan may find a key on one to which no command for it goes.
std::optional<error> find_misplaced(database& from, const std::string& key) {
  const auto map = from.db().topology();
  const address& home = map->owner(map->slot_of(key))->primary.endpoint;
  const auto servers = from.db().exec(cmd::on_primaries(ask("EXISTS", key)));
  for (const auto& server : servers.value()) {
    if (!server.outcome) return server.outcome.error();
    if (server.node == home || server.outcome->number() == 0) continue;
    return error(errc::invalid_command, fmt::format("it is on {} but hashes to {}",
                                                    server.node.to_string(), home.to_string()));
  }
  return std::nullopt;
}

void read_scanned(database& from, const word_vector& keys, const group_visitor& visit,
                  bool lists_at_once) {
  if (!from.db().topology()->independent()) return read_records(from, keys, visit, lists_at_once);
  const auto check_and_visit = [&](std::vector<record>& group) {
    for (record& value : group) {
      if (!value.exists() && !value.failure) value.failure = find_misplaced(from, value.key);
    }
    visit(group);
  };
  read_records(from, keys, check_and_visit, lists_at_once);
}

}  // namespace

live_origin::live_origin(database& from, const job_settings& job, reading depth)
    : from_(from), depth_(depth) {
  // Under a low rate, smaller pages keep the load even and the progress recent.
  std::uint64_t keys = 1000;
  if (job.keys_per_second != 0) keys = std::min(keys, job.keys_per_second / 10);
  if (job.bytes_per_second != 0) keys = std::min(keys, job.bytes_per_second / 10'000);
  query_.count(static_cast<std::uint32_t>(std::max<std::uint64_t>(keys, 10)));
}

void live_origin::resume(const std::string& cursor, word_vector first) {
  query_.from(scan_cursor(cursor));
  first_ = std::move(first);
}

std::optional<page> live_origin::next() {
  word_vector keys = std::exchange(first_, {});
  while (keys.empty()) {
    if (query_.cursor().finished()) return std::nullopt;
    scan_page<std::string> found = from_.db().exec(query_).value();
    query_.from(std::move(found.next));
    keys = std::move(found.items);
  }
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return page{.keys = std::move(keys), .cursor_after = query_.cursor().text()};
}

void live_origin::read(const page& wanted, const group_visitor& visit) {
  if (depth_ == reading::values) {
    return read_scanned(from_, wanted.keys, visit, /*lists_at_once=*/false);
  }
  std::vector<record> names;
  for (const std::string& key : wanted.keys) names.push_back({.key = key});
  visit(names);
}

void live_origin::read_again(std::vector<record>& group, int attempt, const group_visitor& visit) {
  if (depth_ == reading::names) return visit(group);
  const word_vector keys = keys_of(group);
  group.clear();
  read_scanned(from_, keys, visit, /*lists_at_once=*/attempt >= 2);
}

}  // namespace slotwise::program::transfer
