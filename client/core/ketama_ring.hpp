// Placing keys on independent servers, where twemproxy's ketama distribution would.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/options.hpp>
#include <slotwise/topology.hpp>

namespace slotwise::core {

/// Each server has points on a circle of hashes, and a key goes to the first point at or after its
/// own hash. So that the rest of the client sees a cluster, each server also gets a range of slots
/// in proportion to its share of the circle, and a key's slot is one of its server's.
class ketama_ring final : public proto::key_placement {
public:
  /// `settings` are valid. Fails if OpenSSL has no MD5.
  static result<std::shared_ptr<const ketama_ring>> make(const options& settings);

  hash_slot slot_of(std::string_view key) const override;
  bool share_a_server(std::span<const std::string_view> keys) const;

  /// One for each address.
  const std::vector<shard>& shards() const noexcept { return shards_; }

private:
  struct point {
    std::uint32_t position;
    std::uint16_t rank;  // Of its server's name.
    std::uint16_t shard;
  };

  explicit ketama_ring(const options& settings);
  void add_points(std::vector<ketama_server> servers);
  void share_out_slots();
  std::uint32_t position_of(std::string_view key) const;
  std::uint32_t shard_at(std::uint32_t position) const;

  key_hash hash_;
  std::string hash_tag_;
  std::vector<shard> shards_;
  std::vector<point> points_;
};

}  // namespace slotwise::core
