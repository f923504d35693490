// The load generator: one epoll loop that patches requests encoded beforehand, and checks every
// reply.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>

namespace slotwise::bench {

enum class verb : std::uint8_t { get, set, set_with_ttl, other };

/// What `verb::other` sends for a key's number, and must get back. Each appends RESP.
struct dialogue {
  static constexpr char any_byte = '?';  ///< In a reply.

  std::function<void(std::uint64_t key, std::string& out)> request;
  std::function<void(std::uint64_t key, std::string& out)> reply;
};

/// Requests of one kind, on connections of their own.
struct traffic {
  verb what = verb::get;
  std::size_t value_bytes = 0;
  std::uint64_t first_key = 0;
  std::uint64_t keys = 0;
  bool in_order = false;  ///< Otherwise each connection draws keys from a sequence of its own.

  std::size_t connections = 80;
  std::size_t depth = 1;  ///< Requests in flight on each.
  /// If set, requests fall due at random at this mean rate, whatever became of earlier ones.
  std::optional<double> per_second;
  std::uint64_t requests = std::numeric_limits<std::uint64_t>::max();
  dialogue other = {};
};

struct traffic_result {
  std::uint64_t answered = 0;  ///< Errors too.
  std::uint64_t errors = 0;
  std::string first_error;
  std::vector<double> latency_us;  ///< From when each was due. Only with `per_second`.
};

struct load_result {
  std::vector<traffic_result> by_traffic;
  double seconds = 0;
  double cpu_seconds = 0;  ///< The generator's own.

  double per_second(std::size_t index = 0) const {
    return static_cast<double>(by_traffic.at(index).answered) / seconds;
  }

  /// Throws if any reply was an error. Figures from failing calls would be lies.
  const load_result& without_errors() const;
};

/// Runs until all requests are made or `time` is up, and waits for their replies. Throws on a wrong
/// value, a lost connection, a minute of silence, or after `stop_loads_on_interrupt` a signal.
load_result run_load(const address& server, const std::vector<traffic>& mix,
                     std::chrono::duration<double> time = std::chrono::hours(24));

/// Sends a request for each key of `shape`, in order and pipelined. Throws on any error.
void sweep_keys(const address& server, traffic shape);

/// Makes SIGINT and SIGTERM end a load with an exception, so that gigabytes of files get removed.
void stop_loads_on_interrupt();

}  // namespace slotwise::bench
