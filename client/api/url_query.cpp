// Reads a connection string's options. No error quotes a value, and the first mistake ends the
// reading, since what follows a misplaced password may be the rest of it.
#include "api/url_query.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include <slotwise/proto/text.hpp>

#include "api/host_syntax.hpp"
#include "api/option_table.hpp"
#include "api/text_pieces.hpp"
#include "api/units.hpp"
#include "api/url_syntax.hpp"

namespace slotwise::detail {
namespace {

using namespace std::string_view_literals;

/// Other clients' names for our options.
constexpr std::array aliases = {std::pair{"addr"sv, "seeds"sv}, std::pair{"db"sv, "database"sv},
                                std::pair{"tls"sv, "tls_enabled"sv}};
constexpr std::array credential_names = {"auth"sv, "pass"sv, "passwd"sv,  "password"sv,
                                         "pwd"sv,  "user"sv, "username"sv};
constexpr std::size_t max_name_bytes = 40;

template <class Number, class Wider>
Number saturate(Wider value) {
  return static_cast<Number>(std::min<Wider>(value, std::numeric_limits<Number>::max()));
}

result<void> read(std::string_view text, bool& flag, by_type /*kind*/) {
  const std::string spelled = proto::to_lower(text);
  flag = spelled == "true" || spelled == "on" || spelled == "yes" || spelled == "1";
  if (flag || spelled == "false" || spelled == "off" || spelled == "no" || spelled == "0")
    return {};
  return invalid("use true or false");
}

result<void> read(std::string_view text, read_policy& policy, by_type /*kind*/) {
  for (const auto known :
       {read_policy::primary, read_policy::replica, read_policy::zone, read_policy::nearest}) {
    if (!proto::equal_ignoring_case(text, to_string(known))) continue;
    policy = known;
    return {};
  }
  return invalid("use primary, replica, zone or nearest");
}

result<void> read(std::string_view text, sharding_scheme& scheme, by_type /*kind*/) {
  const bool ketama = proto::equal_ignoring_case(text, "ketama");
  scheme = ketama ? sharding_scheme::ketama : sharding_scheme::cluster;
  if (ketama || proto::equal_ignoring_case(text, "cluster")) return {};
  return invalid("use cluster or ketama");
}

result<void> read(std::string_view text, key_hash& hash, by_type /*kind*/) {
  const bool md5 = proto::equal_ignoring_case(text, "md5");
  hash = md5 ? key_hash::md5 : key_hash::fnv1a_64;
  if (md5 || proto::equal_ignoring_case(text, "fnv1a_64")) return {};
  return invalid("use fnv1a_64 or md5");
}

template <class Kind>
result<void> read(std::string_view text, std::string& field, Kind /*kind*/) {
  field = text;
  return {};
}

result<void> read(std::string_view text, std::uint32_t& count, count_range /*kind*/) {
  const auto number = proto::parse_number<std::uint64_t>(text);
  if (!number) return invalid("use a whole number, without a sign");
  count = saturate<std::uint32_t>(*number);
  return {};
}

result<void> read(std::string_view text, double& field, decimal_range /*kind*/) {
  const auto number = proto::parse_number<double>(text);
  if (!number) return invalid("use a number, such as 0.25");
  field = *number;
  return {};
}

result<void> read(std::string_view text, std::size_t& bytes, size_range /*kind*/) {
  const auto size = parse_size(text);
  if (!size) return size.error();
  bytes = saturate<std::size_t>(*size);
  return {};
}

template <class Duration>
result<void> read(std::string_view text, Duration& field, time_range /*kind*/) {
  const auto time = parse_duration(text);
  if (!time) return time.error();
  field = *time;
  return {};
}

result<void> read(std::string_view text, std::vector<address>& seeds, by_type /*kind*/) {
  for (const auto piece : split(text, ',')) {
    auto seed = parse_host_and_port(piece, default_port);
    if (!seed) return seed.error();
    seeds.push_back(std::move(*seed));
  }
  return {};
}

result<void> read(std::string_view text, std::vector<zone_rule>& rules, by_type /*kind*/) {
  for (const auto piece : split(text, ',')) {
    const auto [match, zone] = cut(piece, '=');
    rules.push_back({std::string(trim(match)), std::string(trim(zone))});
  }
  return {};
}

/// The option that `name` probably means, or an empty view.
std::string_view nearest_option(std::string_view name, const options& all) {
  std::string_view nearest;
  std::size_t least = name.size();
  const auto consider = [&](std::string_view known) {
    const std::size_t distance = proto::edit_distance(name, known);
    const bool related = distance <= (name.size() + 2) / 3 || name.ends_with(known);
    if (!related || distance >= least) return;
    nearest = known;
    least = distance;
  };
  for_each_option(all, [&](std::string_view known, const auto&, auto) { consider(known); });
  for (const auto& alias : aliases) consider(alias.first);
  return nearest;
}

error unknown_option(const std::string& name, const options& all) {
  if (std::ranges::find(credential_names, name) != credential_names.end()) {
    return invalid("credentials are not options: write valkey://USER:PASSWORD@HOST:PORT");
  }
  const bool looks_like_a_name =
      name.size() <= max_name_bytes &&
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz_-.") == std::string::npos;
  if (!looks_like_a_name || name.empty()) {
    return invalid("an option's name is malformed: write ?NAME=VALUE&NAME=VALUE");
  }
  const auto nearest = nearest_option(name, all);
  return invalid("unknown option " + name + ": " +
                 (nearest.empty() ? "docs/options.md lists them all"
                                  : "did you mean " + std::string(nearest) + '?'));
}

std::string canonical_name(std::string_view given) {
  std::string name = proto::to_lower(trim(given));
  for (const auto& [alias, meaning] : aliases) {
    if (name == alias) return std::string(meaning);
  }
  return name;
}

result<void> apply_option(const std::string& name, std::string_view encoded, options& target) {
  std::optional<result<void>> outcome;
  const auto value = percent_decode(trim(encoded));
  // An unset shell variable must not widen what is trusted.
  if ((name == "tls_ca" || name == "tls_server_name") && value && value->empty()) {
    return invalid("option " + name + " is empty: give it a value, or leave it out");
  }
  for_each_option(target, [&](std::string_view known, auto& field, auto kind) {
    if (known == name) outcome = value ? read(*value, field, kind) : value.error();
  });
  if (!outcome) return unknown_option(name, target);
  if (!*outcome) return invalid("option " + name + ": " + outcome->error().message());
  return {};
}

}  // namespace

result<std::set<std::string>> apply_query(std::string_view query, options& target) {
  std::set<std::string> given;
  for (const auto setting : split(query, '&')) {
    const auto [spelled, value] = cut(setting, '=');
    if (spelled.size() == setting.size()) {
      return invalid("an option has no value: write ?NAME=VALUE&NAME=VALUE, as in hedge=true");
    }
    const std::string name = canonical_name(spelled);
    if (const auto applied = apply_option(name, value, target); !applied) return applied.error();
    const bool is_list = name == "seeds" || name == "zones";
    if (!given.insert(name).second && !is_list) {
      return invalid("option " + name + " is given twice: remove one");
    }
  }
  return given;
}

}  // namespace slotwise::detail
