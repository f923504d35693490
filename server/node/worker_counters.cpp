// Adding up the workers' counters.
#include "server/node/worker_counters.hpp"

#include <algorithm>

namespace slotwise::server {

latency_histogram& latency_histogram::operator+=(const latency_histogram& other) noexcept {
  for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  sum_ += other.sum_;
  return *this;
}

void traffic_counters::count_error(std::string_view reply) {
  if (reply.starts_with('-')) reply.remove_prefix(1);
  std::string_view code = reply.substr(0, reply.find_first_of(" \r"));

  // A code becomes a metric's label and a field of INFO, so there are few and they are plain.
  const bool plain = !code.empty() && code.size() <= 32 &&
                     std::ranges::all_of(code, [](char c) { return c >= 'A' && c <= 'Z'; });
  if (!plain || (errors.size() >= max_error_codes && !errors.contains(code))) code = "ERR";

  auto found = errors.find(code);
  if (found == errors.end()) found = errors.emplace(code, 0).first;
  ++found->second;
}

std::uint64_t traffic_counters::total_calls() const noexcept {
  std::uint64_t total = 0;
  for (const command_counters& command : commands) total += command.calls;
  return total;
}

std::uint64_t traffic_counters::total_errors() const noexcept {
  std::uint64_t total = 0;
  for (const auto& [code, count] : errors) total += count;
  return total;
}

traffic_counters& traffic_counters::operator+=(const traffic_counters& other) {
  commands.resize(std::max(commands.size(), other.commands.size()));
  for (std::size_t i = 0; i < other.commands.size(); ++i) commands[i] += other.commands[i];
  latency += other.latency;
  for (const auto& [code, count] : other.errors) errors[code] += count;
  accepted_connections += other.accepted_connections;
  rejected_connections += other.rejected_connections;
  evicted_connections += other.evicted_connections;
  auth_failures += other.auth_failures;
  network_reads += other.network_reads;
  network_in_bytes += other.network_in_bytes;
  network_out_bytes += other.network_out_bytes;
  return *this;
}

}  // namespace slotwise::server
