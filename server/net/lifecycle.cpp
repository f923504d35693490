// What the main thread does: the slow and blocking work that no worker may.
#include "server/net/lifecycle.hpp"

#include <algorithm>
#include <csignal>
#include <iostream>
#include <optional>

#include "server/commands/registry.hpp"
#include "server/driver/etcd_driver.hpp"
#include "server/driver/topology_driver.hpp"
#include "server/net/client_eviction.hpp"
#include "server/net/farewell.hpp"
#include "server/net/listener.hpp"
#include "server/net/relay_host.hpp"
#include "server/net/replication_host.hpp"
#include "server/net/usable_cores.hpp"
#include "server/node/loading_log.hpp"
#include "server/node/metrics_endpoint.hpp"

namespace slotwise::server {
namespace {

disk::device_options device_options_of(const settings& config) {
  disk::device_options options{.directory = config.dir,
                               .devices = {config.devices.begin(), config.devices.end()},
                               .direct = config.direct_io,
                               .read_only = config.check,
                               .warn = log::warning};
  if (config.io == io_choice::uring) options.io = disk::back_end::uring;
  if (config.io == io_choice::threads) options.io = disk::back_end::threads;
  return options;
}

std::size_t choose_workers(const settings& config, disk::queue& io) {
  constexpr std::uint64_t max_default_workers = 16;
  constexpr std::uint64_t min_bytes_each = std::uint64_t{32} << 20U;
  if (config.workers != 0) return config.workers;
  const std::uint64_t capacity = storage::capacity_to_expect(
      io, {.capacity_bytes = config.capacity_bytes, .format = config.format});
  const std::uint64_t fitting = capacity / min_bytes_each;
  return std::clamp<std::uint64_t>(std::min(usable_cores(), fitting), 1, max_default_workers);
}

std::vector<std::string> command_names() {
  std::vector<std::string> names;
  for (const commands::command& each : commands::all_commands()) names.emplace_back(each.info.name);
  return names;
}

/// Threads inherit the mask, so these signals reach the process only by `sigtimedwait`.
sigset_t take_over_signals() {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP}) ::sigaddset(&signals, number);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return signals;
}

void supervise(const sigset_t& signals, node_state& node, worker_pool& workers, tls_acceptor& tls) {
  constexpr timespec interval{.tv_nsec = 20'000'000};
  loading_log progress(node);
  topology_driver roles(node);
  farewell parting(node, workers);
  std::optional<etcd_driver> meta;
  if (node.config.uses_etcd()) meta.emplace(node);
  while (!node.stopping()) {
    const int number = ::sigtimedwait(&signals, nullptr, &interval);
    if (number == SIGTERM) node.request_shutdown("SIGTERM");
    if (number == SIGINT) node.request_shutdown("SIGINT");
    if (number == SIGHUP) {
      node.reload_topology();
      tls.reload();
    }
    // A store that fails later still serves reads.
    const bool cannot_load = node.store()->failure() && !node.store()->loaded();
    if (cannot_load) node.request_shutdown("the store cannot be loaded");
    progress.tick();
    roles.tick();
    parting.tick();
    if (meta) meta->tick();
    evict_clients(node, workers);
  }
}

}  // namespace

int serve(const settings& config) {
  const sigset_t signals = take_over_signals();
  node_state node(config);
  tls_acceptor tls(config);
  disk::unique_fd port = listen_on(config);
  disk::device_set devices(device_options_of(config));
  const std::unique_ptr<disk::queue> io = devices.make_queue();
  const std::size_t worker_count = choose_workers(config, *io);
  fit_clients_to_open_files(node, worker_count);

  std::optional<storage::store> store;
  {
    worker_pool workers(node, worker_count);
    replication_host host(node, workers, tls);
    const relay_host relay(node, tls);
    std::optional<metrics_endpoint> metrics;
    if (config.metrics_port != 0) metrics.emplace(node, workers, command_names());
    {
      const listener accepting(std::move(port), node, tls, workers);
      store.emplace(*io, storage::store_options{.workers = worker_count,
                                                .capacity_bytes = config.capacity_bytes,
                                                .cache_bytes = config.cache_bytes,
                                                .full = config.when_full,
                                                .format = config.format,
                                                .salvage = config.salvage,
                                                .warn = log::warning});
      node.attach(*store,
                  {devices.io() == disk::back_end::uring ? "uring" : "threads", devices.direct()});
      node.replication.open(*store, *io, host);
      workers.attach(*store, devices);
      node.replication.start();
      supervise(signals, node, workers, tls);
    }
    workers.drain();
    node.replication.stop();
    workers.stop();
  }
  if (const auto failure = store->failure()) throw storage::store_error(*failure);
  node.replication.close();
  store->close(*io);
  log::info("stopped; every write is durable");
  return EXIT_SUCCESS;
}

int check(const settings& config) {
  disk::device_set devices(device_options_of(config));
  const storage::check_report report = storage::check_store(*devices.make_queue());
  for (const std::string& problem : report.problems) std::cout << problem << '\n';
  std::cout << "checked " << report.records << " records in " << report.segments << " segments: ";
  if (report.damaged == 0) {
    std::cout << "no damage\n";
    return EXIT_SUCCESS;
  }
  std::cout << report.damaged
            << " damaged. Restore a copy; or else overwrite or delete the keys of "
            << "damaged records, and start with --salvage to give up damaged metadata\n";
  return EXIT_FAILURE;
}

}  // namespace slotwise::server
