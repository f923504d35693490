// Checks options, wherever they came from. A complaint names the option and never quotes its value.
#include <slotwise/options.hpp>

#include <algorithm>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/quantity.hpp>

#include "api/ketama_servers.hpp"
#include "api/option_table.hpp"
#include "api/zone_rules.hpp"

namespace slotwise {
namespace {

using namespace detail;

/// What is wrong, or empty.
using complaint = std::string;

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7f; });
}

template <class Value, class Range, class Format>
complaint check_range(Value value, Range range, Format format) {
  if (value >= range.min && value <= range.max) return {};
  return "must be from " + format(range.min) + " to " + format(range.max);
}

complaint check(std::uint32_t count, count_range range) {
  return check_range(count, range, proto::format_decimal);
}

complaint check(double number, decimal_range range) {
  return check_range(number, range, proto::format_decimal);
}

complaint check(std::size_t bytes, size_range range) {
  return check_range(bytes, range, proto::format_size);
}

complaint check(std::optional<options::duration> time, time_range range) {
  return time ? check_range(*time, range, format_duration) : complaint();
}

complaint check(bool /*flag*/, by_type /*kind*/) { return {}; }

complaint check(read_policy policy, by_type /*kind*/) {
  return policy > read_policy::nearest ? "must be primary, replica, zone or nearest" : "";
}

complaint check(sharding_scheme scheme, by_type /*kind*/) {
  return scheme > sharding_scheme::ketama ? "must be cluster or ketama" : "";
}

complaint check(key_hash hash, by_type /*kind*/) {
  return hash > key_hash::md5 ? "must be fnv1a_64 or md5" : "";
}

complaint check(const std::string& text, by_type /*kind*/) {
  return has_control_character(text) ? "must not contain control characters" : "";
}

complaint check(const std::string& text, one_word /*kind*/) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
  return plain ? "" : "must be printable ASCII without spaces";
}

complaint check(const std::vector<address>& seeds, by_type /*kind*/) {
  const bool sound = std::ranges::all_of(
      seeds, [](const address& seed) { return proto::is_host(seed.host) && seed.port != 0; });
  return sound ? "" : "must each have a host name or a bare IP address, and a port from 1 to 65535";
}

complaint check(const std::vector<zone_rule>& rules, by_type /*kind*/) {
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const std::string which = "rule " + std::to_string(i + 1);
    if (!is_zone_pattern(rules[i].match)) {
      return which + " must match a host, HOST:PORT, *.SUFFIX or a subnet such as 10.0.1.0/24";
    }
    if (rules[i].zone.empty() || has_control_character(rules[i].zone)) {
      return which + " needs the name of a zone, as in 10.0.1.0/24=az-a";
    }
  }
  return {};
}

complaint check_each(const options& all) {
  complaint first;
  for_each_option(all, [&first](std::string_view name, const auto& field, auto kind) {
    const complaint found = check(field, kind);
    if (first.empty() && !found.empty()) first = std::string(name) + ' ' + found;
  });
  return first;
}

complaint check_tls(const tls_options& tls) {
  const bool configured = !tls.verify || !tls.ca.empty() || !tls.cert.empty() || !tls.key.empty() ||
                          !tls.server_name.empty();
  if (configured && !tls.enabled) {
    return "TLS is configured but off: use valkeys://, or set tls.enabled";
  }
  if (!tls.key.empty() && tls.cert.empty()) {
    return "tls_key needs its certificate: add tls_cert=FILE";
  }
  if (!tls.server_name.empty() && !proto::is_host(tls.server_name)) {
    return "tls_server_name must be a host name or an IP address, without a port";
  }
  return {};
}

complaint check_together(const options& all) {
  if (all.seeds.empty() && all.ketama.servers.empty()) {
    return "seeds has no address: give at least one node of the cluster";
  }
  if (all.read == read_policy::zone && all.zone.empty()) {
    return "read=zone needs the client's zone: add zone=NAME";
  }
  if (all.cache_bytes > 0 && all.protocol == 2) {
    return "the near cache needs RESP3: leave out protocol=2, or cache_bytes";
  }
  if (all.reconnect_min_delay > all.reconnect_max_delay) {
    return "reconnect_min_delay is longer than reconnect_max_delay: lower the one or raise the "
           "other";
  }
  if (all.slow_factor > 0 && all.slow_factor <= 1) {
    return "slow_factor must be above 1, or 0 to turn it off";
  }
  return check_tls(all.tls);
}

}  // namespace

options::options() = default;

result<void> options::validate() const {
  complaint found = check_each(*this);
  if (found.empty()) found = check_together(*this);
  if (found.empty()) found = check_sharding(*this);
  if (found.empty()) return {};
  return error(errc::invalid_options, found);
}

}  // namespace slotwise
