// Turns a node's counters into metric families. Others are listed in published_figures.cpp.
#include "server/node/metrics_page.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>
#include <vector>

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include "server/node/published_figures.hpp"

namespace slotwise::server {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricType;
using labels = std::vector<ClientMetric::Label>;

double in_seconds(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>(time).count();
}

/// A name that ends with `_total` is a counter's.
class exposition {
public:
  /// Starts a family, for the series that follow.
  void family(std::string_view name, std::string_view help) {
    families_.push_back({"slotwise_server_" + std::string(name), std::string(help),
                         name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge});
  }

  void series(labels tags, auto value) {
    ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(tags);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  void single(std::string_view name, std::string_view help, auto value) {
    family(name, help);
    series({}, value);
  }

  void histogram(std::string_view name, std::string_view help, const latency_histogram& times) {
    family(name, help);
    families_.back().type = MetricType::Histogram;
    ClientMetric::Histogram& out = families_.back().metric.emplace_back().histogram;
    out.sample_sum = in_seconds(times.sum());
    for (std::size_t i = 0; i < times.counts().size(); ++i) {
      out.sample_count += times.counts()[i];
      const double bound = i < latency_histogram::bounds_us.size()
                               ? static_cast<double>(latency_histogram::bounds_us[i]) / 1e6
                               : std::numeric_limits<double>::infinity();
      out.bucket.push_back({out.sample_count, bound});
    }
  }

  std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

private:
  std::vector<prometheus::MetricFamily> families_;
};

void add_commands(exposition& page, const traffic_counters& traffic,
                  std::span<const std::string> names) {
  // Only those that were used: most of the names never are.
  const auto for_each_command = [&](const auto& add) {
    for (std::size_t i = 0; i < traffic.commands.size(); ++i) {
      const command_counters& counted = traffic.commands[i];
      if (counted.calls + counted.rejected > 0) {
        add(ClientMetric::Label{"command", names[i]}, counted);
      }
    }
  };
  page.family("commands_total", "Commands, by how they ended.");
  for_each_command([&](const ClientMetric::Label& name, const command_counters& counted) {
    page.series({name, {"outcome", "ok"}}, counted.calls - counted.failed);
    page.series({name, {"outcome", "error"}}, counted.failed);
    page.series({name, {"outcome", "rejected"}}, counted.rejected);
  });
  page.family("command_seconds_total", "Time spent on commands.");
  for_each_command([&](const ClientMetric::Label& name, const command_counters& counted) {
    page.series({name}, in_seconds(counted.time));
  });
  page.histogram("command_duration_seconds", "Time until a command's reply was ready.",
                 traffic.latency);
  page.family("errors_total", "Error replies, by their first word.");
  for (const auto& [code, count] : traffic.errors) page.series({{"code", code}}, count);
}

void add_clients(exposition& page, const node_state& node, const traffic_counters& traffic) {
  page.single("clients", "Open connections.", node.clients.load());
  page.single("blocked_clients", "Clients that wait for a key to be written, or in WAIT.",
              node.blocked_clients.load());
  page.single("max_clients", "The most connections allowed.", node.live.max_clients.load());
  page.single("client_memory_bytes", "Memory that clients' buffers take.",
              node.client_memory_bytes.load());
  page.single("connections_total", "Connections accepted.", traffic.accepted_connections);
  page.single("rejected_connections_total", "Connections refused, as there were too many.",
              traffic.rejected_connections);
  page.single("evicted_connections_total", "Connections closed for the memory that they held.",
              traffic.evicted_connections);
  page.single("auth_failures_total", "Wrong passwords.", traffic.auth_failures);
  page.single("network_received_bytes_total", "Bytes from clients.", traffic.network_in_bytes);
  page.single("network_sent_bytes_total", "Bytes to clients.", traffic.network_out_bytes);
}

void add_messages(exposition& page, const messages::hub& hub, const node_report& report) {
  using messages::topic_kind;
  const messages::counters& counted = hub.counted;
  page.single("pubsub_subscribers", "Clients with a subscription.", counted.subscribers.load());
  page.family("pubsub_topics", "Channels and patterns that have subscribers here.");
  page.series({{"kind", "channel"}}, hub.channels.size(topic_kind::channel));
  page.series({{"kind", "pattern"}}, hub.channels.size(topic_kind::pattern));
  page.series({{"kind", "sharded"}}, hub.channels.size(topic_kind::sharded));
  page.single("pubsub_delivered_messages_total", "Messages queued for subscribers.",
              counted.deliveries.load());
  page.single("pubsub_slow_subscribers_total", "Clients closed for their unread pushes.",
              counted.slow_recipients.load());
  page.family("pubsub_links", "Open links for published messages.");
  page.series({{"direction", "out"}}, counted.outbound_links.load());
  page.series({{"direction", "in"}}, counted.inbound_links.load());
  page.single("pubsub_link_sent_bytes_total", "Published messages to other nodes.",
              counted.sent_bytes.load());
  page.single("pubsub_link_received_bytes_total", "Published messages from other nodes.",
              counted.received_bytes.load());
  page.single("pubsub_link_dropped_bytes_total",
              "Published messages dropped for a dead or slow node.", counted.dropped_bytes.load());
  page.single("tracking_clients", "Clients with CLIENT TRACKING on.", hub.trackers.trackers());
  page.single("tracked_keys", "Keys that clients may have cached.", report.tracked.keys);
  page.single("tracked_bytes", "Memory that those take.", report.tracked.bytes);
  page.single("invalidations_total", "Invalidations queued for clients.",
              counted.invalidations.load());
}

template <class Stats>
void add_figures(exposition& page, std::span<const published_figure<Stats>> figures,
                 const Stats& stats) {
  for (const auto& figure : figures) page.single(figure.metric, figure.help, stats.*figure.value);
}

void add_storage(exposition& page, const node_state& node, const node_report& report) {
  add_figures(page, partition_figures(), report.data);
  add_figures(page, space_figures(), space_of(node));
  page.single("cache_limit_bytes", "Memory that the cache may take.", node.live.cache_bytes.load());
  page.single("loading_progress_ratio", "The share of the index that is loaded.",
              loaded_share(node));
}

void add_topology(exposition& page, const node_state& node, const node_report& report) {
  const auto view = node.cluster.view();
  const reload_history reloads = node.cluster.reloads();
  page.single("topology_epoch", "The epoch in use.", to_number(view->description().epoch));
  page.single("owned_slots", "Slots of this node's shard.", view->my_shard().slot_total());
  page.single("unowned_keys", "Keys kept in other slots.", report.unowned_keys);
  page.family("topology_reloads_total", "Reloads of the topology file.");
  page.series({{"outcome", "accepted"}}, reloads.accepted);
  page.series({{"outcome", "refused"}}, reloads.refused);
  page.single("topology_file_refused", "1 if the last reload was refused.", reloads.last_refused);
}

void add_replication(exposition& page, const node_state& node, const replication::details& now) {
  const auto view = node.cluster.view();
  page.family("role", "1 for the part that the node has in its cluster.");
  for (std::size_t i = 0; i < place_names.size(); ++i) {
    page.series({{"role", std::string(place_names[i])}},
                i == static_cast<std::size_t>(view->place()));
  }
  page.single("takes_writes", "1 on a primary that leads and is not fenced.",
              takes_writes(node, std::chrono::steady_clock::now()));
  page.single("replication_term", "The term of its copy.", now.at.in_term);
  page.single("replication_offset_bytes", "How far its copy has got.", now.at.offset);
  page.single("replication_backlog_bytes", "Recent writes kept for replicas.", now.backlog_bytes);
  page.single("replication_backed_up", "1 while writes wait for a link.", now.backed_up);
  page.single("replication_sent_bytes_total", "Bytes to other nodes.", now.counts.sent_bytes);
  page.single("replication_received_bytes_total", "Bytes from other nodes.",
              now.counts.received_bytes);
  page.family("replication_syncs_total", "Syncs that began.");
  page.series({{"kind", "full"}, {"side", "served"}}, now.counts.full_served);
  page.series({{"kind", "partial"}, {"side", "served"}}, now.counts.partial_served);
  page.series({{"kind", "full"}, {"side", "taken"}}, now.counts.full_taken);
  page.series({{"kind", "partial"}, {"side", "taken"}}, now.counts.partial_taken);
}

/// A primary's to each of its replicas, or a replica's to its primary.
void add_links(exposition& page, const cluster_view& view, const replication::details& now) {
  using link = replication::follower_details;
  using replication::link_state;
  const bool replica = view.place() == node_place::replica;
  std::vector<link> links = now.followers;
  if (replica) {
    links = {{{.id = view.my_shard().primary().id, .in_sync = now.in_sync}, {}, now.link}};
  }
  const auto add = [&](std::string_view name, std::string_view help, const auto& value_of) {
    page.family(name, help);
    for (const link& each : links) {
      const auto& members = view.my_shard().nodes;
      const auto peer = std::ranges::find(members, each.id, &node_info::id);
      if (peer != members.end()) {
        page.series({{"peer", peer->endpoint.to_string()}}, value_of(each));
      }
    }
  };
  add("replication_link_up", "1 while the link is connected.",
      [](const link& each) { return each.link.state >= link_state::full_sync; });
  add("replication_in_sync", "1 while the replica may serve reads.",
      [](const link& each) { return each.in_sync; });
  add("replication_lag_bytes", "What the replica lacks.",
      [](const link& each) { return each.link.lag_bytes; });
  add("replication_lag_seconds", "For how long it may have lacked something.",
      [](const link& each) { return in_seconds(each.link.lag); });
  add("replication_full_sync_left_bytes", "An estimate; 0 without a full sync.",
      [](const link& each) {
        if (each.link.state != link_state::full_sync) return std::uint64_t{0};
        return std::max(each.link.total_bytes, each.link.copied_bytes + 1) - each.link.copied_bytes;
      });
}

void add_moves(exposition& page, const replication::details& now) {
  using replication::move_status;
  const std::array directions = {std::pair("export", &now.exports),
                                 std::pair("import", &now.imports)};
  page.family("slot_moves", "Moves of slots that the node has a part in.");
  for (const auto& [direction, moves] : directions) {
    for (const std::string_view state : move_state_names) {
      const auto state_of = [](const move_status& each) { return name_of(each.state); };
      page.series({{"direction", direction}, {"state", std::string(state)}},
                  std::ranges::count(*moves, state, state_of));
    }
  }
  const auto add_sum = [&](std::string_view name, std::string_view help, auto field) {
    page.family(name, help);
    for (const auto& [direction, moves] : directions) {
      std::uint64_t sum = 0;
      for (const move_status& each : *moves) sum += each.*field;
      page.series({{"direction", direction}}, sum);
    }
  };
  add_sum("slot_move_copied_bytes", "What those moves have copied.", &move_status::copied_bytes);
  add_sum("slot_move_expected_bytes", "What they will have, about.", &move_status::total_bytes);
}

void add_process(exposition& page, node_state& node) {
  const auto now = std::chrono::steady_clock::now();
  const auto view = node.cluster.view();
  page.family("info", "Always 1. Its labels describe the node.");
  page.series({{"version", std::string(server_version())},
               {"node_id", view->myself().id.text},
               {"node", view->myself().endpoint.to_string()},
               {"shard_id", view->my_shard().id},
               {"zone", view->myself().zone},
               {"io", node.store() != nullptr ? node.io().back_end : ""}},
              1);

  page.family("state", "1 for the state that the node is in.");
  const auto phase = static_cast<std::size_t>(node.phase());
  for (std::size_t i = 0; i < phase_names.size(); ++i) {
    page.series({{"state", std::string(phase_names[i])}}, i == phase);
  }
  page.family("fault_active", "1 while an injected fault is in force.");
  const active_faults faults = node.faults.active(now);
  for (std::size_t i = 0; i < fault_names.size(); ++i) {
    page.series({{"fault", std::string(fault_names[i])}}, faults.by_kind[i].amount != 0);
  }

  const process_usage used = process_usage::now();
  page.single("uptime_seconds", "Time since the start.", in_seconds(now - node.started));
  page.single("resident_memory_bytes", "The process's resident memory.", used.resident_bytes);
  page.single("cpu_seconds_total", "User and system time.",
              used.user_seconds + used.system_seconds);
}

}  // namespace

std::string metrics_page(node_state& node, const node_report& report,
                         std::span<const std::string> command_names) {
  exposition page;
  add_process(page, node);
  add_commands(page, report.traffic, command_names);
  add_clients(page, node, report.traffic);
  add_messages(page, node.messages, report);
  add_storage(page, node, report);
  add_topology(page, node, report);
  const replication::details copying = node.replication.details();
  add_replication(page, node, copying);
  add_links(page, *node.cluster.view(), copying);
  add_moves(page, copying);
  if (node.config.uses_etcd()) add_figures(page, meta_figures(), node.meta.get());
  return page.text();
}

}  // namespace slotwise::server
