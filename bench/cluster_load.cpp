// Rounds of an offered load, and their figures.
#include "cluster_load.hpp"

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

namespace slotwise::bench {
namespace {

figures figures_of(const load_outcome& round) {
  const auto calls = static_cast<double>(round.calls);
  const auto failed = static_cast<double>(round.failed);
  return {{"answered_per_second", (calls - failed) / round.seconds},
          {"p50_us", percentile(round.latency_us, 0.5)},
          {"p99_us", percentile(round.latency_us, 0.99)},
          {"p999_us", percentile(round.latency_us, 0.999)},
          {"cpu_us_per_call", 1e6 * round.cpu_seconds / calls}};
}

}  // namespace

bool measure_cluster(const cluster_load& wanted, report& out) {
  const load_shape& shape = wanted.shape;
  offered_load load(wanted.settings);
  const std::string mix =
      fmt::format("{}% SETs, {}", shape.write_percent,
                  shape.per_second ? fmt::format("{} calls a second", *shape.per_second)
                                   : fmt::format("{} calls in flight", shape.in_flight));
  out.say(fmt::format("{}; {} keys from {}00000000, {}; values of {} bytes; {} rounds of {}.", mix,
                      shape.keys, proto::printable(shape.key_prefix),
                      shape.choice == key_choice::zipf ? "by Zipf's law" : "uniformly",
                      shape.value_bytes, wanted.rounds, format_duration(wanted.round_time)));
  if (wanted.fill) load.fill(shape);

  comparison results{"load", mix};
  load_outcome all;
  for (std::size_t round = 0; round < wanted.rounds; ++round) {
    const load_outcome outcome = load.run(shape, wanted.round_time);
    results.add("slotwise", figures_of(outcome));
    if (all.failed == 0) all.first_error = outcome.first_error;
    all.calls += outcome.calls;
    all.failed += outcome.failed;
    all.missing += outcome.missing;
  }
  out.publish(std::move(results));

  // A median would hide the one round in which things went wrong.
  comparison totals{"totals", "of all rounds"};
  totals.add("slotwise", {{"calls", static_cast<double>(all.calls)},
                          {"failed", static_cast<double>(all.failed)},
                          {"missing", static_cast<double>(all.missing)}});
  out.publish(std::move(totals));
  if (all.failed > 0) out.say("The first call that FAILED: " + proto::printable(all.first_error));
  return all.failed == 0;
}

}  // namespace slotwise::bench
