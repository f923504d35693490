// The kinds of work that the contenders are compared on. Each warms up before it is timed.
#include "clients/workloads.hpp"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <numeric>
#include <thread>

namespace slotwise::bench {
namespace {

constexpr std::size_t window = 256;
constexpr std::size_t calling_threads = 64;
constexpr std::size_t fan_out_keys = 200;
constexpr int warm_up_divisor = 5;

double cpu_microseconds() { return 1e6 * cpu_seconds_of(::getpid()); }

struct timing {
  std::vector<double> step_us;
  double cpu_us_per_step = 0;
};

// Repeats `step`, one at a time, for about `time`.
timing repeat(clock::duration time, const auto& step) {
  for (const auto warm = clock::now() + time / warm_up_divisor; clock::now() < warm;) step();
  timing taken;
  const double cpu_before = cpu_microseconds();
  auto began = clock::now();
  for (const auto end = began + time; began < end;) {
    step();
    const auto ended = clock::now();
    taken.step_us.push_back(in_microseconds(ended - std::exchange(began, ended)));
  }
  taken.cpu_us_per_step =
      (cpu_microseconds() - cpu_before) / static_cast<double>(taken.step_us.size());
  return taken;
}

figures latencies(const timing& taken) {
  return {{"p50_us", percentile(taken.step_us, 0.5)},
          {"p99_us", percentile(taken.step_us, 0.99)},
          {"cpu_us", taken.cpu_us_per_step}};
}

std::optional<figures> pipelined(const contender& who, const data_set& data, clock::duration time) {
  if (data.shape().tls && !who.tls) return std::nullopt;
  const std::size_t gets_per_step = data.value_bytes() < 4096 ? 100'000 : 10'000;
  const auto gets = static_cast<double>(gets_per_step);
  const auto client = who.pipelining(data);
  key_sequence keys(data);
  const timing taken = repeat(time, [&] { client->pipeline(keys, window, gets_per_step); });
  const double mean_us = std::reduce(taken.step_us.begin(), taken.step_us.end()) /
                         static_cast<double>(taken.step_us.size());
  return figures{{"cpu_us_per_get", taken.cpu_us_per_step / gets},
                 {"gets_per_second", 1e6 * gets / mean_us}};
}

std::optional<figures> threaded(const contender& who, const data_set& data, clock::duration time) {
  const auto client = !who.variant ? who.blocking(data, calling_threads) : nullptr;
  if (!client) return std::nullopt;
  return call_from_threads(*client, data, time);
}

std::optional<figures> one_at_a_time(const contender& who, const data_set& data,
                                     clock::duration time) {
  if (who.variant) return std::nullopt;
  const auto client = who.blocking(data, 1);
  key_sequence keys(data);
  return latencies(repeat(time, [&] { client->get(0, keys); }));
}

std::optional<figures> fanned_out(const contender& who, const data_set& data,
                                  clock::duration time) {
  if (who.variant) return std::nullopt;
  const auto client = who.pipelining(data);
  key_sequence keys(data);
  return latencies(repeat(time, [&] { client->fan_out(keys, fan_out_keys); }));
}

std::optional<figures> allocations(const contender& who, const data_set& data, clock::duration) {
  constexpr std::size_t gets = 2000;
  key_sequence keys(data);
  const auto per_get = [](std::size_t count, const std::function<void()>& work) {
    work();
    const auto made = allocations_during(work);
    return made ? static_cast<double>(*made) / static_cast<double>(count) : std::nan("");
  };
  const auto pipelining = who.pipelining(data);
  figures counted{{"per_async_get",
                   per_get(10 * gets, [&] { pipelining->pipeline(keys, window, 10 * gets); })}};
  if (who.blocking) {
    const auto blocking = who.blocking(data, 1);
    counted.emplace_back("per_blocking_get", per_get(gets, [&] {
                           for (std::size_t i = 0; i < gets; ++i) blocking->get(0, keys);
                         }));
  }
  return counted;
}

std::optional<figures> cache_hits(const contender& who, const data_set& data,
                                  clock::duration time) {
  constexpr std::size_t hits_per_step = 100'000;
  if (!who.caching) return std::nullopt;
  const auto client = who.caching(data);
  key_sequence keys(data);
  const auto ns_per_hit = [&](bool hot) {
    const timing taken = repeat(time, [&] { client->hit(keys, hot, hits_per_step); });
    return 1e3 * taken.cpu_us_per_step / hits_per_step;
  };
  return figures{{"cpu_ns_per_hit", ns_per_hit(false)}, {"of_64_hot_keys", ns_per_hit(true)}};
}

}  // namespace

figures call_from_threads(blocking_client& client, const data_set& data, clock::duration time) {
  std::atomic<std::uint64_t> gets{0};
  std::vector<std::jthread> threads;
  threads.reserve(calling_threads);
  for (std::size_t number = 0; number < calling_threads; ++number) {
    threads.emplace_back([&, number](const std::stop_token& stop) {
      for (key_sequence keys(data); !stop.stop_requested();
           gets.fetch_add(1, std::memory_order_relaxed)) {
        client.get(number, keys);
      }
    });
  }
  std::this_thread::sleep_for(time / warm_up_divisor);
  const auto began = clock::now();
  const double cpu_before = cpu_microseconds();
  gets = 0;
  std::this_thread::sleep_for(time);
  const auto count = static_cast<double>(gets.load());
  figures measured{{"gets_per_second", count / in_seconds(clock::now() - began)},
                   {"cpu_us_per_get", (cpu_microseconds() - cpu_before) / count}};
  for (std::jthread& each : threads) each.request_stop();
  return measured;
}

std::vector<workload> all_workloads() {
  const std::vector<std::string> cost_and_rate{"cpu_us_per_get", "gets_per_second"};
  const std::vector<std::string> median_and_tail{"p50_us", "p99_us"};
  return {{"async", "256 GETs in flight", pipelined, cost_and_rate},
          {"allocations", "calls of malloc and its kin, in any thread", allocations},
          {"threads", "64 threads, blocking GET", threaded},
          {"single", "one blocking GET at a time", one_at_a_time, median_and_tail},
          {"fan-out", "200 random keys at a time", fanned_out, median_and_tail},
          {"cache-hit", "one blocking GET at a time, from the near cache", cache_hits},
          {"tls", "256 GETs in flight, over TLS", pipelined, cost_and_rate, true},
          {"large", "256 GETs of 16 KiB in flight", pipelined, cost_and_rate, false, 16 << 10}};
}

}  // namespace slotwise::bench
