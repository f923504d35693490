// The faults that slotwise-server injects itself when it is sent FAULT.
//
// Each is asked for a second at a time and renewed, so that it does not outlive a killed drill.
#include <algorithm>
#include <functional>
#include <optional>

#include <fmt/core.h>

#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "drill/rest.hpp"

namespace slotwise::program::drill {
namespace {

constexpr std::chrono::milliseconds lease{1000};
constexpr std::chrono::milliseconds renewal{200};

/// FAULT's words before `FOR`.
struct injection {
  std::string_view kind;
  std::optional<std::int64_t> amount;

  command<void> lasting(std::chrono::milliseconds time) const {
    return amount ? cmd::call<void>("FAULT", kind, *amount, "FOR", time.count())
                  : cmd::call<void>("FAULT", kind, "FOR", time.count());
  }
};

std::uint64_t keep_injected(const fault_site& site, const injection& what,
                            const std::stop_token& stop, clock::time_point until) {
  const auto control = site.cluster.control_of(site.node);
  for (auto now = clock::now(); !stop.stop_requested() && now < until; now = clock::now()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - now);
    require_done(control->exec(what.lasting(std::min(left, lease)).on(site.node)), "FAULT");
    rest_until(stop, std::min(now + renewal, until));
  }
  require_done(control->exec(cmd::call<void>("FAULT", "CLEAR").on(site.node)), "FAULT CLEAR");
  return 0;
}

result<void> list_faults(drilled_cluster& cluster, const address& node) {
  return cluster.ask(node, cmd::call<void>("FAULT", "LIST"));
}

void require_injection(const fault_site& site) {
  const auto listed = list_faults(site.cluster, site.node);
  if (listed) return;
  if (listed.error().delivery() != delivery::rejected) listed.value();
  throw std::runtime_error(
      site.cluster.is_slotwise()
          ? fmt::format("the fault {} needs a slotwise-server that was started with "
                        "--enable-faults: restart it so, or choose pause or delay ({})",
                        site.wanted.fault, listed.error().message())
          : fmt::format("the fault {} needs slotwise-server, which {} is not: choose pause, busy "
                        "or delay",
                        site.wanted.fault, site.node.to_string()));
}

fault make_injected(const fault_site& site, std::string effect, injection what) {
  require_injection(site);
  return {std::move(effect), std::bind_front(&keep_injected, site, what)};
}

std::chrono::milliseconds delay_of(const fault_site& site) {
  return std::chrono::ceil<std::chrono::milliseconds>(site.wanted.delay);
}

}  // namespace

bool injects_faults(drilled_cluster& cluster, const address& node) {
  return static_cast<bool>(list_faults(cluster, node));
}

fault make_stall_fault(const fault_site& site) { return make_injected(site, "stalled", {"STALL"}); }

fault make_latency_fault(const fault_site& site) {
  return make_injected(site, "slowed by " + format_duration(delay_of(site)),
                       {"LATENCY", delay_of(site).count()});
}

fault make_disk_latency_fault(const fault_site& site) {
  return make_injected(site, "on a disk slowed by " + format_duration(delay_of(site)),
                       {"DISK-LATENCY", delay_of(site).count()});
}

fault make_errors_fault(const fault_site& site) {
  return make_injected(site, fmt::format("failing {}% of its commands", site.wanted.percent),
                       {"ERRORS", site.wanted.percent});
}

}  // namespace slotwise::program::drill
