// Publishes a client's counters through prometheus-cpp. docs/metrics.md lists the metrics.
//
//   auto metrics = slotwise::metrics_server::start("127.0.0.1:9464", db->stats());
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include <prometheus/collectable.h>
#include <prometheus/labels.h>
#include <prometheus/metric_family.h>

#include <slotwise/option_duration.hpp>
#include <slotwise/result.hpp>
#include <slotwise/setting_text.hpp>
#include <slotwise/stats.hpp>

namespace prometheus {
// NOLINTBEGIN(readability-identifier-naming): prometheus-cpp's names
class Exposer;
class Registry;
// NOLINTEND(readability-identifier-naming)
}  // namespace prometheus

namespace slotwise {

/// Reads the counters of one or more clients at each scrape, without waiting for their loops. Give
/// it to `prometheus::Exposer::RegisterCollectable`, and keep it: the exposer holds it weakly.
/// Usable from any thread, and may outlive the clients.
///
/// Clients that share an endpoint must share a collector, since a page may name a metric only once.
class metrics_collector final : public prometheus::Collectable {
public:
  /// A collector with its first client. Fails as add() does.
  static result<std::shared_ptr<metrics_collector>> create(const stats_source& source,
                                                           const prometheus::Labels& labels = {});

  /// Adds a client, with `labels` on each of its series. Fails if another client has the same
  /// labels, or if one's name is malformed or is used by the metrics themselves.
  result<void> add(const stats_source& source, const prometheus::Labels& labels = {});

  /// Drops the client that was added with `labels`, and says whether there was one.
  bool remove(const prometheus::Labels& labels);

  std::vector<prometheus::MetricFamily> Collect() const override;

private:
  mutable std::mutex mutex_;
  std::map<prometheus::Labels, stats_source> clients_;
};

/// Serves `/metrics` over HTTP, from threads of its own, until it is destroyed. That takes the web
/// server up to two seconds.
class metrics_server {
public:
  /// Listens on `host:port`. `0.0.0.0:9464` is every interface; port 0 picks a free one. An address
  /// that is busy or not this machine's gives `errc::unavailable`.
  static result<metrics_server> start(setting_text listen_on, const stats_source& source,
                                      const prometheus::Labels& labels = {});

  /// A server that was moved from may only be assigned to or destroyed.
  metrics_server(metrics_server&&) noexcept;
  metrics_server& operator=(metrics_server&&) noexcept;
  ~metrics_server();

  std::uint16_t port() const;

  /// For adding further clients.
  metrics_collector& collector() const noexcept { return *collector_; }

  /// For adding the application's own registries to the page.
  prometheus::Exposer& exposer() const noexcept { return *exposer_; }

private:
  metrics_server(std::shared_ptr<metrics_collector> collector,
                 std::unique_ptr<prometheus::Exposer> exposer) noexcept;

  std::shared_ptr<metrics_collector> collector_;
  std::unique_ptr<prometheus::Exposer> exposer_;
};

/// Keeps a copy of a collector's metrics in the application's own registry, and takes it out again
/// when destroyed. A registry has no hook for scrapes, so a thread renews the copy at intervals:
/// where the exposer is within reach, register the collector with it instead.
class metrics_mirror {
public:
  /// Makes the first copy before it returns. Fails if the registry has these series already, or if
  /// `interval` is not from 1 ms to 24 h.
  static result<metrics_mirror> start(std::shared_ptr<prometheus::Registry> registry,
                                      std::shared_ptr<const metrics_collector> collector,
                                      option_duration interval = std::chrono::seconds(1));

  /// A mirror that was moved from may only be assigned to or destroyed.
  metrics_mirror(metrics_mirror&&) noexcept;
  metrics_mirror& operator=(metrics_mirror&&) noexcept;
  ~metrics_mirror();

  /// Renews the copy now, as before a push to a gateway. Usable from any thread.
  void update();

private:
  class implementation;

  explicit metrics_mirror(std::unique_ptr<implementation> state) noexcept;

  std::unique_ptr<implementation> state_;
};

}  // namespace slotwise
