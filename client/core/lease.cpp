// Taking dedicated connections, and giving them back.
#include "core/lease.hpp"

#include <algorithm>
#include <iterator>

#include "core/node.hpp"

namespace slotwise::core {

lease::~lease() {
  for (const holding& each : holdings_) {
    if (each.on != nullptr) each.on->end_lease();
    each.at->release();
  }
}

lease::holding* lease::find(const node& at) noexcept {
  const auto found = std::ranges::find(holdings_, &at, &holding::at);
  return found != holdings_.end() ? &*found : nullptr;
}

std::vector<lease::holding> lease::in_use() const {
  std::vector<holding> used;
  std::ranges::copy_if(holdings_, std::back_inserter(used),
                       [](const holding& each) { return each.accepted > 0; });
  return used;
}

void lease::take(connection& free) {
  holdings_.push_back({.at = &free.owner(), .on = &free});
  free.owner().retain();
  free.lend_to(*this);
}

void lease::on_sent(const node& at, bool asking) noexcept {
  holding& used = *find(at);
  ++used.accepted;
  used.asking = asking;
}

void lease::on_refused(const node& at) noexcept { --find(at)->accepted; }

bool lease::survives_link_to(const node& at) noexcept {
  holding& used = *find(at);
  if (used.accepted > 0) used.on = nullptr;
  return used.on != nullptr;
}

}  // namespace slotwise::core
