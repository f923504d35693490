// What the parts of a member share during one step.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "server/control/actions.hpp"
#include "server/control/cluster_state.hpp"

namespace slotwise::control {

/// How long a lease or a promise of `length` is relied on, by whoever asked for it. The rest
/// allows for clocks that run at different rates.
constexpr milliseconds with_margin(milliseconds length) noexcept { return length * 9 / 10; }

/// As messages show an id.
inline std::string brief(std::string_view id) { return std::string(id.substr(0, 8)); }

struct turn {
  const cluster_state& state;
  time_point now;
  actions& out;
  std::uint64_t& last_transaction;

  /// If not yet, there will be a step then.
  bool reached(time_point when) const noexcept {
    if (now < when) out.wake_by(when);
    return now >= when;
  }

  transaction_id send(etcd::transaction body) const {
    const transaction_id id{++last_transaction};
    out.transactions.push_back({id, std::move(body)});
    return id;
  }

  void say(std::string text) const { out.log.push_back({false, std::move(text)}); }
  void warn(std::string text) const { out.log.push_back({true, std::move(text)}); }
};

}  // namespace slotwise::control
