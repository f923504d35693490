// The faults that slotwise-server injects itself when it is sent FAULT.
//
// Each is asked for a second at a time and renewed, so that it does not outlive a killed drill.
#include <condition_variable>
#include <functional>
#include <mutex>

#include <fmt/core.h>

#include <slotwise/client.hpp>
#include <slotwise/proto/text.hpp>

#include "drill/fault.hpp"
#include "drill/sliced_fault.hpp"

namespace slotwise::program::drill {
namespace {

constexpr std::chrono::milliseconds lease{1000};
constexpr std::chrono::milliseconds renewal{200};

/// FAULT's words before `FOR`.
struct injection {
  std::string_view kind;
  std::optional<std::int64_t> amount;
};

result<void> inject(client& control, const address& node, const injection& what,
                    std::chrono::milliseconds time) {
  return control.exec(
      what.amount ? cmd::call<void>("FAULT", what.kind, *what.amount, "FOR", time.count()).on(node)
                  : cmd::call<void>("FAULT", what.kind, "FOR", time.count()).on(node));
}

void keep_injected(client& control, const address& node, const injection& what,
                   const std::stop_token& stop, clock::time_point until) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  for (auto now = clock::now(); !stop.stop_requested() && now < until; now = clock::now()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - now);
    require_done(inject(control, node, what, std::min(left, lease)), "FAULT");
    stopped.wait_for(lock, stop, renewal, [] { return false; });
  }
  require_done(control.exec(cmd::call<void>("FAULT", "CLEAR").on(node)), "FAULT CLEAR");
}

result<void> list_faults(client& control, const address& node) {
  return control.exec(cmd::call<void>("FAULT", "LIST").on(node));
}

void require_injection(const fault_target& target) {
  const auto listed = list_faults(target.control, target.node);
  if (listed) return;
  if (listed.error().delivery() != delivery::rejected) listed.value();
  const std::string answer(listed.error().message());
  const bool stranger = answer.find("unknown command") != std::string::npos;
  throw std::runtime_error(
      stranger
          ? fmt::format("--fault {} needs slotwise-server, which {} is not: choose pause, "
                        "busy, freeze or delay",
                        target.wanted.fault, target.node.to_string())
          : fmt::format("--fault {} needs a slotwise-server that was started with "
                        "--enable-faults: restart it so, or choose pause, freeze or delay ({})",
                        target.wanted.fault, answer));
}

std::unique_ptr<fault> make_injected(const fault_target& target, std::string effect,
                                     injection what) {
  require_injection(target);
  return std::make_unique<sliced_fault>(
      std::move(effect), /*risks_failover=*/false,
      std::bind_front(&keep_injected, std::ref(target.control), target.node, what));
}

std::chrono::milliseconds delay_of(const fault_target& target) {
  return std::chrono::ceil<std::chrono::milliseconds>(target.wanted.delay);
}

}  // namespace

bool injects_faults(client& control, const address& node) {
  return static_cast<bool>(list_faults(control, node));
}

std::unique_ptr<fault> make_stall_fault(const fault_target& target) {
  return make_injected(target, "stalled", {"STALL"});
}

std::unique_ptr<fault> make_latency_fault(const fault_target& target) {
  return make_injected(target, "slowed by " + format_duration(delay_of(target)),
                       {"LATENCY", delay_of(target).count()});
}

std::unique_ptr<fault> make_disk_latency_fault(const fault_target& target) {
  return make_injected(target, "on a disk slowed by " + format_duration(delay_of(target)),
                       {"DISK-LATENCY", delay_of(target).count()});
}

std::unique_ptr<fault> make_errors_fault(const fault_target& target) {
  const std::uint32_t percent = target.wanted.error_percent;
  return make_injected(target, fmt::format("failing {}% of its commands", percent),
                       {"ERRORS", percent});
}

}  // namespace slotwise::program::drill
