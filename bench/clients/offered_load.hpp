// A mix of GETs and SETs from one loop, at a given rate or as fast as they are answered.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/options.hpp>

#include "meters.hpp"

namespace slotwise::bench {

enum class key_choice : std::uint8_t { uniform, zipf, in_order };

struct load_shape {
  std::string key_prefix = "key:";  ///< Before a number of eight digits or more.
  std::uint64_t keys = 20'000;
  key_choice choice = key_choice::uniform;
  double write_percent = 0;
  std::size_t value_bytes = 100;
  /// If set, calls fall due at random at this mean rate, whatever became of earlier ones, and their
  /// latency counts from then. Otherwise `in_flight` calls are kept under way.
  std::optional<double> per_second;
  std::size_t in_flight = 256;
  /// If set, only the calls for keys that pass are counted.
  std::function<bool(std::string_view key)> counts;
};

struct load_outcome {
  static constexpr std::size_t max_samples = 1'000'000;

  std::uint64_t calls = 0;
  std::uint64_t failed = 0;
  std::uint64_t missing = 0;  ///< GETs that found no value.
  std::string first_error;
  std::vector<double> latency_us;  ///< A uniform sample of the calls that were answered.
  double seconds = 0;
  double cpu_seconds = 0;

  /// Throws if any call failed or found nothing. Figures from failing calls would be lies.
  const load_outcome& complete() const;
};

/// Its SETs expire after an hour, so that it leaves nothing behind on somebody's cluster.
class offered_load {
public:
  /// Through an async_client. Throws unless that connects.
  explicit offered_load(const options& settings);
  /// On one bare pipelined connection, the least that the client of a proxy can be.
  explicit offered_load(const address& proxy);
  ~offered_load();

  /// Sets every key of `shape`.
  void fill(load_shape shape);

  /// Makes calls for `time`, and waits for their ends.
  load_outcome run(const load_shape& shape, clock::duration time);

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace slotwise::bench
