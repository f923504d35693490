// Connecting for a transfer, and finding out what the servers can do by asking them to do it.
#include "transfer/database.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include <fmt/core.h>

#include <slotwise/each_node.hpp>

#include "usage/url.hpp"

namespace slotwise::program::transfer {
namespace {

std::string_view name_of(side which) { return which == side::source ? "source" : "target"; }

options settings_for(side which, std::string_view url, const job_settings& job) {
  if (url == "-") {
    const char* const own =
        std::getenv(which == side::source ? "SLOTWISE_FROM_URL" : "SLOTWISE_TO_URL");
    if (own != nullptr) url = own;
  }
  options settings = read_url(url);
  // A service's URL is tuned to fail fast. Here a node that is long busy with one key is normal.
  settings.timeout = settings.dead_after = job.timeout;
  settings.stall_after = job.timeout / 2;
  settings.slow_factor = 0;
  settings.thread_share = 1;
  settings.max_queue_bytes = settings.max_reply_bytes = std::size_t{64} << 30U;
  settings.read = read_policy::primary;
  settings.hedge = false;
  settings.cache_bytes = 0;
  settings.io_threads = static_cast<std::uint32_t>(std::min<std::size_t>(job.jobs, 4));
  if (settings.name.empty()) settings.name = "slotwise-transfer";
  return settings;
}

client connect_to(side which, std::string_view url, const job_settings& job,
                  std::uint32_t& number) {
  try {
    const options settings = settings_for(which, url, job);
    number = settings.database;
    return client::connect(settings).value();
  } catch (const bad_result_access& failed) {
    throw bad_result_access(
        {failed.error().kind(), fmt::format("the {}: {}", name_of(which), failed.what())});
  }
}

std::vector<info_report> ask_primaries(client& db) {
  std::vector<info_report> reports;
  for (auto& primary : db.exec(cmd::on_primaries(cmd::call<info_report>("INFO"))).value()) {
    if (primary.outcome) reports.push_back(std::move(*primary.outcome));
  }
  return reports;
}

word_vector runs_in(const std::vector<info_report>& reports) {
  word_vector runs;
  for (const info_report& node : reports) {
    // The client's map may be older than a failover.
    if (node.field("role") != "slave") runs.emplace_back(node.field("run_id"));
  }
  std::ranges::sort(runs);
  return runs;
}

}  // namespace

database::database(side which, std::string_view url, const job_settings& job)
    : side_(which),
      timeout_(job.timeout),
      db_(connect_to(which, url, job, number_)),
      reports_(ask_primaries(db_)) {
  using std::chrono::steady_clock, std::chrono::system_clock;
  if (!reports_.empty()) {
    const info_report& first = reports_.front();
    clock_lead_ = std::chrono::round<std::chrono::milliseconds>(
        first.time() + (steady_clock::now() - first.arrived) - system_clock::now());
  }
  probe();
}

// Reads of a key that need not exist tell what COMMAND would, and no ACL that allows the transfer
// forbids them.
void database::probe() {
  const std::string key = "slotwise-probe";
  await_shard_of(key);
  const auto knows = [&](const request& question) {
    const answer given = db_.exec(question);
    if (given) return true;
    if (given.error().kind() != errc::server_error) throw bad_result_access(given.error());
    return !says(given.error(), "ERR unknown");
  };
  for (const known_type& type : known_types()) {
    if (!knows(ask(type.length_command, key))) missing_types_.push_back(type.name);
  }
  field_expiry_ = knows(ask("HPEXPIRETIME", key, "FIELDS", 1, "field"));
  expire_time_ = knows(ask("PEXPIRETIME", key));
  memory_usage_ = db_.exec(ask("MEMORY", "USAGE", key)).has_value();
}

std::vector<answer> database::run_for_each(std::string_view command, const word_vector& keys) {
  batch<flat_reply> requests;
  for (const std::string& key : keys) requests.add(ask(command, key));
  return run(requests);
}

void database::await_shard_of(const std::string& key) {
  const auto deadline = std::chrono::steady_clock::now() + timeout_;
  while (true) {
    const answer given = db_.exec(ask("EXISTS", key));
    if (given || given.error().kind() == errc::server_error) return;
    if (std::chrono::steady_clock::now() >= deadline) {
      throw bad_result_access(
          {given.error().kind(),
           fmt::format("the {} does not answer: {}", name_of(side_), given.error().message())});
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

std::uint64_t database::key_count() {
  return static_cast<std::uint64_t>(db_.exec(cmd::db_size()).value_or(0));
}

std::vector<address> database::nodes() const {
  const auto map = db_.topology();
  std::vector<address> all;
  for (const shard& each : map->shards()) all.push_back(each.primary.endpoint);
  for (const shard& each : map->shards()) {
    for (const node_info& replica : each.replicas) all.push_back(replica.endpoint);
  }
  return all;
}

word_vector database::primary_runs() const { return runs_in(reports_); }

void database::require_same_primaries() {
  if (runs_in(ask_primaries(db_)) == primary_runs()) return;
  throw std::runtime_error(
      fmt::format("a primary of the {} restarted or changed meanwhile, and may have lost keys: "
                  "run the same command again",
                  name_of(side_)));
}

std::string database::engine() const {
  return reports_.empty() ? "a server that does not answer INFO" : reports_.front().engine();
}

std::int64_t database::now_ms() const noexcept {
  const auto now = std::chrono::system_clock::now().time_since_epoch() + clock_lead_;
  return std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
}

bool database::is_past(std::int64_t expires_at_ms) const noexcept {
  return expires_at_ms != 0 && expires_at_ms <= now_ms();
}

bool database::has_type(std::string_view type) const {
  return std::ranges::find(missing_types_, type) == missing_types_.end();
}

request database::ask_expiry(std::string_view key) const {
  return ask(expire_time_ ? "PEXPIRETIME" : "PTTL", key);
}

void database::take_expiry(record& value, std::int64_t answered) const {
  if (answered == -2) value.type.clear();
  value.expires_at_ms = answered < 0 ? 0 : answered + (expire_time_ ? 0 : now_ms());
}

bool says(const error& failure, std::string_view text) noexcept {
  return failure.kind() == errc::server_error && failure.cause().starts_with(text);
}

}  // namespace slotwise::program::transfer

bool slotwise::decoder<slotwise::program::transfer::flat_reply>::decode(
    resp::view from, program::transfer::flat_reply& to) {
  if (from.is_aggregate()) {
    bool fits = true;
    for (const resp::view element : from) fits = fits && decode(element, to);
    return fits;
  }
  if (from.kind() == resp::type::integer) {
    to.words.push_back(std::to_string(from.integer()));
  } else if (!from.is_null()) {
    to.words.emplace_back(from.text());
  }
  return !from.is_error();
}
