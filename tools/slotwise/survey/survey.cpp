// Asking the nodes, one question at a time and all nodes at once.
#include "survey/survey.hpp"

#include <algorithm>
#include <set>
#include <sstream>
#include <string_view>
#include <utility>

#include <slotwise/proto/topology_reply.hpp>

#include "survey/ask_each.hpp"

namespace slotwise::program {
namespace {

/// Any reply, as the time at which it came.
struct arrival {
  std::chrono::steady_clock::time_point time;
};

}  // namespace
}  // namespace slotwise::program

namespace slotwise {

template <>
struct decoder<program::arrival> {
  static bool decode(resp::view /*from*/, program::arrival& to) {
    to.time = std::chrono::steady_clock::now();
    return true;
  }
};

template <>
struct decoder<program::slot_owners> {
  static bool decode(resp::view from, program::slot_owners& to) {
    const auto parsed = proto::parse_cluster_slots(from, "self");
    if (!parsed.map) return false;
    for (const shard& each : parsed.map->shards()) {
      to.by_id[each.primary.id.text] = control::joined(each.slots);
    }
    return true;
  }
};

}  // namespace slotwise

namespace slotwise::program {
namespace {

constexpr int slow_log_entries = 128;

client connect_surveyor(options settings) {
  using namespace std::chrono_literals;
  settings.name = surveyor_name;
  settings.timeout = std::max<options::duration>(settings.timeout, 2s);
  settings.connect_timeout = std::max(settings.connect_timeout, settings.timeout);
  settings.dead_after = std::max(settings.dead_after, settings.timeout);
  settings.refresh_interval = std::max<options::duration>(settings.refresh_min_interval, 2s);
  return client::connect(settings).value();
}

/// Hands `keep` each answer, of the nodes that `is_asked` picks if it is given. A node that gives
/// none is asked nothing more.
template <class T>
void ask_all(client& db, survey& taken, const std::string& name, const command<T>& question,
             const auto& keep, bool (*is_asked)(const surveyed_node&) = nullptr) {
  std::vector<surveyed_node*> asked;
  std::vector<address> addresses;
  for (surveyed_node& node : taken.nodes) {
    if (node.silence || (is_asked != nullptr && !is_asked(node))) continue;
    asked.push_back(&node);
    addresses.push_back(node.endpoint);
  }
  auto answers = ask_each(db, addresses, question);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (answers[i]) {
      keep(*asked[i], std::move(*answers[i]));
    } else if (const error& failure = answers[i].error();
               failure.delivery() == delivery::rejected ||
               failure.delivery() == delivery::executed) {
      taken.refusals.try_emplace(name, failure.message());
    } else {
      asked[i]->silence = failure;
    }
  }
}

survey list_nodes(const topology& map) {
  survey listed{.clustered = map.clustered(), .shard_count = map.shards().size()};
  for (std::size_t number = 0; const shard& each : map.shards()) {
    listed.nodes.push_back({each.primary, number, node_role::primary});
    for (const node_info& replica : each.replicas) {
      listed.nodes.push_back({replica, number, node_role::replica});
    }
    ++number;
  }
  return listed;
}

/// `members` is a reply to CLUSTER NODES.
std::vector<absent_node> absent_among(const std::string& members, const survey& taken) {
  std::set<std::string> listed;
  for (const surveyed_node& node : taken.nodes) listed.insert(node.id.text);
  std::vector<absent_node> absent;
  std::istringstream lines(members);
  for (std::string line; std::getline(lines, line);) {
    std::string id;
    std::string place;
    std::string flags;
    std::string primary;
    std::istringstream(line) >> id >> place >> flags >> primary;
    const bool failed = (',' + flags + ',').find(",fail,") != std::string::npos;
    if (listed.contains(id) || !(failed || listed.contains(primary))) continue;
    absent.push_back({id, place.substr(0, place.find('@')), failed});
  }
  return absent;
}

void find_absent(client& db, survey& taken) {
  const auto witness = std::ranges::find_if(
      taken.nodes, [](const auto& node) { return node.info && !node.silence; });
  if (witness == taken.nodes.end()) return;
  const auto members = db.exec(cmd::call<std::string>("CLUSTER", "NODES").on(witness->endpoint));
  if (members) {
    taken.absent = absent_among(*members, taken);
  } else {
    taken.refusals.try_emplace("CLUSTER NODES", members.error().message());
  }
}

/// A replica that has served no read has nothing to add to what its primary says of their slots.
bool serves_its_slots(const surveyed_node& node) {
  if (node.role == node_role::primary || !node.info) return true;
  // Valkey and Redis count the writes that they copy as commands too.
  return node.info->is_slotwise()
             ? node.info->commands().calls != 0
             : node.info->number("keyspace_hits") + node.info->number("keyspace_misses") != 0;
}

/// A node answers for the slots of its own shard only.
/// This is by far the longest answer, so a node that is late with it alone is not called silent.
void measure_slots(client& db, survey& taken) {
  std::vector<surveyed_node*> answering;
  for (surveyed_node& node : taken.nodes) {
    if (!node.silence) answering.push_back(&node);
  }
  const std::string name = "CLUSTER SLOT-STATS";
  ask_all(
      db, taken, name, slot_stats_question(),
      [](surveyed_node& node, auto slots) { node.slots = std::move(slots); }, &serves_its_slots);
  for (surveyed_node* node : answering) {
    if (!node->silence) continue;
    taken.refusals.try_emplace(name, node->silence->message());
    node->silence.reset();
    node->slots.emplace();  // So that it is spared count_keys().
  }
}

/// For Redis before 8.2 and Valkey before 8.0, which have no SLOT-STATS.
void count_keys(client& db, const topology& map, survey& taken) {
  batch<std::int64_t> questions;
  std::vector<std::pair<surveyed_node*, hash_slot>> asked;
  for (surveyed_node& node : taken.nodes) {
    if (node.silence || node.slots || node.role != node_role::primary) continue;
    for (const slot_range range : map.shards()[node.shard].slots) {
      for (std::size_t slot = to_index(range.first); slot <= to_index(range.last); ++slot) {
        questions.add(
            cmd::call<std::int64_t>("CLUSTER", "COUNTKEYSINSLOT", slot).on(node.endpoint));
        asked.emplace_back(&node, static_cast<hash_slot>(slot));
      }
    }
  }
  if (asked.empty()) return;
  const auto counts = db.exec(questions);
  for (std::size_t i = 0; i < asked.size(); ++i) {
    if (!counts[i]) continue;
    auto& slots = asked[i].first->slots;
    if (!slots) slots.emplace();
    slots->push_back({.slot = asked[i].second, .keys = static_cast<std::uint64_t>(*counts[i])});
  }
}

}  // namespace

const surveyed_node* survey::find(const address& endpoint) const {
  const auto found = std::ranges::find(nodes, endpoint, &surveyed_node::endpoint);
  return found == nodes.end() ? nullptr : &*found;
}

std::string survey::refusal_of(const std::string& question) const {
  const auto found = refusals.find(question);
  return found == refusals.end() ? "" : question + " failed on " + found->second;
}

std::string describe(const absent_node& node) {
  return node.address + (node.failed ? " is a member that has failed"
                                     : " is a replica that is not ready to serve");
}

surveyor::surveyor(options settings) : db_(connect_surveyor(std::move(settings))) {}

survey surveyor::take(survey_depth depth) {
  const auto map = db_.topology();
  survey taken = list_nodes(*map);

  const auto sent = std::chrono::steady_clock::now();
  ask_all(db_, taken, "PING", cmd::call<arrival>("PING"),
          [&](surveyed_node& node, arrival answer) { node.round_trip = answer.time - sent; });
  ask_all(db_, taken, "INFO", cmd::call<info_report>("INFO", "all"),
          [](surveyed_node& node, info_report info) {
            // The client learns this only as it connects, where the map does not have it.
            if (node.zone.empty()) node.zone = info.field("availability_zone");
            node.info = std::move(info);
          });
  ask_all(db_, taken, "SLOWLOG",
          cmd::call<std::vector<slow_command>>("SLOWLOG", "GET", slow_log_entries),
          [](surveyed_node& node, auto entries) {
            std::erase_if(entries, [](const auto& it) {
              return it.client_name == surveyor_name || it.client_name == drill_client_name;
            });
            node.slow_commands = std::move(entries);
          });
  if (!taken.clustered) return taken;

  find_absent(db_, taken);
  if (depth == survey_depth::thorough) {
    ask_all(db_, taken, "CLUSTER SLOTS", cmd::call<slot_owners>("CLUSTER", "SLOTS"),
            [](surveyed_node& node, slot_owners owners) { node.owners = std::move(owners); });
  }
  measure_slots(db_, taken);
  if (depth == survey_depth::thorough) count_keys(db_, *map, taken);
  return taken;
}

}  // namespace slotwise::program
