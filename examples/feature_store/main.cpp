// A prediction service under steady traffic, which reports how it fared. Stall a shard meanwhile.
//
//   feature_store load 127.0.0.1:7000
//   feature_store serve '127.0.0.1:7000?read=zone&zone=az-a' 5s
#include <algorithm>
#include <atomic>
#include <iomanip>
#include <iostream>
#include <span>
#include <sstream>
#include <thread>
#include <vector>

#include <prometheus/text_serializer.h>

#include <slotwise/prometheus.hpp>

#include "model.hpp"

namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr auto between_requests = 10ms;
constexpr int worker_threads = 16;

struct served_request {
  std::chrono::duration<double, std::milli> latency{};
  bool complete = false;
};

/// Requests arrive on schedule whether or not a worker is free, so waiting for one counts as
/// latency. All workers share the one client.
std::vector<served_request> serve(slotwise::client& db, std::size_t requests) {
  std::vector<served_request> served(requests);
  std::atomic<std::size_t> next = 0;
  const auto start = steady_clock::now() + between_requests;
  const auto work = [&] {
    for (std::size_t request = next++; request < requests; request = next++) {
      const auto arrival = start + (static_cast<int>(request) * between_requests);
      std::this_thread::sleep_until(arrival);
      const auto made = feature_store::predict(db, request % feature_store::users);
      served[request] = {steady_clock::now() - arrival, made.defaults_used == 0};
    }
  };
  std::vector<std::thread> workers(worker_threads);
  for (auto& worker : workers) worker = std::thread(work);
  for (auto& worker : workers) worker.join();
  return served;
}

void print_figures(std::vector<served_request> served) {
  std::ranges::sort(served, {}, &served_request::latency);
  const auto ms_at = [&](std::size_t percent) {
    return served[(((served.size() * percent) + 99) / 100) - 1].latency.count();
  };
  const auto complete = std::ranges::count(served, true, &served_request::complete);
  std::cout << std::fixed << std::setprecision(1) << served.size() << " predictions: p50 "
            << ms_at(50) << " ms, p99 " << ms_at(99) << " ms, slowest " << ms_at(100) << " ms\n"
            << complete << " had every feature ("
            << 100 * static_cast<double>(complete) / static_cast<double>(served.size()) << "%)\n";
}

/// A real service would have them scraped: see slotwise::metrics_server.
void print_some_metrics(const slotwise::client& db) {
  const auto collector = slotwise::metrics_collector::create(db.stats()).value();
  std::istringstream page(prometheus::TextSerializer().Serialize(collector->Collect()));
  std::cout << "\nSome of the client's Prometheus metrics:\n";
  for (std::string line; std::getline(page, line);) {
    const bool chosen = line.starts_with("slotwise_client_requests_total") ||
                        line.starts_with("slotwise_client_reads_total") ||
                        line.starts_with("slotwise_client_rerouted_reads_total");
    if (chosen && !line.ends_with(" 0")) std::cout << "  " << line << '\n';
  }
}

int run(std::span<char*> arguments) {
  const std::string_view job = arguments.empty() ? "" : arguments[0];
  if (job == "load" && arguments.size() == 2) {
    auto db = slotwise::client::connect(arguments[1]).value();
    feature_store::load_features(db);
    std::cout << "Stored " << feature_store::features_per_user << " features for each of "
              << feature_store::users << " users.\n";
    return 0;
  }

  const auto length = slotwise::parse_duration(arguments.size() == 3 ? arguments[2] : "");
  if (job != "serve" || !length || *length < between_requests || *length > 1h) {
    std::cerr << "usage: feature_store load URL\n"
                 "       feature_store serve URL TIME    (from 10ms to 1h)\n";
    return 2;
  }
  auto settings = slotwise::options::parse(arguments[1]).value();
  // A node that is silent for a quarter of this is suspect, which leaves time to ask another copy.
  settings.timeout = feature_store::fetch_timeout;
  auto db = slotwise::client::connect(settings).value();
  std::cout << "Serving " << 1s / between_requests << " predictions a second for "
            << slotwise::format_duration(*length) << ".\n"
            << std::flush;
  print_figures(serve(db, *length / between_requests));
  print_some_metrics(db);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  return run({argv + 1, argv + argc});
} catch (const slotwise::bad_result_access& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
