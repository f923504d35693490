// What a job tells its user, as text or as lines of JSON: progress, problems and totals.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "subcommands.hpp"
#include "transfer/outcome.hpp"

namespace slotwise::program::transfer {

/// For any thread. Problems are printed as they come, and not kept.
class report {
public:
  /// `shown` are the fates that the job's keys can meet.
  report(bool as_json, std::vector<fate> shown);

  /// Begins a pass over about `expected` keys, of which earlier runs have done `done`.
  void begin(std::string_view activity, std::uint64_t expected, std::uint64_t done = 0);

  void add(const std::string& key, const outcome& end);
  void add_bytes(std::uint64_t bytes) noexcept { bytes_ += bytes; }

  std::uint64_t count(fate what) const { return counts_.at(static_cast<std::size_t>(what)); }

  void print_progress();

  /// Prints the totals. The job has failed if any key was a problem, or unless `is_complete`.
  exit_status finish(bool is_complete = true);

private:
  double seconds() const;

  bool json_;
  std::vector<fate> shown_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::array<std::atomic<std::uint64_t>, counted_fates> counts_{};
  std::atomic<std::uint64_t> bytes_ = 0;

  std::string activity_;
  double begun_at_ = 0;
  std::uint64_t expected_ = 0;
  std::uint64_t done_earlier_ = 0;
  std::atomic<std::uint64_t> done_ = 0;

  std::mutex output_;
};

}  // namespace slotwise::program::transfer
