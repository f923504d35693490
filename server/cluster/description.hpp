// The one model of a cluster, and its JSON form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/topology.hpp>

namespace slotwise::server {

/// Why a description cannot be used. The text names the place, the cause and the cure.
class topology_error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// Rises with every change to a cluster.
enum class cluster_epoch : std::uint64_t {};

constexpr std::uint64_t to_number(cluster_epoch epoch) noexcept {
  return static_cast<std::uint64_t>(epoch);
}

enum class node_health : std::uint8_t { online, loading, failed };

struct node_description : node_info {
  node_role role = node_role::primary;
  node_health health = node_health::online;

  bool operator==(const node_description&) const = default;
};

struct shard_description {
  std::string id;
  std::vector<slot_range> slots;
  std::vector<node_description> nodes;

  /// A valid shard has exactly one.
  const node_description& primary() const noexcept;
  std::size_t slot_total() const noexcept;

  bool operator==(const shard_description&) const = default;
};

struct cluster_description {
  static constexpr int format_version = 1;

  cluster_epoch epoch{1};
  std::vector<shard_description> shards;

  bool operator==(const cluster_description&) const = default;
};

bool is_id(std::string_view text) noexcept;
bool is_zone(std::string_view text);

// What to say of a name that does not pass. The limits keep INFO and CLUSTER NODES parseable.
inline constexpr std::string_view id_rule = "must be 40 hexadecimal digits, in lower case";
inline constexpr std::string_view zone_rule =
    "must be up to 255 bytes of UTF-8, with no space, comma or control character";
inline constexpr std::string_view host_name_rule =
    "must be a host name: up to 253 letters, digits, '-', '_' and '.'";

/// The id of what was given none: the same wherever it is derived from the same `name`.
std::string derived_id(std::string_view name);

/// `cluster` with every id filled in, and each shard's slots sorted and joined. Throws
/// `topology_error` if its parts contradict each other.
cluster_description completed(cluster_description cluster);

/// Gives a `completed` description, or throws `topology_error`.
cluster_description parse_description(std::string_view text);

/// Leaves out empty ids, host names and zones.
std::string to_json(const cluster_description& cluster);

}  // namespace slotwise::server
