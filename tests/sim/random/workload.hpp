// The application of a random run: callers of every kind, on a few hot slots.
#pragma once

#include <functional>
#include <vector>

#include "sim/model/client.hpp"
#include "sim/random/ledger.hpp"

namespace slotwise::sim {

class workload {
public:
  /// No command is longer on the wire.
  static constexpr std::size_t max_command_bytes = 3200;
  static constexpr std::size_t keys_per_slot = 3;

  workload(cluster& servers, client& subject, ledger& books);

  /// Starts async callers and parked threads, which make no new call after `end`.
  void start(time_point end);

  /// Makes one plain call. Successive ones go through every hot slot, as a write and as a read.
  void probe(std::function<void(bool succeeded)> done);

  const std::vector<hash_slot>& hot_slots() const noexcept { return slots_; }
  static std::string key(hash_slot slot, std::size_t index);

private:
  enum class wrapping : std::uint8_t { none, watch, wait };

  struct plan {
    command<reply> work;
    promise terms;
    wrapping inside = wrapping::none;
  };

  void burst();
  void run_thread(const void* thread);
  plan any_call();
  plan read(const std::string& key, read_policy policy) const;
  plan increment(const std::string& key) const;
  plan rare_call(hash_slot slot, const std::string& key);
  plan compound_call(hash_slot slot, const std::string& key);
  std::string mark() const { return '#' + std::to_string(ledger_.next_number()); }
  void submit(plan next, client::caller from, std::function<void(bool)> done);

  cluster& cluster_;
  world& world_;
  client& client_;
  ledger& ledger_;
  std::vector<hash_slot> slots_;
  std::vector<char> threads_;  // Their addresses tell them apart.
  time_point end_;
  duration pause_{};
  std::uint64_t tickets_ = 0;
  std::size_t probes_ = 0;
};

}  // namespace slotwise::sim
