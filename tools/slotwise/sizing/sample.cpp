// Draws random keys from each primary, and sizes a collection by its length and a few elements.
#include "sizing/sample.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <stdexcept>

#include <fmt/format.h>

#include <slotwise/client.hpp>
#include <slotwise/proto/quantity.hpp>

#include "survey/ask_each.hpp"
#include "survey/info_report.hpp"

namespace slotwise::program::sizing {
namespace {

/// So many keys are asked about at once, which bounds the load on a node and our memory.
constexpr std::size_t keys_at_once = 32;

struct type_probe {
  std::string_view type;
  layout kind;
  std::string_view length;
  std::vector<std::string_view> some;  ///< A command, and what follows its key.
  double extra_bytes = 0;              ///< For each element: a score.
};

const type_probe* probe_for(std::string_view type) {
  static const std::array<type_probe, 6> probes = {{
      {"string", layout::string, "STRLEN", {"EXISTS"}},
      {"hash", layout::table, "HLEN", {"HRANDFIELD", "8", "WITHVALUES"}},
      {"set", layout::table, "SCARD", {"SRANDMEMBER", "8"}},
      {"zset", layout::ranking, "ZCARD", {"ZRANDMEMBER", "8"}, sizeof(double)},
      {"list", layout::sequence, "LLEN", {"LRANGE", "0", "7"}},
      {"stream", layout::sequence, "XLEN", {"XRANGE", "-", "+", "COUNT", "8"}},
  }};
  const auto found = std::ranges::find(probes, type, &type_probe::type);
  return found == probes.end() ? nullptr : &*found;
}

double text_bytes_in(const reply& value) {  // NOLINT(misc-no-recursion): the parser bounds it.
  auto bytes = static_cast<double>(value.text().size());
  for (const reply& element : value.elements()) bytes += text_bytes_in(element);
  return bytes;
}

key_shape shape_of(const std::string& name, const type_probe& probe, const reply& length,
                   const reply& some) {
  key_shape key{.name_bytes = static_cast<double>(name.size()), .kind = probe.kind};
  const auto count = static_cast<double>(length.integer());
  if (probe.kind == layout::string) {
    key.value_bytes = count;
  } else if (!some.elements().empty()) {
    // RESP2 gives a hash's names and values as one flat list.
    const bool flat_pairs = probe.type == "hash" && some.elements().front().elements().empty();
    const double seen = static_cast<double>(some.elements().size()) / (flat_pairs ? 2 : 1);
    key.elements = count;
    key.value_bytes = count * (text_bytes_in(some) / seen + probe.extra_bytes);
  }
  return key;
}

class sampler {
public:
  explicit sampler(client& db) noexcept : db_(db) {}

  /// The sum of about `wanted` of a node's keys.
  footprint draw(const address& node, std::size_t wanted, bool knows_usage) {
    footprint sum;
    for (std::size_t done = 0; done < wanted; done += keys_at_once) {
      const std::vector<address> each(std::min(keys_at_once, wanted - done), node);
      std::vector<std::string> names;
      for (auto& name : ask_each(db_, each, cmd::call<std::optional<std::string>>("RANDOMKEY"))) {
        if (auto& given = name.value()) names.push_back(std::move(*given));
      }
      if (!names.empty()) measure(names, knows_usage, sum);
    }
    return sum;
  }

  std::set<std::string> foreign_types;

private:
  void measure(const std::vector<std::string>& names, bool knows_usage, footprint& sum) {
    batch<std::string> ask_types;
    for (const std::string& name : names) ask_types.add(cmd::call<std::string>("TYPE", name));
    const auto types = db_.exec(ask_types);

    batch<reply> ask_sizes;
    std::vector<std::pair<const std::string*, const type_probe*>> asked;
    for (std::size_t at = 0; at < names.size(); ++at) {
      const std::string& type = types[at].value();
      const type_probe* const probe = probe_for(type);
      if (probe == nullptr && type != "none") foreign_types.insert(type);
      if (probe == nullptr) continue;
      asked.emplace_back(&names[at], probe);
      ask_sizes.add(cmd::call(probe->length, names[at]));
      ask_sizes.add(cmd::call(probe->some.front(), names[at], std::span(probe->some).subspan(1)));
      if (knows_usage) ask_sizes.add(cmd::call("MEMORY", "USAGE", names[at]));
    }
    if (asked.empty()) return;

    const auto sizes = db_.exec(ask_sizes);
    for (auto answer = sizes.begin(); const auto& [name, probe] : asked) {
      const result<reply>& length = *answer++;
      const result<reply>& some = *answer++;
      const result<reply>* const usage = knows_usage ? &*answer++ : nullptr;
      if (changed_type(length) || changed_type(some)) continue;
      footprint key = footprint_of(shape_of(*name, *probe, length.value(), some.value()));
      // Some providers withhold the command.
      if (usage != nullptr && *usage && !(*usage)->is_null()) {
        key.valkey_bytes = static_cast<double>((*usage)->integer()) + valkey_table_bytes;
      }
      sum.add(key, 1);
    }
  }

  static bool changed_type(const result<reply>& answer) {
    return !answer && answer.error().message().find("WRONGTYPE") != std::string::npos;
  }

  client& db_;
};

/// Random keys seldom include the few that are huge, but a node's own count of bytes does.
void allow_for_unseen(sampled_data& data, double reported_bytes, double explained_bytes) {
  constexpr double noise_bytes = 32 * 0x1p20;
  if (reported_bytes <= 1.25 * explained_bytes + noise_bytes) return;
  const double factor = reported_bytes / explained_bytes;
  data.total.data_bytes *= factor;
  data.total.valkey_bytes *= factor;
  data.total.log_bytes *= factor;
  data.notes.push_back(fmt::format(
      "The primaries report {} times as many bytes as the sample explains, perhaps in a few large "
      "keys. Sizes are raised to match.",
      proto::format_decimal(factor)));
}

}  // namespace

sampled_data sample_cluster(options settings, std::size_t wanted) {
  settings.timeout = std::max<options::duration>(settings.timeout, std::chrono::seconds(5));
  client db = client::connect(settings).value();
  const auto map = db.topology();
  std::vector<address> primaries;
  for (const shard& each : map->shards()) primaries.push_back(each.primary.endpoint);
  const auto reports = ask_each(db, primaries, cmd::call<info_report>("INFO"));
  double all_keys = 0;
  for (const auto& report : reports) all_keys += static_cast<double>(report.value().keys().all);
  if (all_keys == 0) throw std::runtime_error("the cluster has no keys: give --keys and the sizes");

  sampled_data data;
  sampler keys(db);
  double reported_bytes = 0;
  for (std::size_t at = 0; at < primaries.size(); ++at) {
    const info_report& node = *reports[at];
    const auto count = static_cast<double>(node.keys().all);
    const double share = std::ceil(static_cast<double>(wanted) * count / all_keys);
    const footprint sum =
        keys.draw(primaries[at], static_cast<std::size_t>(share), !node.is_slotwise());
    if (sum.keys == 0) continue;
    data.samples += static_cast<std::size_t>(sum.keys);
    data.total.add(sum, count / sum.keys);
    data.total.add(of_expiry, static_cast<double>(node.keys().expiring));
    reported_bytes +=
        static_cast<double>(node.number(node.is_slotwise() ? "live_bytes" : "used_memory_dataset"));
  }
  for (const std::string& type : keys.foreign_types) {
    data.notes.push_back("slotwise-server cannot hold the keys of type " + type + ".");
  }
  if (data.samples == 0) {
    throw std::runtime_error("no sampled key could be sized: give --keys and the sizes");
  }
  const bool ours = reports.front()->is_slotwise();
  allow_for_unseen(data, reported_bytes, ours ? data.total.log_bytes : data.total.valkey_bytes);
  return data;
}

}  // namespace slotwise::program::sizing
