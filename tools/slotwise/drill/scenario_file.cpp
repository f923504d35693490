// Reads a scenario from a JSON file.
#include "drill/scenario_file.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <slotwise/options.hpp>
#include <slotwise/proto/quantity.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/slot.hpp>

#include "drill/fault.hpp"
#include "server/cluster/json_document.hpp"
#include "server/cluster/text_file.hpp"
#include "usage/usage_error.hpp"

namespace slotwise::program::drill {
namespace {

using server::located;

constexpr std::uint64_t format_version = 1;
constexpr std::size_t max_file_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_value_bytes = std::size_t{1} << 20U;
constexpr std::size_t max_steps = 64;
constexpr std::size_t max_objectives = 16;

duration read_time(const located& field, duration least, duration most) {
  const auto time = parse_duration(field->is_string() ? field.text() : "");
  if (!time || *time < least || *time > most) {
    field.refuse(fmt::format(R"(must be a time from {} to {}, with its unit, such as "2s")",
                             format_duration(least), format_duration(most)));
  }
  return *time;
}

std::size_t read_size(const located& field) {
  if (field->is_number()) return field.number(1, max_value_bytes);
  const auto bytes = proto::parse_quantity(field.text(), proto::size_units());
  if (!bytes || *bytes < 1 || *bytes > max_value_bytes) {
    field.refuse(fmt::format(R"(must be a size from 1 B to {}, such as "8KiB")",
                             proto::format_size(max_value_bytes)));
  }
  return static_cast<std::size_t>(*bytes);
}

/// `99.9`, `"99.9"` or `"99.9%"`.
double read_percent(const located& field) {
  constexpr std::array units = {proto::unit{"", 1e6}, proto::unit{"%", 1e6}};
  double percent = -1;
  if (field->is_number()) percent = field->get<double>();
  if (field->is_string()) percent = proto::parse_quantity(field.text(), units).value_or(-1) / 1e6;
  if (percent < 0 || percent > 100) field.refuse("must be a number from 0 to 100, such as 99.9");
  return percent;
}

std::vector<located> read_list(const located& field, std::size_t most) {
  std::vector<located> elements = field.elements();
  if (elements.empty() || elements.size() > most) {
    field.refuse(fmt::format("list at least one, and at most {}", most));
  }
  return elements;
}

load_shape read_load(const located& entry) {
  entry.allow_only({"rate", "threads", "write_percent", "value_size", "within"});
  load_shape load;
  if (const auto rate = entry.find("rate")) {
    load.rate = static_cast<std::uint32_t>(rate->number(1, max_rate));
  }
  if (const auto threads = entry.find("threads")) load.threads = threads->number(0, max_threads);
  if (const auto writes = entry.find("write_percent")) {
    load.write_percent = static_cast<std::uint32_t>(writes->number(0, 100));
  }
  if (const auto size = entry.find("value_size")) load.value_bytes = read_size(*size);
  if (const auto within = entry.find("within")) {
    load.within = read_time(*within, shortest_wait, longest_wait);
  }
  return load;
}

void read_target(const located& entry, step& into) {
  const auto shard = entry.find("shard");
  const auto zone = entry.find("zone");
  const auto node = entry.find("node");
  if (std::ranges::count(std::array{!shard, !zone, !node}, false) != 1) {
    entry.refuse(R"(say what gets the fault with one of "shard", "zone" and "node")");
  }
  if (into.fault == "reshard" && !shard) entry.refuse(R"(the fault reshard needs a "shard")");
  if (shard) into.shard = shard->number(0, slot_count - 1);
  if (zone) into.zone = zone->text();
  if (zone && into.zone.empty()) zone->refuse("must be the name of a zone");
  if (node && node->text() != "all") {
    into.node = address::parse(node->text());
    if (!into.node) node->refuse(R"(must be HOST:PORT, or "all")");
  }
}

void read_parameter(const located& entry, const fault_kind& kind, step& into) {
  const auto parameter = [&](const std::string& name) {
    auto field = entry.find(name);
    if (field && name != kind.parameter) {
      field->refuse(fmt::format("the fault {} takes no {}: leave it out", kind.name, name));
    }
    return field;
  };
  if (const auto delay = parameter("delay")) {
    into.delay = read_time(*delay, shortest_delay, longest_delay);
  }
  if (const auto every = parameter("every")) {
    into.every = read_time(*every, shortest_fault, longest_fault);
  }
  if (const auto percent = parameter("percent")) {
    into.percent = static_cast<std::uint32_t>(percent->number(1, 100));
  }
  if (const auto slots = parameter("slots")) into.slots = slots->number(1, keys_per_shard);
}

step read_step(const located& entry) {
  entry.allow_only(
      {"at", "for", "fault", "shard", "zone", "node", "delay", "every", "percent", "slots"});
  const located fault = entry.required("fault");
  const fault_kind* const kind = find_fault(fault.text());
  if (kind == nullptr) fault.refuse("must be one of " + fault_names());

  const auto at = entry.find("at");
  const duration begin = at ? read_time(*at, {}, longest_fault) : lead_in;
  step read{
      .when = {begin, begin + read_time(entry.required("for"), shortest_fault, longest_fault)},
      .fault = fault.text()};
  read_target(entry, read);
  read_parameter(entry, *kind, read);
  return read;
}

objective read_objective(const located& entry, window faults) {
  entry.allow_only({"shards", "percent", "p99", "from", "until"});
  objective read{.when = faults, .percent = read_percent(entry.required("percent"))};
  const located shards = entry.required("shards");
  if (shards.text() == "target") {
    read.shards = shard_group::target;
  } else if (shards.text() == "all") {
    read.shards = shard_group::all;
  } else if (shards.text() != "healthy") {
    shards.refuse(R"(must be "healthy", "target" or "all")");
  }
  if (const auto p99 = entry.find("p99")) read.p99 = read_time(*p99, shortest_wait, longest_wait);
  if (const auto from = entry.find("from")) {
    read.when.begin = read_time(*from, {}, 2 * longest_fault);
  }
  if (const auto until = entry.find("until")) {
    read.when.end = read_time(*until, {}, 2 * longest_fault);
  }
  if (read.when.end <= read.when.begin) {
    entry.refuse(fmt::format(R"(it would run from {} until {}: give a later "until")",
                             format_duration(read.when.begin), format_duration(read.when.end)));
  }
  return read;
}

}  // namespace

scenario read_scenario(const std::string& file) {
  const std::string origin = fmt::format("scenario file {}: ", proto::readable(file));
  try {
    const std::string text = server::read_text_file(file, max_file_bytes);
    const server::json_document document(text);
    const located top = document.top();
    top.allow_version(format_version);
    top.allow_only({"version", "name", "description", "load", "steps", "objectives"});
    top.required("version");

    scenario read{.name = std::filesystem::path(file).stem()};
    if (const auto name = top.find("name"); name && !name->text().empty()) read.name = name->text();
    if (const auto description = top.find("description")) read.description = description->text();
    if (const auto load = top.find("load")) read.load = read_load(*load);
    for (const located& entry : read_list(top.required("steps"), max_steps)) {
      read.steps.push_back(read_step(entry));
      read.step_places.push_back(origin + entry.place() + ": ");
    }
    if (const auto objectives = top.find("objectives")) {
      for (const located& entry : read_list(*objectives, max_objectives)) {
        read.objectives.push_back(read_objective(entry, read.faults()));
        read.objective_places.push_back(origin + entry.place() + ": ");
      }
    }
    return read;
  } catch (const std::runtime_error& mistake) {
    throw usage_error(origin + mistake.what());
  }
}

}  // namespace slotwise::program::drill
