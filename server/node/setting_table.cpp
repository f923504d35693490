// The settings, and how each is read and shown.
#include "server/node/setting_table.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <limits>
#include <type_traits>

#include <fmt/format.h>

#include <slotwise/proto/host.hpp>
#include <slotwise/proto/quantity.hpp>
#include <slotwise/proto/text.hpp>

#include "server/cluster/description.hpp"
#include "server/node/password.hpp"
#include "server/node/slow_log.hpp"

namespace slotwise::server {
namespace {

using std::string_view;

void require(bool condition, string_view rule) {
  if (!condition) throw setting_error(std::string(rule));
}

template <auto Field>
using type_of = std::remove_reference_t<decltype(std::declval<settings&>().*Field)>;

template <auto Field, std::int64_t Least, std::int64_t Most>
constexpr setting number(string_view name, string_view value_name, string_view help) {
  const auto read = [](settings& into, string_view value) {
    const auto whole = proto::parse_number<std::int64_t>(value);
    require(whole && *whole >= Least && *whole <= Most,
            fmt::format("must be a whole number from {} to {}", Least, Most));
    into.*Field = static_cast<type_of<Field>>(*whole);
  };
  const auto show = [](const settings& from) {
    if constexpr (std::is_integral_v<type_of<Field>>) {
      return std::to_string(from.*Field);
    } else {
      return std::to_string((from.*Field).count());
    }
  };
  return {name, value_name, help, read, show};
}

/// Exact, so that what CONFIG GET gives can be set again.
std::string with_unit(std::chrono::milliseconds time) {
  const auto count = time.count();
  return count % 1000 == 0 ? fmt::format("{}s", count / 1000) : fmt::format("{}ms", count);
}

template <auto Field, std::int64_t LeastMs, std::int64_t MostMs>
constexpr setting time_span(string_view name, string_view help) {
  const auto read = [](settings& into, string_view value) {
    using std::chrono::milliseconds;
    const auto nanoseconds =
        proto::parse_quantity(value == "0" ? "0s" : value, proto::time_units());
    require(nanoseconds.has_value(), "must be a time with its unit (ms, s, m or h), as in 10s");
    // Upwards, since 0 may mean that there is no limit.
    const double count = std::ceil(nanoseconds.value_or(0) / 1e6);
    require(count >= static_cast<double>(LeastMs) && count <= static_cast<double>(MostMs),
            fmt::format("must be from {} to {}", with_unit(milliseconds(LeastMs)),
                        with_unit(milliseconds(MostMs))));
    into.*Field = milliseconds(static_cast<std::int64_t>(count));
  };
  return {name, "TIME", help, read, [](const settings& from) { return with_unit(from.*Field); }};
}

template <auto Field, std::uint64_t Least>
constexpr setting size(string_view name, string_view help) {
  const auto read = [](settings& into, string_view value) {
    const auto bytes = proto::parse_quantity(value, proto::size_units());
    require(bytes.has_value(), "must be a number of bytes, or of KiB, MiB, GiB or TiB, as in 8GiB");
    require(*bytes < proto::quantity_limit, "is too large");
    require(*bytes >= static_cast<double>(Least),
            "must be at least " + proto::format_size(Least) + ": is its unit missing?");
    into.*Field = static_cast<std::uint64_t>(*bytes);
  };
  const auto show = [](const settings& from) {
    return std::to_string(std::optional<std::uint64_t>(from.*Field).value_or(0));
  };
  return {name, "SIZE", help, read, show};
}

template <auto Field, const auto& Words>
constexpr setting choice(string_view name, string_view value_name, string_view help) {
  const auto read = [](settings& into, string_view value) {
    const auto found = std::ranges::find(Words, proto::to_lower(value));
    require(found != Words.end(), fmt::format("must be one of {}", fmt::join(Words, ", ")));
    into.*Field = static_cast<type_of<Field>>(found - Words.begin());
  };
  const auto show = [](const settings& from) {
    return std::string(Words.at(static_cast<std::size_t>(from.*Field)));
  };
  return {name, value_name, help, read, show};
}

template <auto Field>
constexpr setting on_or_off(string_view name, string_view help, string_view value_name = "") {
  const auto read = [](settings& into, string_view value) {
    constexpr std::array<string_view, 8> words = {"off",   "on",   "no", "yes",
                                                  "false", "true", "0",  "1"};
    const auto found = std::ranges::find(words, proto::to_lower(value));
    require(found != words.end(), "must be on or off");
    into.*Field = (found - words.begin()) % 2 == 1;
  };
  const auto show = [](const settings& from) { return std::string(from.*Field ? "on" : "off"); };
  return {name, value_name, help, read, show};
}

constexpr string_view path_rule = "must be a path";
bool is_path(string_view text) { return !text.empty(); }

template <auto Field, auto Valid = is_path, const string_view& Rule = path_rule>
constexpr setting text(string_view name, string_view value_name, string_view help) {
  const auto read = [](settings& into, string_view value) {
    require(Valid(value), Rule);
    into.*Field = value;
  };
  return {name, value_name, help, read, [](const settings& from) { return from.*Field; }};
}

string_view without_brackets(string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

void read_bind(settings& into, string_view value) {
  into.bind =
      proto::equal_ignoring_case(value, "localhost") ? "127.0.0.1" : without_brackets(value);
  require(proto::parse_ip(into.bind).has_value(),
          "must be one IP address without a port, such as 10.0.0.1, or 0.0.0.0 or :: for all");
}

void read_announced(settings& into, string_view value) {
  const string_view host = without_brackets(value);
  const auto place = proto::is_host(host) ? address(std::string(host), 0) : address::parse(value);
  require(place && proto::is_host(place->host) && !proto::is_any_address(place->host),
          "must be the HOST or HOST:PORT that clients dial, such as 10.0.0.1 or [fd00::1]:7000");
  into.announce_address = *place;
}

std::string show_announced(const settings& from) {
  const address& place = from.announce_address;
  return place.port == 0 ? place.host : place.to_string();
}

void read_device(settings& into, string_view value) {
  require(is_path(value), path_rule);
  require(std::ranges::count(into.devices, value) == 0, "names the same device twice");
  into.devices.emplace_back(value);
}

void read_password(settings& into, string_view value) {
  require(value.size() <= shared_password::max_bytes,
          fmt::format("must be at most {} bytes long", shared_password::max_bytes));
  into.password = value;
}

void read_meta(settings& into, string_view value) try {
  into.meta = etcd::parse_location(value);
} catch (const etcd::location_error& failure) {
  throw setting_error(failure.what());
}

constexpr std::array<string_view, 2> fsync_words = {"interval", "always"};
constexpr std::array<string_view, 2> when_full_words = {"reject", "evict"};
constexpr std::array<string_view, 3> io_words = {"auto", "uring", "threads"};
constexpr std::array<string_view, 4> level_words = {"debug", "info", "warning", "error"};
constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

// clang-format off
constexpr std::array all_settings = {
    number<&settings::port, 1, 65535>("port", "PORT", "Where clients connect (6379)"),
    setting{"bind", "IP", "The address to listen on (127.0.0.1)",
            read_bind, [](const settings& from) { return from.bind; }},
    text<&settings::dir>("dir", "DIR", "The directory of the store; made if it is missing"),
    setting{"device", "PATH", "A block device or file, instead of --dir; may be repeated",
            read_device,
            [](const settings& from) { return fmt::format("{}", fmt::join(from.devices, ",")); }},
    size<&settings::capacity_bytes, mebibyte>(
        "capacity", "The most that the store may take (8GiB, or what it had)"),
    size<&settings::cache_bytes, 0>("cache", "Memory for hot values (256MiB)"),
    number<&settings::workers, 0, storage::max_workers>(
        "workers", "N", "Threads that serve commands (0: by the processors)"),
    choice<&settings::fsync, fsync_words>(
        "fsync", "interval|always", "Reply before a write is durable (interval), or after"),
    choice<&settings::when_full, when_full_words>(
        "when-full", "reject|evict", "Refuse writes to a full store (reject), or delete keys"),
    choice<&settings::io, io_words>(
        "io", "auto|uring|threads", "How to reach the devices (auto: io_uring if allowed)"),
    on_or_off<&settings::direct_io>("direct-io", "Bypass the page cache if possible (on)", "on|off"),
    on_or_off<&settings::format>("format", "Overwrite a device that holds something other than a store"),
    on_or_off<&settings::salvage>("salvage", "Give up what is damaged, rather than refuse to start"),
    on_or_off<&settings::check>("check", "Verify the store, change nothing, and exit"),

    setting{"password", "TEXT", "What clients must give to AUTH; shows in ps, unlike the next",
            read_password,
            [](const settings& from) { return std::string(from.password.empty() ? "" : "(redacted)"); }},
    text<&settings::password_file>("password-file", "FILE", "A file with the password as its one line"),
    on_or_off<&settings::allow_no_password>(
        "allow-no-password", "Listen beyond loopback without a password"),
    text<&settings::tls_cert>("tls-cert", "FILE", "Speak only TLS, with this PEM certificate chain"),
    text<&settings::tls_key>("tls-key", "FILE", "The certificate's private key"),
    text<&settings::tls_ca>("tls-ca", "FILE", "Admit only clients with a certificate from this CA"),
    text<&settings::tls_peer_ca>(
        "tls-peer-ca", "FILE", "The CA of other nodes' certificates (--tls-ca, or else see the manual)"),
    number<&settings::max_clients, 1, 1'000'000>("max-clients", "N", "Connections at once (10000)"),
    size<&settings::client_memory_bytes, mebibyte>(
        "client-memory", "Memory for all clients' buffers together (2GiB)"),

    number<&settings::busy_threshold, 0, INT32_MAX>(
        "busy-reply-threshold", "MILLISECONDS", "After this, a script makes the node BUSY (5000; 0: never)"),
    time_span<&settings::script_time_limit, 0, INT32_MAX>(
        "script-time-limit", "After this, a script is undone (60s; 0: never)"),
    size<&settings::script_memory_bytes, mebibyte>(
        "script-memory", "Memory for the values of one running script (256MiB)"),

    text<&settings::topology_file>(
        "topology", "FILE", "The cluster as JSON, reread on SIGHUP (none: own every slot)"),
    setting{"meta", "URLS", "etcd, instead of --topology: http://A:2379,http://B:2379/PREFIX",
            read_meta, [](const settings& from) { return from.meta.to_string(); }},
    text<&settings::meta_user>("meta-user", "NAME", "The user to log in to etcd as"),
    setting{"meta-password", "TEXT", "That user's password; shows in ps, unlike the next",
            [](settings& into, string_view value) { into.meta_password = value; },
            [](const settings& from) { return std::string(from.meta_password.empty() ? "" : "(redacted)"); }},
    text<&settings::meta_password_file>(
        "meta-password-file", "FILE", "A file with that password as its one line"),
    text<&settings::meta_ca>("meta-ca", "FILE", "The CA of etcd's certificates (the system's)"),
    text<&settings::meta_cert>("meta-cert", "FILE", "A certificate to show to etcd"),
    text<&settings::meta_key>("meta-key", "FILE", "That certificate's private key"),
    text<&settings::zone, is_zone, zone_rule>("zone", "NAME", "The availability zone to publish"),
    setting{"announce-address", "HOST[:PORT]", "What clients should dial (--bind and --port)",
            read_announced, show_announced},
    text<&settings::announce_hostname, proto::is_host_name, host_name_rule>(
        "announce-hostname", "NAME", "A host name to publish beside the address"),
    text<&settings::node_id, is_id, id_rule>("node-id", "ID", "This node's 40 hexadecimal digits"),
    size<&settings::repl_backlog_bytes, mebibyte>(
        "repl-backlog", "Memory for recent writes, from which replicas catch up (64MiB)"),
    time_span<&settings::repl_max_lag, 500, 86'400'000>(
        "repl-max-lag", "A replica that may be staler serves no reads (10s)"),

    number<&settings::metrics_port, 0, 65535>(
        "metrics-port", "PORT", "Serve /metrics, /healthz and /readyz (0: do not)"),
    number<&settings::slowlog_threshold, -1, 3'600'000'000>(
        "slowlog-log-slower-than", "MICROSECONDS", "What SLOWLOG keeps (10000; -1: nothing)"),
    number<&settings::slowlog_entries, 0, slow_log::max_entries>(
        "slowlog-max-len", "N", "How many commands SLOWLOG keeps (128)"),
    number<&settings::max_tracked_keys, 0, 1'000'000'000>(
        "tracking-table-max-keys", "N", "How many keys are tracked for caching clients (1000000)"),
    choice<&settings::log_level, level_words>("log-level", "LEVEL", "debug, info, warning or error (info)"),
    on_or_off<&settings::enable_faults>("enable-faults", "Let clients inject faults with FAULT"),
    text<&settings::config_file>("config", "FILE", "A file of settings, one `name = value` a line"),
};
// clang-format on

}  // namespace

std::span<const setting> setting_table() noexcept { return all_settings; }

const setting* setting_named(std::string_view name) noexcept {
  const auto found = std::ranges::find(all_settings, name, &setting::name);
  return found == all_settings.end() ? nullptr : &*found;
}

bool is_exposed(const settings& config) {
  return config.password.empty() && !proto::is_loopback_address(config.bind);
}

}  // namespace slotwise::server
