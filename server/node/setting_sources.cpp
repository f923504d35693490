// Settings from the environment and from a config file.
#include "server/node/setting_sources.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/core.h>

#include <slotwise/proto/text.hpp>

#include "server/cluster/text_file.hpp"

namespace slotwise::server {
namespace {

constexpr std::string_view variable_prefix = "SLOTWISE_SERVER_";
constexpr std::size_t max_config_bytes = std::size_t{1} << 20U;

std::string normal_name(std::string_view name) {
  std::string normal = proto::to_lower(name);
  std::ranges::replace(normal, '_', '-');
  return normal;
}

std::optional<std::string_view> likely_meant(std::string_view name) {
  using renaming = std::pair<std::string_view, std::string_view>;
  constexpr std::array from_valkey = {
      renaming{"requirepass", "password"},       renaming{"maxmemory", "capacity"},
      renaming{"maxmemory-policy", "when-full"}, renaming{"appendfsync", "fsync"},
      renaming{"availability-zone", "zone"},     renaming{"io-threads", "workers"},
      renaming{"tls-cert-file", "tls-cert"},     renaming{"tls-key-file", "tls-key"},
      renaming{"tls-ca-cert-file", "tls-ca"}};
  const std::string normal = normal_name(name.substr(0, 64));
  for (const auto& [theirs, ours] : from_valkey) {
    if (theirs == normal) return ours;
  }
  const auto distance = [&](const setting& each) {
    return proto::edit_distance(normal, each.name);
  };
  const setting& nearest = *std::ranges::min_element(setting_table(), {}, distance);
  if (distance(nearest) > std::min<std::size_t>(2, normal.size() / 2)) return std::nullopt;
  return nearest.name;
}

/// Also of no-break spaces, which come with text that was copied from a web page.
std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 3> blanks = {" ", "\t", "\u00a0"};
  for (std::size_t before = 0; std::exchange(before, text.size()) != text.size();) {
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

/// Kubernetes sets these in every pod of a namespace that has a Service named slotwise-server.
bool is_service_link(std::string_view name, std::string_view value) {
  return name.find("SERVICE_") != std::string_view::npos ||
         name.find("PORT_") != std::string_view::npos ||
         (name.ends_with("PORT") && value.starts_with("tcp://"));
}

/// `rest` is what follows a name, trimmed. A `#` inside a word is part of it, as in a password.
std::string_view value_in(std::string_view rest, const std::string& origin) {
  if (rest.starts_with('"') || rest.starts_with('\'')) {
    const auto close = rest.find(rest.front(), 1);
    if (close == std::string_view::npos) throw setting_error(origin + " has no closing quote");
    const std::string_view after = trimmed(rest.substr(close + 1));
    if (!after.empty() && !after.starts_with('#')) {
      throw setting_error(origin + " has more text after its closing quote");
    }
    return rest.substr(1, close - 1);
  }
  if (rest.starts_with('#')) return {};
  return trimmed(rest.substr(0, std::min(rest.find(" #"), rest.find("\t#"))));
}

/// `file_and_line` is the place of `whole`, as in `a.conf:3`.
assignment read_line(std::string_view whole, const std::string& file_and_line) {
  const auto place_of = [&](std::string_view part) {
    return fmt::format("{}:{}", file_and_line, column_after({whole.data(), part.data()}));
  };
  std::string_view line = trimmed(whole);
  const std::string place = place_of(line);
  if (line.starts_with("--")) line.remove_prefix(2);
  const std::string_view name = line.substr(0, line.find_first_of(" \t=:\xC2"));
  std::string_view rest = line.substr(name.size());
  if (rest.starts_with(':') || trimmed(rest).starts_with('=')) rest = trimmed(rest).substr(1);
  rest = trimmed(rest);

  const setting* target = setting_spelt(name);
  if (target == nullptr && rest.empty() && !likely_meant(name)) {
    // A lone word may be a password in the wrong file.
    throw setting_error(place + ": this is no setting: write name = value, or start with #");
  }
  if (target == nullptr) {
    throw setting_error(fmt::format("{}: unknown setting '{}': {}", place,
                                    proto::printable(name, 64), advice_on_unknown(name)));
  }
  const std::string origin = fmt::format("{}: {}", place_of(rest), target->name);
  if (target->name == "config") throw setting_error(origin + " cannot be set in a config file");

  const std::string_view value = value_in(rest, origin);
  const bool named_alone = target->is_switch() && line.find('=') >= line.find('#');
  if (value.empty() && !named_alone) {
    throw setting_error(origin + " has no value (quote one that starts with #)");
  }
  return {target, std::string(value.empty() ? "on" : value), origin};
}

}  // namespace

const setting* setting_spelt(std::string_view name) { return setting_named(normal_name(name)); }

std::string advice_on_unknown(std::string_view name) {
  const auto meant = likely_meant(name);
  return meant ? fmt::format("did you mean {}?", *meant) : "slotwise-server --help lists them all";
}

assignments from_environment(std::span<const std::string_view> environment) {
  assignments given;
  for (std::string_view value : environment) {
    const std::string_view variable = proto::take_until(value, "=");
    if (!variable.starts_with(variable_prefix)) continue;
    const std::string_view name = variable.substr(variable_prefix.size());
    const setting* target = setting_spelt(name);
    if (value.empty() || is_service_link(name, value)) continue;
    if (target == nullptr) {
      throw setting_error(fmt::format("unknown setting {} in the environment: {}",
                                      proto::printable(variable, 64), advice_on_unknown(name)));
    }
    while (!value.empty()) {
      const auto one =
          target->repeats() ? trimmed(proto::take_until(value, ",")) : std::exchange(value, {});
      given.push_back({target, std::string(one), std::string(variable)});
    }
  }
  return given;
}

assignments from_config_file(const std::string& path) {
  const std::string shown = proto::readable(path);
  std::string contents;
  try {
    contents = read_text_file(path, max_config_bytes);
  } catch (const unreadable_file& failure) {
    throw setting_error(fmt::format("config file {}: {}", shown, failure.what()));
  }

  assignments given;
  std::string_view rest = contents;
  for (std::size_t number = 1; !rest.empty(); ++number) {
    const std::string_view line = proto::take_until(rest, "\n");
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
    assignment next = read_line(line, fmt::format("{}:{}", shown, number));
    const auto earlier = std::ranges::find(given, next.target, &assignment::target);
    if (earlier != given.end() && !next.target->repeats()) {
      throw setting_error(fmt::format("{} is already set, by {}: keep one", next.origin,
                                      earlier->origin.substr(0, earlier->origin.rfind(": "))));
    }
    given.push_back(std::move(next));
  }
  return given;
}

}  // namespace slotwise::server
