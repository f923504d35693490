// The fault that delays a shard's replies in a relay. Only the drill's own clients feel it.
#include <slotwise/local/relay.hpp>

#include "drill/fault.hpp"

namespace slotwise::program::drill {
namespace {

class delay_fault final : public fault {
public:
  delay_fault(address node, duration delay)
      : node_(std::move(node)), delay_(delay), relay_(node_) {}

  std::string effect() const override { return "slowed by " + format_duration(delay_); }

  void intercept(options& connection) const override {
    connection.remap = [node = node_, detour = relay_.address()](const address& announced) {
      return announced == node ? detour : announced;
    };
  }

  void begin(clock::time_point /*until*/) override {
    relay_.set_delay(std::chrono::ceil<std::chrono::microseconds>(delay_));
  }

  void end() override { relay_.set_delay({}); }

private:
  address node_;
  duration delay_;
  local::relay relay_;
};

}  // namespace

std::unique_ptr<fault> make_delay_fault(const fault_target& target) {
  return std::make_unique<delay_fault>(target.node, target.wanted.delay);
}

}  // namespace slotwise::program::drill
