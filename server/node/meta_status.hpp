// How a node stands with etcd, for INFO and the metrics.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>

namespace slotwise::server {

struct meta_figures {
  std::string endpoint;
  std::string problem;

  std::uint64_t reachable = 0;
  std::uint64_t lease_held = 0;
  std::uint64_t controller = 0;
  std::uint64_t revision = 0;
  std::uint64_t term = 0;
  std::uint64_t failovers_under_way = 0;
  std::uint64_t promotions = 0;
  std::uint64_t demotions = 0;
  std::uint64_t leases_lost = 0;
  std::uint64_t failed_requests = 0;
  std::uint64_t endpoint_changes = 0;
};

struct meta_figure {
  std::string_view name;  ///< In INFO. Its metric has the same, and `_total` if it only rises.
  bool rises;
  std::uint64_t meta_figures::* value;
  std::string_view help;
};

inline constexpr auto meta_figure_table = std::to_array<meta_figure>({
    {"meta_reachable", false, &meta_figures::reachable, "1 if etcd answers, and has a leader."},
    {"meta_lease_held", false, &meta_figures::lease_held, "1 while the node's lease is fresh."},
    {"meta_controller", false, &meta_figures::controller, "1 if it runs the controller."},
    {"meta_revision", false, &meta_figures::revision,
     "The last revision of etcd that it has seen."},
    {"meta_shard_term", false, &meta_figures::term,
     "Rises each time that its shard is given a primary."},
    {"failovers_under_way", false, &meta_figures::failovers_under_way,
     "Shards of the whole cluster that are waiting for a new primary."},
    {"promotions", true, &meta_figures::promotions,
     "Times that it took over from another primary."},
    {"demotions", true, &meta_figures::demotions, "Times that another primary took over from it."},
    {"meta_leases_lost", true, &meta_figures::leases_lost, "Leases that etcd ended."},
    {"meta_failed_requests", true, &meta_figures::failed_requests,
     "Requests that no member of etcd served."},
    {"meta_endpoint_changes", true, &meta_figures::endpoint_changes,
     "Times that it turned to another member of etcd."},
});

/// Safe to use from any thread.
class meta_status {
public:
  meta_figures get() const {
    const std::scoped_lock lock(mutex_);
    return figures_;
  }
  void set(const meta_figures& figures) {
    const std::scoped_lock lock(mutex_);
    figures_ = figures;
  }

private:
  mutable std::mutex mutex_;
  meta_figures figures_;
};

}  // namespace slotwise::server
