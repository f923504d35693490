// Three standalone servers, reached directly and through twemproxy.
#include <unistd.h>

#include <atomic>
#include <deque>
#include <thread>

#include <fmt/core.h>

#include <slotwise/client.hpp>
#include <slotwise/local/server.hpp>
#include <slotwise/local/stream.hpp>
#include <slotwise/local/twemproxy.hpp>
#include <slotwise/resp/writer.hpp>

#include "clients/incidents.hpp"
#include "clients/offered_load.hpp"

namespace slotwise::bench {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t pool_size = 5;
constexpr std::chrono::milliseconds deadline = 250ms;

/// Makes one GET for the thread with this number, and says whether a value came.
using pooled_get = std::function<bool(std::size_t thread, const std::string& key)>;

// Five threads take 1,000 GETs a second from one queue. Gives the share that were answered in time.
double percent_answered(const load_shape& shape, clock::duration time, const pooled_get& get) {
  const auto calls = static_cast<std::uint64_t>(time / 1ms);
  const auto began = clock::now();
  std::atomic<std::uint64_t> next = 0;
  std::atomic<std::uint64_t> answered = 0;
  const auto work = [&](std::size_t thread) {
    for (std::uint64_t call = next++; call < calls; call = next++) {
      const auto due = began + std::chrono::milliseconds(call);
      const auto in_time = [&] { return clock::now() < due + deadline; };
      std::this_thread::sleep_until(due);
      const auto key = fmt::format("{}{:08}", shape.key_prefix, call % shape.keys);
      if (in_time() && get(thread, key) && in_time()) ++answered;
    }
  };
  std::vector<std::jthread> threads;
  while (threads.size() < pool_size) threads.emplace_back(work, threads.size());
  threads.clear();
  return 100 * static_cast<double>(answered) / static_cast<double>(calls);
}

class proxied_servers {
public:
  explicit proxied_servers(const client_conditions& given)
      : given_(given),
        shape_{.write_percent = 10, .value_bytes = given.value_bytes, .per_second = 10'000} {
    std::vector<std::string> pool;
    while (servers_.size() < 3) {
      const local::server& made = servers_.emplace_back(
          local::server_options{.engine = local::require_engine(), .cpus = given.cpus.server_cpus});
      pool.push_back(made.address().to_string() + ":1");
      url_ += pool.back() + ',';
    }
    url_ += "?sharding=ketama&ketama_hash=md5";
    const std::vector<std::string> settings{"hash: md5", "distribution: ketama",
                                            fmt::format("timeout: {}", deadline.count())};
    proxy_.emplace(pool, settings, given.cpus.server_cpus);
    offered_load(options::parse(url_).value()).fill(shape_);
  }

  figures direct() {
    offered_load load(options::parse(url_).value());
    auto db = client::connect(fmt::format("{}&timeout={}ms", url_, deadline.count())).value();
    return measure(load, [&](std::size_t, const std::string& key) {
      return db.get(key).value_or(std::nullopt).has_value();
    });
  }

  figures through_proxy() {
    offered_load load(proxy_->address());
    std::vector<local::stream> pool;
    while (pool.size() < pool_size) pool.emplace_back(proxy_->address(), 10s);
    return measure(load, [&](std::size_t thread, const std::string& key) {
      std::string bytes;
      resp::append_command(bytes, {"GET", key});
      pool[thread].send(std::exchange(bytes, {}), 10s);
      // The proxy answers with an error when its own timeout is up.
      const std::size_t whole = resp::string_bytes(shape_.value_bytes);
      while (bytes.size() < whole && !(bytes.starts_with('-') && bytes.ends_with("\r\n"))) {
        if (pool[thread].receive(bytes, 10s) != local::stream::outcome::done) return false;
      }
      return bytes.starts_with('$');
    });
  }

private:
  double cpu_seconds_of_all() const {
    double total = cpu_seconds_of(::getpid()) + cpu_seconds_of(proxy_->pid());
    for (const local::server& each : servers_) total += cpu_seconds_of(each.pid());
    return total;
  }

  figures measure(offered_load& load, const pooled_get& get) {
    load.run(shape_, given_.round_time / 5);
    const double cpu_before = cpu_seconds_of_all();
    const load_outcome healthy = load.run(shape_, given_.round_time).complete();
    const double cpu = cpu_seconds_of_all() - cpu_before;

    const double before = percent_answered(shape_, given_.round_time / 4, get);
    servers_.front().freeze();
    const double frozen = percent_answered(shape_, 2 * given_.round_time, get);
    servers_.front().thaw();
    return {{"p99_us", percentile(healthy.latency_us, 0.99)},
            {"p50_us", percentile(healthy.latency_us, 0.5)},
            {"cpu_s_per_million", 1e6 * cpu / static_cast<double>(healthy.calls)},
            {"answered_percent", before},
            {"while_frozen_percent", frozen}};
  }

  const client_conditions& given_;
  load_shape shape_;
  std::deque<local::server> servers_;
  std::optional<local::twemproxy> proxy_;
  std::string url_ = "valkey://";
};

}  // namespace

void compare_with_proxy(const client_conditions& given, comparison& results) {
  if (!local::twemproxy::program()) return;
  proxied_servers servers(given);
  for (std::size_t round = 0; round < given.rounds; ++round) {
    results.add("slotwise", servers.direct());
    results.add("twemproxy", servers.through_proxy());
  }
}

}  // namespace slotwise::bench
