// `slotwise drill`: slows one shard under load, and checks that the others are unharmed.
#include <random>

#include <fmt/core.h>

#include <slotwise/client.hpp>
#include <slotwise/prometheus.hpp>

#include "drill/output.hpp"
#include "drill/precautions.hpp"
#include "drill/runner.hpp"
#include "subcommands.hpp"
#include "terminal.hpp"
#include "url.hpp"

namespace slotwise::program {
namespace {

using namespace std::chrono_literals;

/// The drill's keys, for as long as it runs. Should it be killed, they expire.
class stored_keys {
public:
  stored_keys(client& control, const drill::schedule& calls)
      : control_(control), keys_(calls.keys()) {
    const std::string value(100, 'x');
    const auto ttl = std::chrono::seconds(calls.seconds()) + 1min;
    batch<void> writes;
    for (const std::string& key : keys_) writes.add(cmd::set(key, value, ttl));
    for (const auto& written : control_.exec(writes)) written.value();
  }

  stored_keys(const stored_keys&) = delete;
  stored_keys& operator=(const stored_keys&) = delete;
  ~stored_keys() { control_.del(keys_); }

private:
  client& control_;
  const std::vector<std::string>& keys_;
};

/// For the client that sets the drill up and makes the fault. It must outwait the fault's own
/// commands, whatever the URL asks of the load.
options patient(const options& load) {
  options control;
  control.seeds = load.seeds;
  control.auth = load.auth;
  control.tls = load.tls;
  control.database = load.database;
  control.name = load.name;
  control.protocol = load.protocol;
  control.connect_timeout = load.connect_timeout;
  control.verify_node_id = load.verify_node_id;
  control.timeout = 5s;
  control.dead_after = 10s;
  // A refresh that waited at a stalled node would hold up the command that renews the stall.
  control.refresh_every = 2h;
  control.thread_share = 1;
  return control;
}

std::string unique_prefix() {
  std::random_device random;
  return fmt::format("slotwise-drill:{:08x}{:08x}:", random(), random());
}

std::optional<drill::duration> node_timeout_of(client& control, const address& node) {
  const std::string name = "cluster-node-timeout";
  const auto config =
      control.exec(cmd::call<std::map<std::string, std::int64_t>>("CONFIG", "GET", name).on(node));
  if (!config || !config->contains(name)) return std::nullopt;
  return std::chrono::milliseconds(config->at(name));
}

/// Asks the cluster anew, since a client's map may be some seconds old.
std::optional<std::vector<drill::failover>> failovers_since(const topology& before,
                                                            const options& connection) {
  const auto fresh = client::connect(connection);
  if (!fresh) return std::nullopt;
  const auto now = fresh->topology();
  std::vector<drill::failover> changes;
  for (std::size_t number = 0; const shard& was : before.shards()) {
    const shard* const is = now->owner(was.slots.front().first);
    if (is != nullptr && is->primary.endpoint != was.primary.endpoint) {
      changes.push_back({number, was.primary.endpoint, is->primary.endpoint});
    }
    ++number;
  }
  return changes;
}

drill::report run_slow_shard(const drill_arguments& arguments, const options& connection,
                             client& control, const topology& map, interruption& stop) {
  drill::settings wanted = arguments.settings;
  const address& target = map.shards()[wanted.shard].primary.endpoint;
  if (wanted.fault == "auto") wanted.fault = drill::usual_fault(control, target);
  auto fault = drill::make_fault({control, target, wanted});
  if (fault->risks_failover()) {
    print_notice(drill::failover_warning(wanted, node_timeout_of(control, target)));
  }

  const drill::schedule calls(wanted, map, unique_prefix());
  const stored_keys keys(control, calls);
  drill::runner runner(wanted, connection, map, calls, std::move(fault));
  std::optional<metrics_server> metrics;
  if (arguments.metrics_port != 0) {
    const address place{"127.0.0.1", arguments.metrics_port};
    metrics = metrics_server::start(place.to_string(), runner.stats()).value();
  }
  if (!arguments.json) drill::print_heading(runner.so_far());
  return runner.run(stop, [&](const drill::report& so_far) {
    if (!arguments.json) drill::print_latest_second(so_far);
  });
}

}  // namespace

exit_status run(const drill_arguments& arguments) {
  interruption stop;
  const options connection = read_url(arguments.url);
  client control = client::connect(patient(connection)).value();
  const auto map = control.topology();
  drill::require_target(*map, arguments.settings);
  if (!arguments.yes) drill::require_loopback(connection.seeds, *map);

  drill::report found = run_slow_shard(arguments, connection, control, *map, stop);
  found.failovers = failovers_since(*map, patient(connection));
  if (arguments.json) {
    drill::print_as_json(found);
  } else {
    drill::print_summary(found);
  }
  return found.passed() ? exit_status::done : exit_status::failed;
}

}  // namespace slotwise::program
