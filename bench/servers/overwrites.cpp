// A store that is 70% full and overwritten without end: what cleaning costs the disk, and readers.
#include <cmath>

#include <fmt/core.h>

#include "servers/measured_server.hpp"
#include "servers/records.hpp"
#include "servers/server_work.hpp"

namespace slotwise::bench {
namespace {

constexpr double fullness = 0.7;
constexpr int capacities_written = 3;
constexpr double gets_per_second = 5000;

class overwritten_store {
public:
  overwritten_store(const local::engine& ours, const server_conditions& given)
      : given_(given),
        server_(ours, given, {given.scaled_mib(3000, 128), given.cache_mib()}),
        capacity_(server_.storage("capacity_bytes")),
        sets_(given.uniform(verb::set)) {
    fill();
  }

  /// The first writes find free space, and give the peak rate. The last capacity's worth finds the
  /// cleaner in its steady state.
  figures overwrite() {
    const write_counts at_start = write_counts_now();
    peak_per_second_ = write(0.1).per_second();
    write(capacities_written - 1.1);
    const write_counts at_last = write_counts_now();
    const double steady_per_second = write(1).per_second();
    return {{"amplification", amplification_since(at_last)},
            {"over_all_three", amplification_since(at_start)},
            {"errors", errors_},
            {"full_percent", 100 * server_.storage("live_bytes") / capacity_},
            {"peak_sets_per_second", peak_per_second_},
            {"steady_sets_per_second", steady_per_second}};
  }

  figures latency_round() {
    traffic gets = sets_;
    gets.what = verb::get;
    gets.connections = 40;
    gets.per_second = gets_per_second;
    traffic sets = gets;
    sets.what = verb::set;
    sets.per_second = peak_per_second_ / 4;

    server_.settle();
    const auto quiet = server_.run({gets}, given_.round_time).without_errors().by_traffic[0];
    server_.run({sets}, given_.round_time / 2).without_errors();
    const double cleaned_before = server_.storage("cleaned_segments");
    const load_result both = server_.run({gets, sets}, given_.round_time).without_errors();

    const double quiet_p99 = percentile(quiet.latency_us, 0.99);
    const double p99 = percentile(both.by_traffic[0].latency_us, 0.99);
    return {{"p99_over_quiet", p99 / quiet_p99},
            {"p99_us", p99},
            {"quiet_p99_us", quiet_p99},
            {"p50_us", percentile(both.by_traffic[0].latency_us, 0.5)},
            {"quiet_p50_us", percentile(quiet.latency_us, 0.5)},
            {"sets_per_second", both.per_second(1)},
            {"cleaned_segments", server_.storage("cleaned_segments") - cleaned_before}};
  }

private:
  struct write_counts {
    double device_bytes;
    double payload_bytes;
  };

  // In steps of a thousandth, since only the server knows what a record takes with its overhead.
  void fill() {
    traffic step = sets_;
    step.keys = records_in(0.001);
    for (; server_.storage("live_bytes") < fullness * capacity_; step.first_key += step.keys) {
      server_.sweep(step);
    }
    sets_.keys = step.first_key;
    server_.settle();
  }

  std::uint64_t records_in(double capacities) const {
    return static_cast<std::uint64_t>(
        std::ceil(capacities * capacity_ / static_cast<double>(key_bytes + sets_.value_bytes)));
  }

  load_result write(double capacities) {
    traffic part = sets_;
    part.requests = records_in(capacities);
    load_result load = server_.run({part});
    errors_ += static_cast<double>(load.by_traffic[0].errors);
    return load;
  }

  write_counts write_counts_now() {
    return {server_.storage("device_written_bytes"), server_.storage("payload_bytes")};
  }

  double amplification_since(const write_counts& then) {
    const write_counts now = write_counts_now();
    return (now.device_bytes - then.device_bytes) / (now.payload_bytes - then.payload_bytes);
  }

  const server_conditions& given_;
  measured_server server_;
  double capacity_;
  traffic sets_;
  double errors_ = 0;
  double peak_per_second_ = 0;
};

}  // namespace

void measure_overwrites(const local::engine& ours, const server_conditions& given, report& out) {
  overwritten_store store(ours, given);
  comparison writes{"overwrite", "random SETs for three times the capacity, once"};
  writes.add("slotwise", store.overwrite());
  out.publish(std::move(writes));

  comparison reads{
      "overwrite-latency",
      fmt::format("then {} GETs a second, alone and beside a quarter of the peak SET rate",
                  gets_per_second)};
  for (std::size_t round = 0; round < given.rounds; ++round) {
    reads.add("slotwise", store.latency_round());
  }
  out.publish(std::move(reads));
}

}  // namespace slotwise::bench
