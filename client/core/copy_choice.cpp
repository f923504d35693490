// Each copy gets a rank from its health and then from the policy; the lowest wins.
#include "core/copy_choice.hpp"

#include <algorithm>

#include "core/node.hpp"

namespace slotwise::core {
namespace {

using namespace std::chrono_literals;

class ranking {
public:
  ranking(copy_list copies, read_policy policy, const node* avoid) : policy_(policy) {
    if (policy != read_policy::nearest) return;
    for (const node* copy : copies) {
      if (copy == avoid || !copy->healthy() || !copy->latency()) continue;
      // Copies about as fast as the fastest share the load, so that noise does not herd it.
      near_ = std::min(near_, *copy->latency() * 3 / 2 + 100us);
    }
  }

  bool prefers(const node& copy) const {
    switch (policy_) {
      case read_policy::primary: return copy.role() == node_role::primary;
      case read_policy::replica: return copy.role() == node_role::replica;
      case read_policy::zone: return copy.place() == locality::local;
      case read_policy::nearest: return copy.latency().value_or(duration::max()) <= near_;
    }
    return false;
  }

  unsigned rank(const node& copy) const {
    return 2 * static_cast<unsigned>(copy.state()) + (prefers(copy) ? 0 : 1);
  }

private:
  read_policy policy_;
  duration near_ = duration::max();
};

}  // namespace

node* choose_copy(copy_list copies, read_policy policy, std::uint32_t spin,
                  const node* avoid) noexcept {
  if (policy == read_policy::primary) return copies.front() != avoid ? copies.front() : nullptr;
  const ranking order(copies, policy, avoid);
  unsigned best = UINT32_MAX;
  unsigned ties = 0;
  for (const node* copy : copies) {
    if (copy == avoid) continue;
    const unsigned rank = order.rank(*copy);
    if (rank < best) ties = 0;
    best = std::min(best, rank);
    if (rank == best) ++ties;
  }
  if (ties == 0) return nullptr;
  unsigned skip = ties == 1 ? 0 : spin % ties;
  for (node* copy : copies) {
    if (copy != avoid && order.rank(*copy) == best && skip-- == 0) return copy;
  }
  return nullptr;
}

void scout(copy_list copies, read_policy policy) {
  for (node* copy : copies) {
    if (policy == read_policy::nearest) copy->measure(1s);
    if (policy == read_policy::zone && copy->place() == locality::unknown) copy->keep();
  }
}

std::string explain_choice(copy_list copies, read_policy policy, const node& chosen) {
  const std::string prefix = "read=" + std::string(to_string(policy)) + ": ";
  if (policy == read_policy::primary) return prefix + "it is the slot's primary";
  if (!chosen.healthy()) return prefix + "no copy is healthy, and it is the least sick";

  const ranking order(copies, policy, nullptr);
  const auto preferred = [&](const node* copy) { return order.prefers(*copy); };
  const bool is_preferred = preferred(&chosen);
  const bool any_preferred = std::ranges::any_of(copies, preferred);
  if (policy == read_policy::replica) {
    if (is_preferred) return prefix + "it is a healthy replica";
    return prefix + (any_preferred ? "no replica is healthy" : "the shard has no replica");
  }
  if (policy == read_policy::zone) {
    if (is_preferred) return prefix + "it is a healthy copy in the client's zone";
    return prefix + (any_preferred ? "no copy in the client's zone is healthy"
                                   : "no copy is known to be in the client's zone");
  }
  const auto latency = chosen.latency();
  if (!latency) return prefix + "no copy has been measured yet";
  return prefix + "it is among the fastest copies, at " + format_duration(*latency);
}

}  // namespace slotwise::core
