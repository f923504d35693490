// The faults by name.
#include "drill/fault.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <string_view>

namespace slotwise::program::drill {
namespace {

/// For a control run.
class no_fault final : public fault {
public:
  std::string effect() const override { return "left alone"; }
  void begin(clock::time_point /*until*/) override {}
  void end() override {}
};

std::unique_ptr<fault> make_no_fault(const fault_target& /*target*/) {
  return std::make_unique<no_fault>();
}

struct fault_kind {
  std::string_view name;
  std::unique_ptr<fault> (*make)(const fault_target&);
};

constexpr std::array<fault_kind, 9> kinds{{{"stall", &make_stall_fault},
                                           {"latency", &make_latency_fault},
                                           {"disk-latency", &make_disk_latency_fault},
                                           {"errors", &make_errors_fault},
                                           {"pause", &make_pause_fault},
                                           {"busy", &make_busy_fault},
                                           {"freeze", &make_freeze_fault},
                                           {"delay", &make_delay_fault},
                                           {"none", &make_no_fault}}};

}  // namespace

std::vector<std::string> fault_names() {
  std::vector<std::string> names{"auto"};
  for (const fault_kind& kind : kinds) names.emplace_back(kind.name);
  return names;
}

std::string usual_fault(client& control, const address& node) {
  return injects_faults(control, node) ? "stall" : "pause";
}

std::unique_ptr<fault> make_fault(const fault_target& target) {
  const auto* const kind = std::ranges::find(kinds, target.wanted.fault, &fault_kind::name);
  assert(kind != kinds.end());
  return kind->make(target);
}

}  // namespace slotwise::program::drill
