// What a command on one element costs in a large value and in one a tenth its size, what memory the
// value takes, and what its deletion does to other clients.
#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include <slotwise/resp/writer.hpp>

#include "servers/collection_kinds.hpp"
#include "servers/measured_server.hpp"
#include "servers/server_work.hpp"

namespace slotwise::bench {
namespace {

constexpr std::uint64_t times_smaller = 10;
constexpr double cache_share = 0.0125;  // Of the larger value's elements, for both servers.
constexpr double probes_per_second = 2000;

// A server that holds one large value, and one small string.
class lone_value {
public:
  lone_value(const local::engine& ours, const server_conditions& given, std::uint64_t elements,
             const traffic& filling)
      : given_(given),
        elements_(elements),
        next_element_(elements),
        server_(ours, given,
                {.capacity_mib = std::max<std::uint64_t>(
                     16384 * given.elements / server_conditions::full_elements, 512),
                 .cache_mib = 256,
                 .limits_memory = false}) {
    server_.run({filling}).without_errors();
    server_.sweep(probes(verb::set));
    // What the filling left in the log's buffers must not help.
    server_.process().stop();
    server_.process().restart();
    const double cache_bytes = cache_share * static_cast<double>(given.elements * element_bytes);
    server_.process().call(
        {"CONFIG", "SET", "cache", fmt::format("{:.0f}KiB", cache_bytes / 1024)});
    server_.settle();
  }

  // One at a time, on one connection.
  figures measure(const point_operation& operation) {
    traffic shape{.what = verb::other,
                  .keys = elements_,
                  .connections = 1,
                  .requests = given_.elements / 500,
                  .other = operation.words};
    if (operation.does == point_operation::effect::adds) {
      shape.in_order = true;
      shape.first_key = std::exchange(next_element_, next_element_ + shape.requests);
    }
    const double reads = server_.storage("device_reads");
    const double written = server_.storage("device_written_bytes");
    const double seconds = server_.run({shape}).without_errors().seconds;
    if (operation.does != point_operation::effect::reads) server_.settle();

    const auto count = static_cast<double>(shape.requests);
    return {{"us_per_op", 1e6 * seconds / count},
            {"reads_per_op", (server_.storage("device_reads") - reads) / count},
            {"kib_per_op", (server_.storage("device_written_bytes") - written) / 1024 / count}};
  }

  figures weigh_and_delete() {
    const double index = server_.storage("index_bytes");
    const double cache = server_.storage("cache_bytes");
    const double stored = server_.storage("live_bytes");
    const double cleaned = server_.storage("cleaned_segments");
    const auto request = [](std::uint64_t, std::string& out) {
      resp::append_command(out, {"DEL", collection_key});
    };
    const auto reply = [](std::uint64_t, std::string& out) { resp::append_header(out, ':', 1); };
    const traffic deletion{
        .what = verb::other, .keys = 1, .connections = 1, .requests = 1, .other = {request, reply}};
    const double quiet_ms = longest_probe_ms({});
    return {{"ram_percent", 100 * (index + cache) / bytes()},
            {"index_percent", 100 * index / bytes()},
            {"stored_mib", stored / mebibyte},
            {"cleaned_segments", cleaned},
            {"del_delay_ms", longest_probe_ms({deletion})},
            {"quiet_delay_ms", quiet_ms}};
  }

private:
  double bytes() const noexcept { return static_cast<double>(elements_ * element_bytes); }

  static traffic probes(verb what) {
    return {.what = what, .value_bytes = 16, .keys = 1, .connections = 8};
  }

  double longest_probe_ms(std::vector<traffic> beside) const {
    beside.emplace_back(probes(verb::get)).per_second = probes_per_second;
    const load_result load = server_.run(beside, given_.round_time / 2).without_errors();
    return percentile(load.by_traffic.back().latency_us, 1) / 1000;
  }

  const server_conditions& given_;
  std::uint64_t elements_;
  std::uint64_t next_element_;
  measured_server server_;
};

}  // namespace

void measure_collections(const local::engine& ours, const server_conditions& given, report& out) {
  const std::uint64_t few = given.elements / times_smaller;
  comparison costs{
      "collections",
      fmt::format("one element among {} of {} bytes, and its time beside that among {}",
                  given.elements, element_bytes, few)};
  comparison wholes{"whole-collections", "the larger one's memory, and then its DEL, once"};

  const auto large_kinds = collection_kinds(given.elements);
  const auto small_kinds = collection_kinds(few);
  for (std::size_t kind = 0; kind < large_kinds.size(); ++kind) {
    lone_value large(ours, given, given.elements, large_kinds[kind].filling);
    lone_value small(ours, given, few, small_kinds[kind].filling);
    const auto& operations = large_kinds[kind].operations;
    for (std::size_t at = 0; at < operations.size(); ++at) {
      // Round 0 warms the caches.
      for (std::size_t round = 0; round <= given.rounds; ++round) {
        const double small_us = small.measure(small_kinds[kind].operations[at]).front().second;
        figures found = large.measure(operations[at]);
        const double ratio = found.front().second / small_us;
        found.insert(found.end(), {{"small_us_per_op", small_us}, {"time_ratio", ratio}});
        if (round > 0) costs.add(operations[at].name, std::move(found));
      }
    }
    wholes.add(large_kinds[kind].name, large.weigh_and_delete());
  }
  out.publish(std::move(costs));
  out.publish(std::move(wholes));
}

}  // namespace slotwise::bench
