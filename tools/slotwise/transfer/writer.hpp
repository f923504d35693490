// Writing keys to the target, such that each appears whole or not at all, and replaces nothing
// unasked.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "transfer/database.hpp"
#include "transfer/ledger.hpp"
#include "transfer/outcome.hpp"
#include "transfer/record.hpp"

namespace slotwise::program::transfer {

/// A collection is built under a staging name in its own slot, and then renamed. For any thread.
class writer {
public:
  /// `job` goes into the staging names. Of the keys that are in the way it replaces those in
  /// `own`, to which it adds what it writes; without a ledger, it replaces all.
  writer(database& target, std::uint64_t job, ledger* own, std::chrono::nanoseconds ttl_tolerance);

  /// An outcome for each record.
  std::vector<outcome> write(std::span<record> group);

  /// Deletes the staging keys that earlier runs of the job left.
  void sweep();

private:
  struct task;

  void look_for_obstacles(std::vector<task>& tasks);
  void build_small(std::vector<task>& tasks);
  void build_large(task& large);
  void publish(std::span<task> tasks);
  void require_support(const record& value, const piece& next) const;
  std::string staging_name(const std::string& key);

  database& target_;
  std::string job_prefix_;
  ledger* own_;
  std::chrono::nanoseconds ttl_tolerance_;
  std::atomic<std::uint64_t> next_name_;
};

}  // namespace slotwise::program::transfer
