// A crash can only make a ledger forget, and a key that it has forgotten is left alone.
#include "transfer/ledger.hpp"

#include <algorithm>
#include <utility>

#include "transfer/file_bytes.hpp"

namespace slotwise::program::transfer {

ledger::ledger(std::filesystem::path file, const std::string& if_taken, std::size_t run_length)
    : file_(std::move(file)), descriptor_(lock_file(file_, if_taken)), run_length_(run_length) {
  const std::uint64_t entries = std::filesystem::file_size(file_) / 8;
  sorted_runs_ = entries == 0 ? 0 : (entries - 1) / run_length_;
  const std::string bytes =
      read_at(descriptor_, sorted_runs_ * run_length_ * 8, run_length_ * 8, file_);
  for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
    last_run_.push_back(fixed_at(bytes, at));
  }
}

void ledger::clear() {
  const std::scoped_lock lock(mutex_);
  cut_to(descriptor_, 0, file_);
  sorted_runs_ = 0;
  last_run_.clear();
}

void ledger::write_last_run_from(std::size_t first) {
  std::string bytes;
  for (const std::uint64_t each : std::span(last_run_).subspan(first)) append_fixed(bytes, each);
  write_at(descriptor_, ((sorted_runs_ * run_length_) + first) * 8, bytes, file_);
}

void ledger::add(std::span<const std::uint64_t> fingerprints) {
  const std::scoped_lock lock(mutex_);
  while (!fingerprints.empty()) {
    if (last_run_.size() == run_length_) {
      std::ranges::sort(last_run_);
      write_last_run_from(0);
      ++sorted_runs_;
      last_run_.clear();
    }
    const std::size_t first = last_run_.size();
    const auto fitting = fingerprints.first(std::min(fingerprints.size(), run_length_ - first));
    last_run_.insert(last_run_.end(), fitting.begin(), fitting.end());
    write_last_run_from(first);
    fingerprints = fingerprints.subspan(fitting.size());
  }
}

std::uint64_t ledger::entry_at(std::uint64_t index) const {
  return fixed_at(read_at(descriptor_, index * 8, 8, file_), 0);
}

bool ledger::has(std::uint64_t fingerprint) {
  std::unique_lock lock(mutex_);
  if (std::ranges::find(last_run_, fingerprint) != last_run_.end()) return true;
  std::uint64_t run = sorted_runs_;
  lock.unlock();
  while (run-- > 0) {
    for (std::uint64_t low = run * run_length_, high = low + run_length_; low < high;) {
      const std::uint64_t middle = low + ((high - low) / 2);
      const std::uint64_t found = entry_at(middle);
      if (found == fingerprint) return true;
      if (found < fingerprint) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
  }
  return false;
}

}  // namespace slotwise::program::transfer
