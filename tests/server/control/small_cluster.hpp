// A world with a cluster in it, and the words that tests use for its parts.
#pragma once

#include <stdexcept>

#include "server/control/placement.hpp"
#include "server/control/world.hpp"

namespace slotwise::test {

using namespace std::chrono_literals;
using control::request_kind;
using control::request_state;

class small_cluster : public world {
public:
  using world::world;

  /// Starts `count` more hosts, in three zones, with clocks up to 4% fast or slow.
  void add_spares(std::size_t count) {
    for (std::size_t n = 0; n < count; ++n) {
      host& h = add_host(std::string("az-") + "abc"[hosts.size() % 3]);
      h.clock_rate = 0.96 + 0.01 * static_cast<double>(below(9));
      start(h);
    }
  }

  control::request_record plan(request_kind kind, std::size_t shards, std::uint32_t replicas) {
    return {.kind = kind,
            .settings{.replicas = replicas},
            .shards = plan_shards(state(), usable_spares(state()), shards, replicas)};
  }

  void create(std::size_t shards, std::uint32_t replicas, std::size_t spares = 0) {
    add_spares(shards * (replicas + 1) + spares);
    run_for(300ms);
    request(plan(request_kind::create, shards, replicas));
    settle();
    run_for(500ms);
  }

  /// Throws if the cluster does not come to rest.
  void settle(milliseconds limit = 60s) {
    if (!run_until([&] { return unsettled().empty(); }, limit)) {
      throw std::logic_error("it does not settle: " + unsettled());
    }
  }

  /// Waits for the request to end.
  control::request_record carry_out(const control::request_record& wish) {
    const std::string name = request(wish);
    run_until([&] { return outcome_of(name).ended(); }, 60s);
    return outcome_of(name);
  }

  /// The shard that has a sample.
  std::string shard_id(std::size_t sample = 0) {
    for (const auto& [id, each] : state().shards()) {
      if (has_sample(each.slots, sample)) return id;
    }
    throw std::logic_error("a slot is in no shard");
  }
  control::shard_record shard(std::size_t sample = 0) {
    return state().shards().at(shard_id(sample));
  }
  host& primary(std::size_t sample = 0) { return host_of(shard(sample).primary); }
  host& replica(std::size_t sample = 0, std::size_t n = 0) {
    return host_of(shard(sample).replicas.at(n).id);
  }

  control::request_record move_of(std::size_t sample, std::string to) {
    const hash_slot slot = sample_slot(sample);
    return {.kind = request_kind::move, .shard = std::move(to), .slots = {{slot, slot}}};
  }

  /// How long it takes until a host other than `former` serves the sample.
  milliseconds time_to_replace(const host& former, std::size_t sample = 0) {
    const time_point start = now;
    run_until([&] { return owner(sample) != nullptr && owner(sample) != &former; }, 60s);
    return std::chrono::duration_cast<milliseconds>(now - start);
  }

  /// The longest time within the next `span` for which nobody serves the sample.
  milliseconds longest_gap(milliseconds span, std::size_t sample = 0) {
    milliseconds longest{0};
    milliseconds gap{0};
    for (const time_point end = now + span; now < end; run_for(5ms)) {
      gap = owner(sample) == nullptr ? gap + 5ms : 0ms;
      longest = std::max(longest, gap);
    }
    return longest;
  }

  bool logged(std::string_view text) const { return trace.view().find(text) != std::string::npos; }
};

}  // namespace slotwise::test
