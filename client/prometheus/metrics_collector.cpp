// Turns the clients' counters into metric families. Every metric is defined here.
#include <algorithm>
#include <array>
#include <limits>

#include <prometheus/check_names.h>

#include <slotwise/prometheus.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using prometheus::MetricType;
using label_list = std::vector<ClientMetric::Label>;

constexpr std::array<std::string_view, 9> own_labels = {
    "kind", "le", "locality", "node", "outcome", "role", "shard", "state", "zone"};

/// One byte that is not UTF-8, in a zone's name, would make Prometheus refuse the whole page.
label_list with(label_list labels, std::string_view name, std::string_view value) {
  labels.push_back({std::string(name), proto::readable(value)});
  return labels;
}

/// Groups series into families, in the order in which their names first appear.
class page {
public:
  void counter(std::string_view name, std::string_view help, const label_list& labels,
               std::uint64_t value) {
    add(name, help, MetricType::Counter, labels).counter.value = static_cast<double>(value);
  }

  void gauge(std::string_view name, std::string_view help, const label_list& labels,
             std::uint64_t value) {
    add(name, help, MetricType::Gauge, labels).gauge.value = static_cast<double>(value);
  }

  void histogram(std::string_view name, std::string_view help, const label_list& labels,
                 const latency_histogram& latency) {
    const auto bounds = latency_histogram::bounds();
    auto& out = add(name, help, MetricType::Histogram, labels).histogram;
    out.sample_sum = std::chrono::duration<double>(latency.sum).count();
    for (std::size_t i = 0; i < latency.counts.size(); ++i) {
      out.sample_count += latency.counts[i];
      out.bucket.push_back({out.sample_count, i < bounds.size()
                                                  ? std::chrono::duration<double>(bounds[i]).count()
                                                  : std::numeric_limits<double>::infinity()});
    }
  }

  std::vector<MetricFamily> finish() && { return std::move(families_); }

private:
  ClientMetric& add(std::string_view name, std::string_view help, MetricType type,
                    const label_list& labels) {
    const auto [place, is_new] = places_.try_emplace(name, families_.size());
    if (is_new) {
      families_.push_back({"slotwise_client_" + std::string(name), std::string(help), type, {}});
    }
    ClientMetric& series = families_[place->second].metric.emplace_back();
    series.label = labels;
    return series;
  }

  std::vector<MetricFamily> families_;
  std::map<std::string_view, std::size_t> places_;
};

void write_node(page& out, const label_list& client, const node_stats& node) {
  // Shard, zone and role have a series to themselves, so that a failover breaks none of the others.
  const label_list labels = with(client, "node", node.node.to_string());
  out.gauge("node_info", "Always 1, for each node of the topology.",
            with(with(with(labels, "shard", std::to_string(node.shard)), "zone", node.zone), "role",
                 to_string(node.role)),
            1);
  for (const auto state : {node_state::healthy, node_state::suspect, node_state::open}) {
    out.gauge("breaker_state", "1 for the state that the node's breaker is in, 0 for the others.",
              with(labels, "state", to_string(state)), node.state == state ? 1 : 0);
  }
  for (std::size_t i = 0; i < outcome_count; ++i) {
    out.counter("requests_total", "Commands that ended at the node, by outcome.",
                with(labels, "outcome", to_string(static_cast<outcome>(i))), node.requests[i]);
  }
  out.histogram("request_duration_seconds",
                "Time from start to end of the commands that were answered or timed out.", labels,
                node.latency);
  out.gauge("in_flight_requests", "Commands sent and not yet answered, timed out or not.", labels,
            node.in_flight);
  out.gauge("queued_requests", "Commands waiting to be sent.", labels, node.queued);
  out.gauge("queued_bytes", "Size of the commands waiting to be sent.", labels, node.queued_bytes);
  out.gauge("connections", "Open connections.", labels, node.connections);
  out.counter("dials_total", "Attempts to connect.", labels, node.dials);
}

void write_totals(page& out, const label_list& labels, const stats& all) {
  out.counter("unrouted_requests_total", "Commands that failed before a node was chosen.", labels,
              all.unrouted);
  constexpr std::string_view redirects = "Redirects received, by kind.";
  out.counter("redirects_total", redirects, with(labels, "kind", "moved"), all.moved);
  out.counter("redirects_total", redirects, with(labels, "kind", "ask"), all.asked);
  out.counter("retries_total", "Commands sent again after a failure.", labels, all.retries);
  out.counter("retries_denied_total", "Retries not made for lack of budget.", labels,
              all.retries_denied);
  out.counter("rerouted_reads_total", "Reads taken from a suspect node to another copy.", labels,
              all.rerouted_reads);
  out.counter("hedges_total", "Late reads also sent to a second copy.", labels, all.hedges);
  out.counter("hedges_won_total", "Hedges that were answered first.", labels, all.hedges_won);
  out.counter("refreshes_requested_total", "Reasons that arose to refresh the topology.", labels,
              all.refreshes_requested);
  out.counter("refreshes_total", "Topology refreshes made.", labels, all.refreshes);
  out.counter("topology_queries_total", "Topology queries sent, one or more for each refresh.",
              labels, all.topology_queries);
}

void write_traffic(page& out, const label_list& client, const stats& all) {
  for (const auto place : {locality::local, locality::cross_zone, locality::unknown}) {
    const label_list labels = with(client, "locality", to_string(place));
    const traffic_stats& traffic = all.traffic_to(place);
    out.counter("reads_total", "Read commands sent, hedges and retries included.", labels,
                traffic.reads);
    out.counter("sent_bytes_total", "Bytes written to nodes.", labels, traffic.sent_bytes);
    out.counter("received_bytes_total", "Bytes read from nodes.", labels, traffic.received_bytes);
  }
}

void write_cache(page& out, const label_list& labels, const cache_stats& cache) {
  constexpr std::string_view reads = "Reads that asked the near cache, by outcome.";
  out.counter("cache_reads_total", reads, with(labels, "outcome", "hit"), cache.hits);
  out.counter("cache_reads_total", reads, with(labels, "outcome", "miss"), cache.misses);
  out.counter("cache_joined_reads_total", "Misses that shared another's request.", labels,
              cache.joined);
  out.counter("cache_invalidations_total", "Entries removed because their key changed.", labels,
              cache.invalidations);
  out.counter("cache_evictions_total", "Entries removed for lack of room.", labels,
              cache.evictions);
  out.counter("cache_discarded_fills_total", "Replies too large to keep, or overtaken by a change.",
              labels, cache.discarded_fills);
  out.gauge("cache_entries", "Entries in the near cache.", labels, cache.entries);
  out.gauge("cache_bytes", "Size of the near cache.", labels, cache.bytes);
}

void write_pubsub(page& out, const label_list& labels, const pubsub_stats& pubsub) {
  out.counter("pubsub_messages_total", "Messages heard from servers.", labels, pubsub.messages);
  out.counter("pubsub_dropped_messages_total", "Messages dropped by subscribers' full queues.",
              labels, pubsub.dropped);
  out.counter("pubsub_interruptions_total", "Notices that a topic went unheard for a while.",
              labels, pubsub.interruptions);
  out.gauge("pubsub_topics", "Topics that subscribers want.", labels, pubsub.topics);
  out.gauge("pubsub_interrupted_topics", "Topics that are lost, and not yet subscribed again.",
            labels, pubsub.interrupted_topics);
}

/// `labels` as Prometheus will see them: to it, a label with an empty value is no label.
prometheus::Labels as_published(const prometheus::Labels& labels) {
  prometheus::Labels published;
  for (const auto& [name, value] : labels) {
    if (!value.empty()) published.emplace(name, proto::readable(value));
  }
  return published;
}

result<void> check_label_name(const std::string& name) {
  const std::string label = "the label '" + proto::printable(name) + "' ";
  if (std::ranges::find(own_labels, name) != own_labels.end()) {
    return error(errc::invalid_options, label + "is used by the metrics: try client_" + name);
  }
  // A label is named as a metric is, but without colons. CheckLabelName differs between releases.
  const bool well_formed = name.find(':') == std::string::npos && prometheus::CheckMetricName(name);
  if (well_formed) return {};
  return error(errc::invalid_options,
               label + "is malformed: use letters, digits and '_', and start with a letter");
}

}  // namespace

result<std::shared_ptr<metrics_collector>> metrics_collector::create(
    const stats_source& source, const prometheus::Labels& labels) {
  auto collector = std::make_shared<metrics_collector>();
  if (const auto added = collector->add(source, labels); !added) return added.error();
  return collector;
}

result<void> metrics_collector::add(const stats_source& source, const prometheus::Labels& labels) {
  for (const auto& label : labels) {
    if (auto checked = check_label_name(label.first); !checked) return checked;
  }
  const std::scoped_lock lock(mutex_);
  if (clients_.try_emplace(as_published(labels), source).second) return {};
  return error(errc::invalid_options,
               "another client has these labels: tell them apart, as with cluster=\"sessions\"");
}

bool metrics_collector::remove(const prometheus::Labels& labels) {
  const std::scoped_lock lock(mutex_);
  return clients_.erase(as_published(labels)) > 0;
}

std::vector<MetricFamily> metrics_collector::Collect() const {
  page out;
  const std::scoped_lock lock(mutex_);
  for (const auto& [constant, source] : clients_) {
    label_list labels;
    for (const auto& [name, value] : constant) labels.push_back({name, value});
    const stats all = source.read();
    for (const node_stats& node : all.nodes) write_node(out, labels, node);
    write_totals(out, labels, all);
    write_traffic(out, labels, all);
    write_cache(out, labels, all.cache);
    write_pubsub(out, labels, all.pubsub);
  }
  return std::move(out).finish();
}

}  // namespace slotwise
