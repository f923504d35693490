// Finds shards and nodes by the names that people give, and names them back.
#include "cluster/names.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <slotwise/local/cluster_keys.hpp>
#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "usage/usage_error.hpp"

namespace slotwise::program {
namespace {

/// More digits than the number of any shard.
constexpr std::size_t least_id_digits = 6;

std::string the_only(const std::vector<std::string>& found, std::string_view kind,
                     std::string_view name) {
  if (found.size() == 1) return found.front();
  throw std::runtime_error(
      found.empty()
          ? fmt::format("there is no {} {}: `slotwise cluster status` lists them", kind, name)
          : fmt::format("{} {}s match {}: give more of the id", found.size(), kind, name));
}

}  // namespace

named_cluster::named_cluster(control::cluster_state state)
    : state_(std::move(state)), shard_ids_(local::shards_in_order(state_)) {
  for (const std::string& id : shard_ids_) numbers_.emplace(id, numbers_.size());
}

void named_cluster::require_created() const {
  if (state_.settings() != nullptr) return;
  throw std::runtime_error(
      "there is no cluster under this prefix in etcd: check --meta, or run `slotwise cluster "
      "create`");
}

std::string named_cluster::find_node(const std::string& name) const {
  const auto place = address::parse(name);
  // Anything else may be a misplaced password, which is not repeated.
  if (place ? !proto::is_host(place->host) : !is_start_of_id(name)) {
    throw usage_error("a node is named by its HOST:PORT, or by 6 or more digits of its id");
  }
  std::vector<std::string> found;
  for (const auto& [id, node] : state_.nodes()) {
    if (place ? node.endpoint == *place : id.starts_with(name)) found.push_back(id);
  }
  // A node that returns with an empty disk has a new id and the address of its former self.
  const auto is_down = [&](const std::string& id) { return !state_.live().contains(id); };
  if (place && !std::ranges::all_of(found, is_down)) std::erase_if(found, is_down);
  return the_only(found, "node", name);
}

std::string named_cluster::find_shard(const std::string& name) const {
  const bool by_id = is_start_of_id(name);
  const auto number = proto::parse_number<std::size_t>(name);
  if (!by_id && !number) {
    throw usage_error("--shard takes a shard's number, or 6 or more digits of its id");
  }
  std::vector<std::string> found;
  for (const auto& [id, its_number] : numbers_) {
    if (by_id ? id.starts_with(name) : its_number == number) found.push_back(id);
  }
  return the_only(found, "shard", name);
}

std::string named_cluster::node_name(std::string_view id) const {
  const address place = state_.info(id).endpoint;
  return place.host.empty() ? short_id(id) : place.to_string();
}

std::string named_cluster::node_and_zone(std::string_view id) const {
  const std::string zone = state_.info(id).zone;
  return zone.empty() ? node_name(id) : fmt::format("{} ({})", node_name(id), zone);
}

std::string named_cluster::shard_name(const std::string& id) const {
  const auto found = numbers_.find(id);
  return "shard " + (found == numbers_.end() ? short_id(id) : std::to_string(found->second));
}

json named_cluster::json_address(std::string_view id) const {
  const address place = state_.info(id).endpoint;
  return place.host.empty() ? json() : json(place.to_string());
}

json named_cluster::json_node(std::string_view id) const {
  return {{"address", json_address(id)}, {"id", id}, {"zone", json_or_null(state_.info(id).zone)}};
}

std::vector<std::string> members_of(const control::shard_record& shard) {
  std::vector<std::string> ids{shard.primary};
  for (const control::replica_record& replica : shard.replicas) ids.push_back(replica.id);
  return ids;
}

bool is_retired(const control::cluster_state& state, const std::string& node) {
  const auto* mark = find(state.standings(), node);
  return mark != nullptr && mark->is == control::standing::retired;
}

bool holds_keys(const control::cluster_state& state, const std::string& node) {
  const auto* report = state.current_report(node);
  return report != nullptr && report->has_keys;
}

bool is_start_of_id(std::string_view name) {
  return name.size() >= least_id_digits &&
         name.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string short_id(std::string_view id) { return std::string(id.substr(0, 8)); }

std::string slots_in_brief(const control::slot_set& slots) {
  constexpr std::size_t most = 6;
  if (slots.size() <= most) return slots.empty() ? "none" : control::to_text(slots);
  return fmt::format("{} and {} more", control::to_text({slots.begin(), slots.begin() + most}),
                     slots.size() - most);
}

std::string zone_warning(std::string_view shard, std::string_view zone) {
  if (zone.empty()) {
    return fmt::format("no copy of {} has a zone, so all may be lost together: give nodes a --zone",
                       shard);
  }
  return fmt::format("losing zone {} would lose {}: give it a replica in another zone", zone,
                     shard);
}

}  // namespace slotwise::program
