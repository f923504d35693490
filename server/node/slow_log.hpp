// The latest commands that took long, for SLOWLOG.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::server {

struct slow_command {
  std::uint64_t id = 0;
  std::chrono::system_clock::time_point when;
  std::chrono::microseconds time{};
  std::vector<std::string> words;
  std::string client_address;
  std::string client_name;
};

/// Safe to use from any thread.
class slow_log {
public:
  static constexpr std::size_t max_entries = 100'000;
  static constexpr std::size_t max_words = 32;
  static constexpr std::size_t max_word_bytes = 128;

  slow_log(std::chrono::microseconds threshold, std::size_t capacity) noexcept
      : threshold_(threshold), capacity_(capacity) {}

  /// One relaxed load.
  bool is_slow(std::chrono::nanoseconds time) const noexcept {
    const auto least = threshold();
    return least.count() >= 0 && std::chrono::floor<std::chrono::microseconds>(time) >= least;
  }

  /// Keeps a shortened copy of `words`, without the secrets of AUTH, HELLO and CONFIG SET.
  void record(std::span<const std::string_view> words, std::chrono::nanoseconds time,
              std::string client_address, std::string client_name);

  std::vector<slow_command> latest(std::size_t count) const;  ///< The newest comes first.
  std::size_t size() const;
  void clear();

  /// Negative if nothing is logged.
  std::chrono::microseconds threshold() const noexcept {
    return threshold_.load(std::memory_order_relaxed);
  }
  void set_threshold(std::chrono::microseconds least) noexcept { threshold_ = least; }

  std::size_t capacity() const;
  void set_capacity(std::size_t entries);

private:
  std::atomic<std::chrono::microseconds> threshold_;
  mutable std::mutex mutex_;
  std::size_t capacity_;
  std::uint64_t next_id_ = 0;
  std::deque<slow_command> entries_;
};

}  // namespace slotwise::server
