// INFO. It has Valkey's fields where they mean something here, and a section on the store.
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "server/commands/arguments.hpp"
#include "server/commands/info_page.hpp"
#include "server/commands/registry.hpp"
#include "server/node/published_figures.hpp"

namespace slotwise::commands {
namespace {
namespace info {

using namespace std::chrono_literals;

using page = info_page;

void server_section(page& out) {
  const server::settings& config = out.node.config;
  utsname system{};
  ::uname(&system);
  // Valkey reports the last Redis that it matches, and clients choose features by it.
  out.field("redis_version", "7.2.4");
  out.field("server_name", "valkey");
  out.field("valkey_version", server::valkey_version);
  out.field("slotwise_version", server::server_version());
  out.field("server_mode", "cluster");
  out.field("redis_mode", "cluster");
  out.field("os", fmt::format("{} {} {}", +system.sysname, +system.release, +system.machine));
  out.field("arch_bits", sizeof(void*) * 8);
  out.field("process_id", ::getpid());
  out.field("run_id", out.node.run_id);
  out.field("tcp_port", config.port);
  out.field("server_time_usec", std::chrono::system_clock::now().time_since_epoch() / 1us);
  out.field("uptime_in_seconds", (out.now - out.node.started) / 1s);
  out.field("uptime_in_days", (out.now - out.node.started) / 24h);
  out.field("config_file", proto::readable(config.config_file));
  out.field("availability_zone", out.node.cluster.view()->myself().zone);
}

void clients_section(page& out) {
  constexpr std::array<std::string_view, 3> paused_actions = {"none", "write", "all"};
  const server::active_pause pause = out.node.pause.active(out.now);
  const bool paused = pause.mode != server::pause_mode::none;
  out.field("connected_clients", out.node.clients.load());
  out.field("maxclients", out.node.live.max_clients.load());
  out.field("blocked_clients", out.node.blocked_clients.load());
  out.field("total_blocking_keys", out.node.blocking_keys.load());
  out.field("total_blocking_keys_on_nokey", out.node.keys_blocking_groups.load());
  out.field("tracking_clients", out.node.messages.trackers.trackers());
  out.field("pubsub_clients", out.node.messages.counted.subscribers.load());
  out.field("paused_reason", paused ? "client_pause" : "none");
  out.field("paused_actions", paused_actions.at(static_cast<std::size_t>(pause.mode)));
  out.field("paused_timeout_milliseconds", paused ? (pause.until - out.now) / 1ms : 0);
}

void memory_section(page& out) {
  const auto used = server::process_usage::now();
  const bool evicts = out.node.live.when_full == storage::when_full::evict;
  out.bytes("used_memory", used.resident_bytes);
  out.bytes("used_memory_rss", used.resident_bytes);
  out.bytes("used_memory_peak", used.peak_resident_bytes);
  out.field("used_memory_dataset", out.report.data.index_bytes + out.report.data.cache_bytes);
  const server::script_cache::usage scripts = out.node.scripts.cache.used();
  out.field("number_of_cached_scripts", scripts.scripts);
  out.bytes("used_memory_scripts", scripts.bytes);
  out.bytes("maxmemory", 0);
  out.field("maxmemory_policy", evicts ? "allkeys-lru" : "noeviction");
  out.field("mem_clients_normal", out.node.client_memory_bytes.load());
}

void persistence_section(page& out) {
  const server::node_phase phase = out.node.phase();
  out.flag("loading", phase == server::node_phase::loading);
  out.flag("async_loading", false);
  out.flag("rdb_bgsave_in_progress", false);
  out.flag("aof_enabled", true);
  out.flag("aof_rewrite_in_progress", false);
  out.field("aof_last_write_status", phase == server::node_phase::failed ? "err" : "ok");
  if (phase != server::node_phase::loading) return;

  const double share = server::loaded_share(out.node);
  const double spent = std::chrono::duration<double>(out.now - out.node.started).count();
  out.decimal("loading_loaded_perc", share * 100);
  out.decimal("loading_eta_seconds", share > 0 ? spent / share - spent : 1, 0);
}

void write_messages(page& out) {
  const messages::hub& hub = out.node.messages;
  out.field("pubsub_channels", hub.channels.size(messages::topic_kind::channel));
  out.field("pubsub_patterns", hub.channels.size(messages::topic_kind::pattern));
  out.field("pubsubshard_channels", hub.channels.size(messages::topic_kind::sharded));
  out.field("pubsub_links_out", hub.counted.outbound_links.load());
  out.field("pubsub_links_in", hub.counted.inbound_links.load());
  out.field("pubsub_link_bytes_sent", hub.counted.sent_bytes.load());
  out.field("pubsub_link_bytes_received", hub.counted.received_bytes.load());
  out.field("pubsub_link_bytes_dropped", hub.counted.dropped_bytes.load());
  out.field("tracking_total_keys", out.report.tracked.keys);
  out.field("tracking_total_items", out.report.tracked.readers);
  out.field("tracking_total_prefixes", hub.trackers.prefixes());
  out.field("client_output_buffer_limit_disconnections", hub.counted.slow_recipients.load());
}

void stats_section(page& out) {
  const server::traffic_counters& traffic = out.report.traffic;
  out.field("total_connections_received", traffic.accepted_connections);
  out.field("total_commands_processed", traffic.total_calls());
  out.field("total_reads_processed", traffic.network_reads);
  out.field("total_net_input_bytes", traffic.network_in_bytes);
  out.field("total_net_output_bytes", traffic.network_out_bytes);
  out.field("rejected_connections", traffic.rejected_connections);
  write_sync_counts(out);
  out.field("expired_keys", out.report.data.expired_keys);
  out.field("evicted_keys", out.report.data.evicted_keys);
  out.field("evicted_clients", traffic.evicted_connections);
  write_messages(out);
  out.field("evicted_scripts", out.node.scripts.cache.used().evictions);
  out.field("total_error_replies", traffic.total_errors());
  out.field("acl_access_denied_auth", traffic.auth_failures);
}

void cpu_section(page& out) {
  const auto used = server::process_usage::now();
  out.decimal("used_cpu_sys", used.system_seconds, 6);
  out.decimal("used_cpu_user", used.user_seconds, 6);
}

void storage_section(page& out) {
  const storage::store* store = out.node.store();
  out.field("state", server::phase_names.at(static_cast<std::size_t>(out.node.phase())));
  if (store == nullptr) return;
  out.field("failure", proto::readable(store->failure().value_or("")));
  out.field("store_id", store->id());
  out.field("workers", store->workers());
  out.field("io_backend", out.node.io().back_end);
  out.flag("direct_io", out.node.io().direct);
  const storage::space_stats space = store->space();
  for (const auto& figure : server::space_figures()) out.field(figure.field, space.*figure.value);
  for (const auto& figure : server::partition_figures()) {
    out.field(figure.field, out.report.data.*figure.value);
  }
  out.field("unowned_keys", out.report.unowned_keys);
  out.decimal("write_amplification", out.report.write_amplification());
}

void commands_section(page& out) {
  for (const command& row : all_commands()) {
    const server::command_counters& counted = out.report.traffic.commands.at(row.index);
    if (counted.calls + counted.rejected == 0) continue;
    const double each = std::chrono::duration<double, std::micro>(counted.time).count() /
                        static_cast<double>(std::max<std::uint64_t>(counted.calls, 1));
    out.field(
        fmt::format("cmdstat_{}", row.info.name),
        fmt::format("calls={},usec={},usec_per_call={:.2f},rejected_calls={},failed_calls={}",
                    counted.calls, counted.time / 1us, each, counted.rejected, counted.failed));
  }
}

void errors_section(page& out) {
  for (const auto& [code, count] : out.report.traffic.errors) {
    out.field("errorstat_" + code, fmt::format("count={}", count));
  }
}

void cluster_section(page& out) {
  out.flag("cluster_enabled", true);
  if (!out.node.config.uses_etcd()) return;
  const server::meta_stats stats = out.node.meta.get();
  out.field("meta_endpoint", stats.endpoint);
  out.field("meta_problem", stats.problem);
  for (const auto& figure : server::meta_figures()) out.field(figure.field, stats.*figure.value);
}

void keyspace_section(page& out) {
  const storage::partition_stats& data = out.report.data;
  if (data.keys == 0) return;
  out.field("db0", fmt::format("keys={},expires={},avg_ttl=0", data.keys, data.expiring_keys));
}

struct section {
  std::string_view title;
  void (*write)(page&);
  bool by_default = true;
};

constexpr auto sections = std::to_array<section>({
    {"Server", server_section},
    {"Clients", clients_section},
    {"Memory", memory_section},
    {"Persistence", persistence_section},
    {"Stats", stats_section},
    {"Replication", write_replication},
    {"CPU", cpu_section},
    {"Storage", storage_section},
    {"Commandstats", commands_section, false},
    {"Errorstats", errors_section},
    {"Cluster", cluster_section},
    {"Keyspace", keyspace_section},
});

bool is_wanted(const section& part, std::span<const std::string_view> names) {
  if (names.empty()) return part.by_default;
  return std::ranges::any_of(names, [&](std::string_view name) {
    return is_keyword(name, part.title) || is_keyword(name, "all") ||
           is_keyword(name, "everything") || (part.by_default && is_keyword(name, "default"));
  });
}

task report(node_call& call) {
  server::node_report gathered;
  co_await call.on_every_worker(
      [&](const server::worker_view& worker) { gathered.add(call.node, worker); });

  page out(call.node, gathered);
  for (const section& part : sections) {
    if (!is_wanted(part, call.words.subspan(1))) continue;
    out.text += fmt::format("{}# {}\r\n", out.text.empty() ? "" : "\r\n", part.title);
    part.write(out);
  }
  call.reply.verbatim(out.text);
}

constexpr auto table = std::to_array<node_command>({{"info", -1, report, runs::while_loading}});

}  // namespace info
}  // namespace

std::span<const node_command> info_commands() noexcept { return info::table; }

}  // namespace slotwise::commands
