// What a restart after `kill -9` reads, and how long it takes.
#include <slotwise/local/failure.hpp>

#include "meters.hpp"
#include "servers/measured_server.hpp"
#include "servers/server_work.hpp"

namespace slotwise::bench {
namespace {

figures crash_and_restart(measured_server& server, const server_conditions& given) {
  // Killed straight after writes, so that the log has a tail without a summary.
  traffic sample = given.uniform(verb::set);
  sample.requests = given.keys / 200;
  server.run({sample}).without_errors();
  const double log_bytes = server.storage("allocated_bytes") - server.storage("free_bytes");
  server.process().kill();

  const auto began = clock::now();
  server.process().restart();
  const double seconds = in_seconds(clock::now() - began);
  // The kernel misses what the page cache served, and the server what it read around its engine.
  const double read_bytes = std::max(server.disk_read_bytes(), server.storage("device_read_bytes"));

  if (std::cmp_not_equal(server.process().call({"DBSIZE"}).integer, given.keys)) {
    throw local::failure("the restart changed the number of keys");
  }
  sample.what = verb::get;
  server.run({sample}).without_errors();
  return {{"read_percent_of_log", 100 * read_bytes / log_bytes},
          {"read_mib", read_bytes / mebibyte},
          {"log_mib", log_bytes / mebibyte},
          {"seconds", seconds}};
}

}  // namespace

void measure_restart(const local::engine& ours, const server_conditions& given, report& out) {
  measured_server server(ours, given, {given.scaled_mib(8192, 256), given.cache_mib()});
  server.sweep(given.uniform(verb::set));
  server.settle();
  comparison results{"restart", "from kill -9 to the first answer"};
  for (std::size_t round = 0; round < given.rounds; ++round) {
    results.add(server.name(), crash_and_restart(server, given));
  }
  out.publish(std::move(results));
}

}  // namespace slotwise::bench
