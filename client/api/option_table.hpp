// The one table of options: each one's name in a connection string, its field and its range.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>

#include <slotwise/options.hpp>

namespace slotwise::detail {

// The kinds of value. The ranges keep every sum and product that the client forms from options far
// from overflow, and include both their ends.

/// A value whose type says what is allowed.
struct by_type {};

/// One word of printable ASCII, or nothing.
struct one_word {};

struct count_range {
  std::uint32_t min;
  std::uint32_t max;
};

struct decimal_range {
  double min;
  double max;
};

struct size_range {
  std::uint64_t min = 1;
  static constexpr std::uint64_t max = std::uint64_t{1} << (sizeof(std::size_t) > 4 ? 40U : 30U);
};

struct time_range {
  std::chrono::nanoseconds min = std::chrono::microseconds(1);
  static constexpr std::chrono::nanoseconds max = std::chrono::hours(24);
};

/// Calls `visit(name, field, kind)` for each option of `all`, which may be const.
template <class Options, class Visitor>
void for_each_option(Options& all, const Visitor& visit) {
  visit("seeds", all.seeds, by_type{});
  visit("tls_enabled", all.tls.enabled, by_type{});
  visit("tls_verify", all.tls.verify, by_type{});
  visit("tls_ca", all.tls.ca, by_type{});
  visit("tls_cert", all.tls.cert, by_type{});
  visit("tls_key", all.tls.key, by_type{});
  visit("tls_server_name", all.tls.server_name, one_word{});
  visit("database", all.database, count_range{0, std::numeric_limits<std::int32_t>::max()});
  visit("name", all.name, one_word{});
  visit("protocol", all.protocol, count_range{2, 3});
  visit("lazy_connect", all.lazy_connect, by_type{});

  visit("sharding", all.sharding, by_type{});
  visit("ketama_hash", all.ketama.hash, by_type{});
  visit("ketama_hash_tag", all.ketama.hash_tag, by_type{});

  visit("read", all.read, by_type{});
  visit("zone", all.zone, by_type{});
  visit("zones", all.zones, by_type{});
  visit("hedge", all.hedge, by_type{});
  visit("hedge_min_delay", all.hedge_min_delay, time_range{});

  visit("cache_bytes", all.cache_bytes, size_range{0});
  visit("cache_max_age", all.cache_max_age, time_range{});

  visit("timeout", all.timeout, time_range{});
  visit("connect_timeout", all.connect_timeout, time_range{});
  visit("stall_after", all.stall_after, time_range{});
  visit("slow_after", all.slow_after, time_range{});
  visit("slow_factor", all.slow_factor, decimal_range{0, 1'000});
  visit("dead_after", all.dead_after, time_range{});
  visit("ping_interval", all.ping_interval, time_range{});
  visit("reconnect_min_delay", all.reconnect_min_delay, time_range{});
  visit("reconnect_max_delay", all.reconnect_max_delay, time_range{});

  visit("connections", all.connections, count_range{1, 64});
  visit("max_dedicated_connections", all.max_dedicated_connections, count_range{0, 10'000});
  visit("max_in_flight", all.max_in_flight, count_range{1, 10'000'000});
  visit("max_in_flight_bytes", all.max_in_flight_bytes, size_range{});
  visit("gather_within", all.gather_within, time_range{.min = {}});
  visit("max_queue_bytes", all.max_queue_bytes, size_range{});
  visit("max_reply_bytes", all.max_reply_bytes, size_range{});
  visit("thread_share", all.thread_share, decimal_range{0.01, 1});

  visit("retry_budget", all.retry_budget, decimal_range{0, 1});
  visit("retry_reserve", all.retry_reserve, count_range{0, 10'000'000});

  visit("refresh_interval", all.refresh_interval, time_range{});
  visit("refresh_min_interval", all.refresh_min_interval, time_range{});
  visit("eager_nodes", all.eager_nodes, count_range{0, 100'000});
  visit("verify_node_id", all.verify_node_id, by_type{});

  visit("io_threads", all.io_threads, count_range{1, 64});
}

}  // namespace slotwise::detail
