// The fault that delays a node's replies in a relay. Only the drill's own clients feel it.
#include "drill/drilled_cluster.hpp"
#include "drill/fault.hpp"
#include "drill/plan.hpp"
#include "drill/rest.hpp"

namespace slotwise::program::drill {

fault make_delay_fault(const fault_site& site) {
  const auto delay = std::chrono::ceil<std::chrono::microseconds>(site.wanted.delay);
  local::relay& relay = site.cluster.detour(site.node);
  return {"slowed by " + format_duration(delay),
          [&relay, delay](const std::stop_token& stop, clock::time_point until) {
            relay.set_delay(delay);
            rest_until(stop, until);
            relay.set_delay({});
            return 0U;
          }};
}

}  // namespace slotwise::program::drill
