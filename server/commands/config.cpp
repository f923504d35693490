// CONFIG: our settings under their own names, and under those that tools ask Valkey for.
#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include <fmt/format.h>

#include "server/commands/arguments.hpp"
#include "server/commands/glob.hpp"
#include "server/commands/inert_settings.hpp"
#include "server/commands/usage.hpp"
#include "server/node/node_state.hpp"
#include "server/node/setting_table.hpp"
#include "server/node/worker_counters.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::commands {
namespace {
namespace config {

using server::setting;
using server::setting_error;
using server::settings;
using std::string_view;

constexpr auto changeable = std::to_array<string_view>(
    {"busy-reply-threshold", "script-memory", "script-time-limit", "cache", "fsync", "log-level",
     "max-clients", "password", "slowlog-max-len", "when-full", "slowlog-log-slower-than",
     "tracking-table-max-keys"});

struct synonym {
  string_view theirs;
  string_view ours;
};

constexpr auto names_in_valkey = std::to_array<synonym>({
    {"appendfsync", "fsync"},
    {"availability-zone", "zone"},
    {"cluster-announce-hostname", "announce-hostname"},
    {"io-threads", "workers"},
    {"loglevel", "log-level"},
    {"lua-time-limit", "busy-reply-threshold"},
    {"maxclients", "max-clients"},
    {"maxmemory-clients", "client-memory"},
    {"maxmemory-policy", "when-full"},
    {"repl-backlog-size", "repl-backlog"},
    {"requirepass", "password"},
});

// For the values of the settings above that are `worded`.
constexpr auto words_in_valkey = std::to_array<synonym>({
    {"everysec", "interval"},
    {"noeviction", "reject"},
    {"allkeys-lru", "evict"},
    {"notice", "info"},
});

bool worded(const setting& each) {
  return each.name == "fsync" || each.name == "when-full" || each.name == "log-level";
}

// Valkey's settings that have one answer here, to which they may also be set.
constexpr auto fixed = std::to_array<std::pair<string_view, string_view>>({
    {"appendonly", "yes"},
    {"cluster-databases", "1"},
    {"cluster-enabled", "yes"},
    {"cluster-require-full-coverage", "no"},
    {"cluster-slot-stats-enabled", "yes"},
    {"databases", "1"},
    {"maxmemory", "0"},
    {"notify-keyspace-events", ""},
    {"proto-max-bulk-len", "536870912"},
    {"save", ""},
    {"timeout", "0"},
});

// Call it with `live.changing` held.
settings in_force(const node_call& call) {
  const server::node_state& node = call.node;
  const auto view = node.cluster.view();
  settings now = node.config;
  now.fsync = node.live.fsync;
  now.when_full = node.live.when_full;
  now.cache_bytes = node.live.cache_bytes;
  now.max_clients = node.live.max_clients;
  now.password = node.password.required() ? "(unknown)" : "";
  now.slowlog_threshold = node.slow_commands.threshold();
  now.slowlog_entries = node.slow_commands.capacity();
  now.max_tracked_keys = node.messages.trackers.max_keys;
  now.busy_threshold = node.scripts.busy_threshold;
  now.script_time_limit = node.scripts.time_limit;
  now.script_memory_bytes = node.scripts.memory_bytes;
  now.log_level = server::log::current_level();
  now.workers = call.workers;
  now.node_id = view->myself().id.text;
  now.zone = view->myself().zone;
  now.announce_hostname = view->myself().hostname;
  if (node.store() != nullptr) now.capacity_bytes = node.store()->space().capacity_bytes;
  return now;
}

std::vector<std::pair<string_view, std::string>> all_values(const node_call& call) {
  const std::scoped_lock lock(call.node.live.changing);
  const settings now = in_force(call);
  std::vector<std::pair<string_view, std::string>> values(fixed.begin(), fixed.end());
  for (const setting& each : server::setting_table()) {
    values.emplace_back(each.name, each.show(now));
  }
  for (const synonym& name : names_in_valkey) {
    const setting& each = *server::setting_named(name.ours);
    std::string value = each.show(now);
    const auto word = std::ranges::find(words_in_valkey, value, &synonym::ours);
    if (worded(each) && word != words_in_valkey.end()) value = word->theirs;
    values.emplace_back(name.theirs, value);
  }
  for (const inert_setting& each : inert_settings()) {
    const auto& given = call.node.live.inert;
    const string_view value = given.contains(each.name) ? given.at(each.name) : each.initial;
    values.emplace_back(each.name, value);
    if (!each.older_name.empty()) values.emplace_back(each.older_name, value);
  }
  return values;
}

void get(node_call& call) {
  // Every pattern is tried on every name, and other clients wait meanwhile.
  const auto patterns = call.words.subspan(2);
  if (patterns.size() > 1024) return call.reply.error("ERR give at most 1024 patterns at once");
  auto unmatched = all_values(call);
  decltype(unmatched) found;
  for (const string_view word : patterns) {
    glob pattern(word, letter_case::ignored);
    std::erase_if(unmatched, [&](const auto& named) {
      if (!pattern.matches(named.first)) return false;
      // A client looks its answer up by the name as it spelt it.
      found.emplace_back(is_keyword(word, named.first) ? word : named.first, named.second);
      return true;
    });
    if (pattern.gave_up()) return call.reply.error("ERR the pattern takes too long to match");
  }
  call.reply.map(found.size());
  for (const auto& [name, value] : found) call.reply.key(name).string(value);
}

// Null if `name` is no setting's, in either spelling.
const setting* setting_for(string_view name) {
  const auto renamed = std::ranges::find(names_in_valkey, name, &synonym::theirs);
  return server::setting_named(renamed != names_in_valkey.end() ? renamed->ours : name);
}

// Reads one pair into `next`. Throws `setting_error`.
void stage(settings& next, std::vector<const setting*>& staged, const setting* target,
           string_view value) {
  if (target == nullptr || std::ranges::count(changeable, target->name) == 0) {
    throw setting_error("can't set immutable config");
  }
  if (std::ranges::count(staged, target) > 0) throw setting_error("duplicate parameter");
  staged.push_back(target);

  for (const synonym& word : words_in_valkey) {
    if (worded(*target) && is_keyword(value, word.theirs)) value = word.ours;
  }
  try {
    target->read(next, value);
  } catch (const setting_error& failure) {
    throw setting_error(fmt::format("{} {}", target->name, failure.what()));
  }
}

void check_limits(const settings& next, const server::node_state& node) {
  if (const std::size_t most = node.live.client_ceiling; next.max_clients > most) {
    throw setting_error(fmt::format("the limit on open files leaves room for {} clients", most));
  }
  if (is_exposed(next) && !next.allow_no_password) {
    throw setting_error("this server listens beyond loopback, and has no --allow-no-password");
  }
}

void enact(server::node_state& node, const settings& next, std::span<const setting* const> staged) {
  node.live.fsync = next.fsync;
  node.live.when_full = next.when_full;
  node.store()->set_when_full(next.when_full);
  node.live.cache_bytes = next.cache_bytes;
  node.live.max_clients = next.max_clients;
  node.slow_commands.set_threshold(next.slowlog_threshold);
  node.slow_commands.set_capacity(next.slowlog_entries);
  node.messages.trackers.max_keys = next.max_tracked_keys;
  node.scripts.take_limits(next);
  server::log::set_level(next.log_level);
  for (const setting* each : staged) {
    if (each->name == "password") node.password.set(next.password);
    server::log::info(fmt::format("CONFIG SET: {} is now '{}'", each->name, each->show(next)));
  }
}

// Changes all or nothing. Gives the error, if any.
std::optional<std::string> change(const node_call& call) {
  const std::scoped_lock lock(call.node.live.changing);
  settings next = in_force(call);
  std::vector<const setting*> staged;
  std::map<string_view, std::string> inert_values;
  for (std::size_t i = 2; i < call.words.size(); i += 2) {
    const string_view given = quotable(call.words[i]);
    const std::string name = proto::to_lower(given);
    const setting* target = setting_for(name);
    const inert_setting* without_effect = inert_setting_named(name);
    const auto* constant = std::ranges::find(fixed, name, &decltype(fixed)::value_type::first);
    if (target == nullptr && without_effect == nullptr && constant == fixed.end()) {
      return fmt::format("ERR Unknown option or number of arguments for CONFIG SET - '{}'", given);
    }
    const string_view value = call.words[i + 1];
    if (constant != fixed.end() && is_keyword(value, constant->second)) continue;
    try {
      if (without_effect == nullptr) {
        stage(next, staged, target, value);
        check_limits(next, call.node);
      } else if (!inert_values.emplace(without_effect->name, without_effect->read(value)).second) {
        throw setting_error("duplicate parameter");
      }
    } catch (const setting_error& failure) {
      return fmt::format("ERR CONFIG SET failed (possibly related to argument '{}') - {}", given,
                         failure.what());
    }
  }
  enact(call.node, next, staged);
  for (const auto& [name, value] : inert_values) call.node.live.inert[name] = value;
  return std::nullopt;
}

task set(node_call& call) {
  if (call.words.size() % 2 != 0) co_return call.reply.error(errors::syntax);
  if (const auto failure = change(call)) co_return call.reply.error(*failure);
  // Each reads the size anew, so that two changes at once leave all workers with the later.
  co_await call.on_every_worker([&](server::worker_view& worker) {
    worker.data->set_cache_bytes(call.node.live.cache_bytes / call.workers);
  });
  call.reply.ok();
}

task reset_stats(node_call& call) {
  co_await call.on_every_worker([](server::worker_view& worker) { worker.counters.reset(); });
  call.reply.ok();
}

constexpr auto table = std::to_array<node_command>({
    {"config|get", -3, get, runs::while_loading},
    {"config|help", 2, reply_with_help, runs::while_loading},
    {"config|resetstat", 2, reset_stats, runs::while_loading},
    {"config|set", -4, set},
});

}  // namespace config
}  // namespace

std::span<const node_command> config_commands() noexcept { return config::table; }

}  // namespace slotwise::commands
