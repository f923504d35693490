// Scanning for a job's keys.
#include "transfer/live_origin.hpp"

#include <algorithm>
#include <utility>

#include "transfer/reader.hpp"

namespace slotwise::program::transfer {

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
  if (depth_ == reading::values) return read_records(from_, wanted.keys, visit);
  std::vector<record> names;
  for (const std::string& key : wanted.keys) names.push_back({.key = key});
  visit(names);
}

void live_origin::read_again(std::vector<record>& group, int attempt, const group_visitor& visit) {
  if (depth_ == reading::names) return visit(group);
  const word_vector keys = keys_of(group);
  group.clear();
  read_records(from_, keys, visit, /*lists_at_once=*/attempt >= 2);
}

word_vector keys_of(const std::vector<record>& group) {
  word_vector keys;
  keys.reserve(group.size());
  for (const record& value : group) keys.push_back(value.key);
  return keys;
}

}  // namespace slotwise::program::transfer
