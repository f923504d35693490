// The cluster under test, the keys in it, and random sequences of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/local/cluster.hpp>

namespace slotwise::bench {

/// Where the client may run, and where the servers do, so that they do not take each other's time.
struct placement {
  std::vector<int> client_cpus;
  std::vector<int> server_cpus;

  /// Gives this process the last of its CPUs, and the servers the rest. With one, they share it.
  static placement claim();
};

/// Three shards, each with `replicas`, that hold `key_count` values of `value_bytes` each.
class data_set {
public:
  static constexpr std::size_t key_count = 20'000;

  data_set(const placement& cpus, std::size_t value_bytes, std::size_t replicas = 0);

  local::cluster& cluster() noexcept { return cluster_; }
  const std::vector<address>& primaries() const noexcept { return primaries_; }
  const std::string& url() const noexcept { return url_; }
  const std::string& key(std::size_t index) const noexcept { return keys_[index]; }
  std::size_t value_bytes() const noexcept { return value_bytes_; }

  /// For the clients that cannot route: the index in primaries() for `key`.
  std::size_t shard_of(std::string_view key) const { return cluster_.shard_of(key); }

  /// Ends the program unless a GET gave a whole value. Figures from failing calls would be lies.
  void check(std::size_t reply_bytes) const {
    if (reply_bytes != value_bytes_) wrong_reply();
  }

private:
  [[noreturn]] static void wrong_reply();

  local::cluster cluster_;
  std::vector<address> primaries_;
  std::string url_;
  std::vector<std::string> keys_;
  std::size_t value_bytes_;
};

/// Uniformly random keys. Each sequence has a seed of its own.
class key_sequence {
public:
  explicit key_sequence(const data_set& data) : data_(&data), random_(std::random_device()()) {}

  /// Of the first 64 keys, which stay in the processor's caches.
  const std::string& next_hot() noexcept { return data_->key(random_() % 64); }

  std::size_t next_index() noexcept { return random_() % data_set::key_count; }
  const std::string& next() noexcept { return data_->key(next_index()); }

private:
  const data_set* data_;
  std::minstd_rand random_;
};

}  // namespace slotwise::bench
