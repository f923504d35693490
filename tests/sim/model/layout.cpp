// Laying out a cluster, and describing it as Valkey does.
#include "sim/model/layout.hpp"

#include <algorithm>

#include <slotwise/resp/writer.hpp>

namespace slotwise::sim {
namespace {

void append_node(std::string& out, const node_info& node, bool resp3, bool with_zone) {
  resp::append_header(out, '*', 4);
  resp::append_string(out, node.endpoint.host);
  resp::append_header(out, ':', node.endpoint.port);
  resp::append_string(out, node.id.text);
  const int details = with_zone ? 1 : 0;
  resp::append_header(out, resp3 ? '%' : '*', resp3 ? details : 2 * details);
  if (!with_zone) return;
  resp::append_string(out, "availability-zone");
  resp::append_string(out, node.zone);
}

}  // namespace

layout::layout(cluster_shape shape) : copies(shape.copies), owners(slot_count) {
  for (std::size_t shard = 0; shard < shape.shards + shape.spare_shards; ++shard) {
    primaries.push_back(members.size());
    for (std::size_t copy = 0; copy < copies; ++copy) {
      members.push_back({.id = make_node_id(members.size()),
                         .endpoint = make_address(members.size()),
                         .zone = zones.at((shard + copy) % zones.size())});
    }
  }
  failed.resize(members.size());
  const auto start_of = [&](std::size_t shard) {
    return owners.begin() + static_cast<std::ptrdiff_t>(shard * slot_count / shape.shards);
  };
  for (std::size_t shard = 0; shard < shape.shards; ++shard) {
    std::fill(start_of(shard), start_of(shard + 1), static_cast<std::uint16_t>(shard));
  }
}

std::string layout::slots_reply(bool resp3, bool with_zones, std::size_t shard_limit) const {
  std::string body;
  std::int64_t ranges = 0;
  const std::uint16_t* const owner = owners.data();
  for (std::size_t first = 0, end = 0; first < slot_count; first = end) {
    const std::size_t shard = owner[first];
    while (end < slot_count && owner[end] == shard) ++end;
    if (shard >= shard_limit) continue;

    std::vector<std::size_t> listed{primaries[shard]};
    for (std::size_t server = shard * copies; server < (shard + 1) * copies; ++server) {
      if (!is_primary(server) && !failed[server]) listed.push_back(server);
    }
    ++ranges;
    resp::append_header(body, '*', 2 + std::ssize(listed));
    resp::append_header(body, ':', static_cast<std::int64_t>(first));
    resp::append_header(body, ':', static_cast<std::int64_t>(end - 1));
    for (const std::size_t server : listed) append_node(body, members[server], resp3, with_zones);
  }
  return '*' + std::to_string(ranges) + "\r\n" + body;
}

node_id make_node_id(std::size_t serial) {
  constexpr std::size_t id_length = 40;
  const std::string digits = std::to_string(serial);
  return {std::string(id_length - digits.size(), 'a') + digits};
}

address make_address(std::size_t serial) {
  return {"10.0." + std::to_string(serial / 250) + '.' + std::to_string(serial % 250), 6379};
}

const std::string& key_in(hash_slot slot) {
  static const std::vector<std::string> keys = [] {
    std::vector<std::string> found(slot_count);
    for (std::size_t serial = 0, missing = slot_count; missing > 0; ++serial) {
      std::string key = 'k' + std::to_string(serial);
      std::string& place = found[to_index(slot_of(key))];
      if (!place.empty()) continue;
      place = std::move(key);
      --missing;
    }
    return found;
  }();
  return keys[to_index(slot)];
}

}  // namespace slotwise::sim
