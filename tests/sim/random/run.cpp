// The stages of a random run, and the checks that concern the client as a whole.
#include "sim/random/run.hpp"

#include <algorithm>

#include "sim/random/havoc.hpp"
#include "sim/random/workload.hpp"

namespace slotwise::sim {
namespace {

constexpr duration storm_length = 2500ms;
constexpr duration longest_fault = 10s;
constexpr duration recovery_limit = 12s;

cluster_shape any_shape(dice& luck) {
  return {.shards = 1 + luck.below(4), .copies = 1 + luck.below(3), .spare_shards = luck.below(2)};
}

options any_options(dice& luck) {
  options chosen = seeded_options();
  chosen.protocol = luck.one_of({2U, 3U});
  chosen.lazy_connect = luck.one_in(4);
  chosen.read = static_cast<read_policy>(luck.below(4));
  chosen.zone = zones.at(luck.below(zones.size()));
  chosen.hedge = luck.one_in(2);
  chosen.timeout = luck.one_of<duration>({50ms, 250ms, 1s, 2s});
  chosen.connect_timeout = luck.one_of<duration>({300ms, 2s});
  chosen.dead_after = luck.one_of<duration>({500ms, 3s});
  chosen.ping_interval = luck.one_of<duration>({1s, 4s});
  chosen.connections = luck.one_of({1U, 1U, 2U, 3U});
  chosen.max_dedicated_connections = luck.one_of({1U, 16U});
  chosen.max_in_flight = luck.one_of({2U, 16U, 4096U});
  chosen.max_in_flight_bytes = luck.one_of<std::size_t>({1024, chosen.max_in_flight_bytes});
  chosen.max_queue_bytes = luck.one_of<std::size_t>({8192, 65536, chosen.max_queue_bytes});
  chosen.retry_budget = luck.one_of({0.05, 0.5});
  chosen.retry_reserve = luck.one_of({0U, 100U, 100U});
  chosen.refresh_interval = luck.one_of<duration>({5s, 15s});
  chosen.eager_nodes = luck.one_of({0U, 64U, 64U});
  return chosen;
}

std::string describe(const options& chosen) {
  return "options: read=" + std::string(to_string(chosen.read)) + " zone=" + chosen.zone +
         " timeout=" + format_duration(chosen.timeout) +
         " connections=" + std::to_string(chosen.connections) +
         " max_in_flight=" + std::to_string(chosen.max_in_flight) +
         " eager_nodes=" + std::to_string(chosen.eager_nodes) + (chosen.hedge ? " hedge" : "");
}

class run final : private detail::milestone {  // NOLINT(*-virtual-class-destructor)
public:
  run(std::uint64_t seed, std::ostream* trace) : world_(seed, trace) {
    dice& luck = world_.luck;
    cluster_.latency = luck.one_of<duration>({50us, 300us, 1500us});
    cluster_.gossip_time = luck.one_of<duration>({5ms, 300ms, 2s});
    cluster_.window_bytes = luck.one_of<std::size_t>({512, cluster_.window_bytes});
    cluster_.zones_in_map = luck.one_in(2);
    cluster_.rough_network = !luck.one_in(4);
    cluster_.on_arrival = [this](const arrival& seen) { ledger_.arrive(seen); };
    world_.note(describe(settings()));
  }

  run_report play() {
    const time_point end = world_.now() + storm_length;
    if (world_.luck.one_in(2)) client_.engine().connect(nullptr);
    workload_.start(end);
    havoc_.start(end);
    world_.every(100ms, [this, end] { return check_limits() && world_.now() < end; });

    if (world_.luck.one_in(8)) {
      world_.run_for(world_.luck.between({}, storm_length));
    } else {
      demand("the faults to end", storm_length + longest_fault, [&] { return havoc_.over(); });
      cluster_.rough_network = false;
      world_.run_for(cluster_.gossip_time);
      recover();
    }
    close();
    world_.run_for(storm_length + longest_fault);  // For what is still on its way to a server.
    ledger_.audit();
    return {world_.violation(), world_.digest(), ledger_.next_number(), client_.read_stats()};
  }

private:
  const options& settings() { return client_.settings(); }

  void demand(const std::string& what, duration limit, const std::function<bool()>& condition) {
    world_.note("waiting for " + what);
    if (!world_.run_until(condition, limit, 50ms)) world_.violate("waited in vain for " + what);
  }

  bool every_node(const std::function<bool(const node_stats&)>& condition) const {
    return std::ranges::all_of(client_.read_stats().nodes, condition);
  }

  // A call that comes back is queued again even if the queue is full, and the client's own
  // commands, like the rest of a transaction, are sent whatever is in flight. Both are bounded.
  bool check_limits() {
    const options& limits = settings();
    const std::size_t in_flight = limits.max_in_flight + 7 + limits.connections;
    const std::size_t queue =
        limits.max_queue_bytes +
        (in_flight + limits.max_dedicated_connections) *
            (workload::max_command_bytes + core::bulkhead::call_overhead_bytes);
    const bool within = every_node([&](const node_stats& node) {
      return node.in_flight <= in_flight && node.queued_bytes <= queue &&
             node.connections <= limits.connections + limits.max_dedicated_connections;
    });
    if (!within) world_.violate("a node is over its limits");
    return within;
  }

  // Under steady load first, since a client that recovers only when left alone is of no use.
  void recover() {
    const std::size_t enough = 4 * workload_.hot_slots().size();
    demand("calls to succeed again", recovery_limit, [&] {
      if (successes_ >= enough && probes_out_ == 0) return true;
      for (std::size_t i = 0; i < 2; ++i) probe();
      return false;
    });
    demand("the map to be right", 3 * settings().refresh_interval, [&] { return map_is_right(); });
    demand("every node to be healthy and idle", recovery_limit, [&] {
      return ledger_.unfinished() == 0 && !client_.engine().busy() &&
             every_node([](const node_stats& node) {
               return node.state == node_state::healthy && is_idle(node);
             });
    });
  }

  void probe() {
    ++probes_out_;
    workload_.probe([this](bool succeeded) {
      --probes_out_;
      successes_ = succeeded ? successes_ + 1 : 0;
    });
  }

  static bool is_idle(const node_stats& node) {
    return node.in_flight == 0 && node.queued == 0 && node.queued_bytes == 0;
  }

  bool map_is_right() {
    const auto map = client_.map();
    return std::ranges::all_of(workload_.hot_slots(), [&](hash_slot slot) {
      const shard* const owner = map->owner(slot);
      const node_info& truth = cluster_.primary_of(slot).info();
      return owner != nullptr && owner->primary.endpoint == truth.endpoint &&
             owner->primary.id == truth.id && owner->replicas.size() + 1 == cluster_.truth().copies;
    });
  }

  void close() {
    const auto grace = world_.luck.one_of<duration>({0ms, 5ms, 500ms});
    world_.note("closing within " + format_duration(grace));
    close_by_ = world_.now() - client_.time_stalled() + grace;
    client_.engine().close(grace, this);
    demand("the client to close", longest_fault, [&] { return closed_; });
  }

  void on_reached(result<void> /*outcome*/) noexcept override {
    if (std::exchange(closed_, true)) world_.violate("the close was completed twice");
    if (world_.now() - client_.time_stalled() > close_by_)
      world_.violate("the close took too long");
    if (!every_node(
            [](const node_stats& node) { return is_idle(node) && node.connections == 0; })) {
      world_.violate("a gauge is not zero after the close");
    }
  }
  void on_abandon() noexcept override {}

  world world_;
  cluster cluster_{world_, any_shape(world_.luck)};
  ledger ledger_{world_};
  client client_{cluster_, any_options(world_.luck)};
  workload workload_{cluster_, client_, ledger_};
  havoc havoc_{cluster_, client_, workload_.hot_slots()};
  std::size_t successes_ = 0;  // Of probes, in a row.
  std::size_t probes_out_ = 0;
  time_point close_by_;
  bool closed_ = false;
};

}  // namespace

run_report run_seed(std::uint64_t seed, std::ostream* trace) { return run(seed, trace).play(); }

}  // namespace slotwise::sim
