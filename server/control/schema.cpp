// Reads and writes the records as JSON. Each record's fields are listed once, for both.
#include "server/control/schema.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <set>
#include <type_traits>

#include <nlohmann/json.hpp>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/text.hpp>

#include "server/control/slot_set.hpp"

namespace slotwise::control {
namespace {

using json = nlohmann::json;
using server::is_id;

constexpr auto names_of(node_health) { return std::array{"online", "loading", "failed"}; }
constexpr auto names_of(copy_state) { return std::array{"empty", "filling", "ragged", "exact"}; }
constexpr auto names_of(standing) { return std::array{"placed", "freed", "retired"}; }
constexpr auto names_of(request_state) {
  return std::array{"waiting", "running", "done", "failed", "cancelled"};
}
constexpr auto names_of(request_kind) {
  return std::array{"create", "add_shards",  "add_node",    "failover",
                    "move",   "remove_node", "remove_shard"};
}

void fields(position& r, auto&& field) {
  field("term", r.in_term);
  field("offset", r.offset);
}
void fields(cluster_settings& r, auto&& field) {
  field("replicas", r.replicas);
  field("lease_seconds", r.lease);
  field("replace_after_seconds", r.replace_after);
}
void fields(replica_record& r, auto&& field) {
  field("id", r.id);
  field("health", r.health);
  field("came_with", r.came_with);
}
void fields(handover_record& r, auto&& field) {
  field("request", r.request);
  field("to", r.to);
  field("pause_limit_ms", r.pause_limit);
  field("problem", r.problem);
}
void fields(move_record& r, auto&& field) {
  field("id", r.id);
  field("request", r.request);
  field("slots", r.slots);
  field("to", r.to);
  field("from_term", r.from_term);
  field("to_term", r.to_term);
  field("bytes_per_second", r.bytes_per_second);
  field("pause_limit_ms", r.pause_limit);
  field("problem", r.problem);
}
void fields(shard_record& r, auto&& field) {
  field("term", r.in_term);
  field("slots", r.slots);
  field("primary", r.primary);
  field("primary_run", r.primary_run);
  field("primary_health", r.primary_health);
  field("primary_was_spare", r.primary_was_spare);
  field("replicas", r.replicas);
  field("failover", r.failover);
  field("handover", r.handover);
  field("move", r.move);
}
void fields(node_record& r, auto&& field) {
  field("address", r.endpoint);
  field("hostname", r.hostname);
  field("zone", r.zone);
}
void fields(liveness_record& r, auto&& field) { field("run", r.run); }
void fields(election_record& r, auto&& field) { field("node", r.node); }
void fields(standing_record& r, auto&& field) { field("is", r.is); }
void fields(report_record& r, auto&& field) {
  field("run", r.run);
  field("loaded", r.loaded);
  field("failed", r.failed);
  field("stopping", r.stopping);
  field("has_keys", r.has_keys);
  field("copy", r.copy);
  field("at", r.at);
  field("shard", r.shard);
  field("term", r.in_term);
  field("as_of", r.as_of);
  field("hears_primary", r.hears_primary);
  field("in_sync", r.in_sync);
  field("failover", r.failover);
  field("promise_over", r.promise_over);
  field("witnessed", r.witnessed);
  field("copied_bytes", r.copied_bytes);
  field("total_bytes", r.total_bytes);
}
void fields(pledge_record& r, auto&& field) {
  field("shard", r.shard);
  field("term", r.in_term);
  field("bound_to", r.bound_to);
  field("resigned", r.resigned);
}
void fields(shard_plan& r, auto&& field) {
  field("id", r.id);
  field("slots", r.slots);
  field("primary", r.primary);
  field("replicas", r.replicas);
}
void fields(request_record& r, auto&& field) {
  field("kind", r.kind);
  field("settings", r.settings);
  field("shards", r.shards);
  field("shard", r.shard);
  field("node", r.node);
  field("slots", r.slots);
  field("bytes_per_second", r.bytes_per_second);
  field("force", r.force);
  field("retire", r.retire);
  field("cancel", r.cancel);
  field("state", r.state);
  field("failures", r.failures);
  field("note", r.note);
}

// What must hold of a record beyond its types. Of a request, the controller says what is wrong.

bool is_sound(const auto& /*record*/) { return true; }
bool is_sound(const cluster_settings& r) {
  return r.replicas <= max_replicas && r.lease >= min_lease && r.lease <= max_lease;
}
bool is_sound(const liveness_record& r) { return r.run != run_id::none; }
bool is_sound(const node_record& r) {
  return proto::is_host(r.endpoint.host) && server::is_zone(r.zone) &&
         (r.hostname.empty() || proto::is_host_name(r.hostname));
}
bool is_sound(const shard_record& r) {
  std::set<std::string_view> members{r.primary};
  for (const replica_record& replica : r.replicas) members.insert(replica.id);
  return r.in_term != term::none && members.size() == r.replicas.size() + 1 &&
         r.replicas.size() <= max_replicas && std::ranges::all_of(members, is_id) &&
         (!r.move || is_id(r.move->to)) && (!r.handover || is_id(r.handover->to));
}

template <class T>
concept named = requires(T value) { names_of(value); };
template <class T>
concept span_of_time = requires { typename T::period; };
template <class T>
concept maybe = requires(T value) { value.has_value(); };
template <class T>
concept list = !std::is_same_v<T, std::string> && requires(T value) { value.emplace_back(); };

/// Leaves out fields that are false, empty or absent.
template <class T>
json written(T& value) {
  if constexpr (named<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<std::uint64_t>(value);
  } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else if constexpr (span_of_time<T>) {
    return value.count();
  } else if constexpr (std::is_same_v<T, address>) {
    return value.to_string();
  } else if constexpr (std::is_same_v<T, slot_range>) {
    return json::array({to_index(value.first), to_index(value.last)});
  } else if constexpr (maybe<T>) {
    return value ? written(*value) : json();
  } else if constexpr (list<T>) {
    json all = json::array();
    for (auto& element : value) all.push_back(written(element));
    return all;
  } else {
    json object = json::object();
    fields(value, [&]<class Field>(const char* name, Field& field) {
      if constexpr (std::is_same_v<Field, bool> || maybe<Field>) {
        if (!field) return;
      } else if constexpr (std::is_same_v<Field, std::string> || list<Field>) {
        if (field.empty()) return;
      }
      object[name] = written(field);
    });
    return object;
  }
}

template <class Number>
bool read_number(const json& from, Number& value, std::uint64_t most) {
  if (!from.is_number_unsigned() || from.get<std::uint64_t>() > most) return false;
  value = static_cast<Number>(from.get<std::uint64_t>());
  return true;
}

template <class T>
bool read(const json& from, T& value) {
  if constexpr (named<T>) {
    const auto names = names_of(value);
    const auto found = std::ranges::find_if(names, [&](const char* name) { return from == name; });
    value = static_cast<T>(found - names.begin());
    return found != names.end();
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, std::string>) {
    if (from.type() != json(T{}).type()) return false;
    from.get_to(value);
    return true;
  } else if constexpr (std::is_enum_v<T>) {
    return read_number(from, value, std::numeric_limits<std::underlying_type_t<T>>::max());
  } else if constexpr (std::is_integral_v<T>) {
    return read_number(from, value, std::numeric_limits<T>::max());
  } else if constexpr (span_of_time<T>) {
    return read_number(from, value, 1'000'000'000);  // Safe to add to any time.
  } else if constexpr (std::is_same_v<T, address>) {
    const auto parsed = from.is_string() ? address::parse(from.get<std::string>()) : std::nullopt;
    if (parsed) value = *parsed;
    return parsed.has_value();
  } else if constexpr (std::is_same_v<T, slot_range>) {
    return from.is_array() && from.size() == 2 &&
           read_number(from[0], value.first, slot_count - 1) &&
           read_number(from[1], value.last, slot_count - 1) && value.first <= value.last;
  } else if constexpr (maybe<T>) {
    return read(from, value.emplace());
  } else if constexpr (list<T>) {
    if (!from.is_array()) return false;
    for (const json& element : from) {
      if (!read(element, value.emplace_back())) return false;
    }
    if constexpr (std::is_same_v<T, slot_set>) value = joined(std::move(value));
    return true;
  } else {
    bool good = from.is_object();
    fields(value, [&](const char* name, auto& field) {
      const auto found = from.find(name);
      good = good && (found == from.end() || read(*found, field));
    });
    return good;
  }
}

}  // namespace

const replica_record* shard_record::replica(std::string_view id) const noexcept {
  const auto found = std::ranges::find(replicas, id, &replica_record::id);
  return found == replicas.end() ? nullptr : &*found;
}

void shard_record::promote(const std::string& node, run_id run, node_health of_former) {
  for (replica_record& each : replicas) {
    if (each.id == node) each = {.id = primary, .health = of_former};
  }
  in_term = next_after(in_term);
  primary = node;
  primary_run = run;
  primary_health = node_health::online;
  primary_was_spare = false;
  failover = 0;
  handover.reset();
}

std::vector<std::string> shard_plan::members() const {
  std::vector<std::string> nodes = replicas;
  nodes.push_back(primary);
  return nodes;
}

template <class Record>
std::string encode(const Record& record) {
  Record copy = record;
  json document = written(copy);
  document["version"] = schema_version;
  return document.dump(-1, ' ', false, json::error_handler_t::replace);
}

template <class Record>
std::optional<Record> decode(std::string_view text) {
  const json document = json::parse(text, nullptr, /*allow_exceptions=*/false);
  const auto version = document.find("version");
  if (version == document.end() || *version != schema_version) return std::nullopt;
  Record record;
  if (!read(document, record) || !is_sound(record)) return std::nullopt;
  return record;
}

template std::string encode(const cluster_settings&);
template std::string encode(const election_record&);
template std::string encode(const liveness_record&);
template std::string encode(const node_record&);
template std::string encode(const pledge_record&);
template std::string encode(const report_record&);
template std::string encode(const request_record&);
template std::string encode(const shard_record&);
template std::string encode(const standing_record&);
template std::optional<cluster_settings> decode(std::string_view);
template std::optional<election_record> decode(std::string_view);
template std::optional<liveness_record> decode(std::string_view);
template std::optional<node_record> decode(std::string_view);
template std::optional<pledge_record> decode(std::string_view);
template std::optional<report_record> decode(std::string_view);
template std::optional<request_record> decode(std::string_view);
template std::optional<shard_record> decode(std::string_view);
template std::optional<standing_record> decode(std::string_view);

}  // namespace slotwise::control
