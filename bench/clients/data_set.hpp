// The cluster under test, the keys in it, and random sequences of them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/local/certificate_authority.hpp>
#include <slotwise/local/cluster.hpp>
#include <slotwise/options.hpp>

#include "placement.hpp"

namespace slotwise::bench {

struct data_shape {
  std::size_t value_bytes = 0;
  std::size_t replicas = 0;  ///< For each shard.
  bool tls = false;

  bool operator==(const data_shape&) const = default;
};

/// Three shards that hold `key_count` values.
class data_set {
public:
  static constexpr std::size_t key_count = 20'000;

  data_set(const placement& cpus, const data_shape& shape);

  local::cluster& cluster() noexcept { return cluster_; }
  const std::vector<address>& primaries() const noexcept { return primaries_; }
  const data_shape& shape() const noexcept { return shape_; }
  /// The file of the CA, which only TLS needs.
  std::string authority() const { return authority_.file(); }
  /// The defaults, and what it takes to connect.
  options settings() const;
  const std::string& key(std::size_t index) const noexcept { return keys_[index]; }
  std::size_t value_bytes() const noexcept { return shape_.value_bytes; }

  /// For the clients that cannot route: the index in primaries() for `key`.
  std::size_t shard_of(std::string_view key) const { return cluster_.shard_of(key); }

  /// Ends the program unless a GET gave a whole value. Figures from failing calls would be lies.
  void check(std::size_t reply_bytes) const {
    if (reply_bytes != shape_.value_bytes) wrong_reply();
  }

private:
  [[noreturn]] static void wrong_reply();

  data_shape shape_;
  local::certificate_authority authority_;
  local::cluster cluster_;
  std::vector<address> primaries_;
  std::vector<std::string> keys_;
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
