// Everything that can be configured. docs/options.md is the reference.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>
#include <slotwise/log.hpp>
#include <slotwise/option_duration.hpp>
#include <slotwise/read_policy.hpp>
#include <slotwise/result.hpp>
#include <slotwise/setting_text.hpp>
#include <slotwise/sharding.hpp>
#include <slotwise/topology.hpp>
#include <slotwise/trace.hpp>

namespace slotwise {

struct credentials {
  std::string user;  ///< Empty for the default user.
  std::string password;
  /// From a provider: ask again after this long, and authenticate live connections anew. It counts
  /// as at least 10 ms, and at most a year.
  std::optional<option_duration> renew_after;

  credentials() = default;
  credentials(std::string user_name, std::string secret)
      : user(std::move(user_name)), password(std::move(secret)) {}
};

struct tls_options {
  bool enabled = false;
  bool verify = true;       ///< Check the server's certificate chain and name.
  std::string ca;           ///< A PEM file or a hashed directory. Empty for the system's CAs.
  std::string cert;         ///< Our own certificate chain, in PEM, for mutual TLS.
  std::string key;          ///< Its private key. Empty if `cert` holds it too.
  std::string server_name;  ///< The name to verify on every node, in place of the node's own.
};

/// Puts nodes in a zone, for servers that do not announce one.
struct zone_rule {
  std::string match;  ///< A host, `host:port`, `*.suffix`, or a subnet such as `10.0.1.0/24`.
  std::string zone;
};

/// In a connection string each field is an option of the same name; `tls.ca` is `tls_ca`.
struct options {
  /// validate() allows each from 1 us to 24 h, and 0 where that has a meaning. For a longer call,
  /// see command::timeout.
  using duration = option_duration;

  options();

  /// Reads a connection string, such as `valkey://a:7000,b:7000?zone=az-a&read=zone`.
  static result<options> parse(setting_text url);

  /// What parse() checks, for options that were set in code. The clients call it too.
  result<void> validate() const;

  // Where and who.
  std::vector<address> seeds;
  std::optional<credentials> auth;
  tls_options tls;
  std::uint32_t database = 0;
  std::string name;            ///< Given to CLIENT SETNAME.
  std::uint32_t protocol = 3;  ///< 2 or 3. With 3, servers that lack it are spoken to in 2.
  bool lazy_connect = false;   ///< Let connect() succeed without a cluster, and keep trying.

  // Placing keys.
  sharding_scheme sharding = sharding_scheme::cluster;
  ketama_options ketama;

  // Reading.
  read_policy read = read_policy::primary;
  std::string zone;              ///< The client's own zone.
  std::vector<zone_rule> zones;  ///< The first match counts, and overrides what the node says.
  bool hedge = false;            ///< Ask a second copy when a read is unusually late.
  duration hedge_min_delay = std::chrono::milliseconds(1);

  // The near cache, for reads that are marked cached().
  std::size_t cache_bytes = 0;  ///< For the whole client. 0 turns the cache off.
  duration cache_max_age = std::chrono::minutes(1);

  // Time.
  duration timeout = std::chrono::seconds(1);          ///< For a whole call, with its retries.
  duration connect_timeout = std::chrono::seconds(2);  ///< For DNS, TCP, TLS and HELLO together.
  /// Silence that makes a node suspect. By default 100 ms, or a quarter of `timeout` if less.
  std::optional<duration> stall_after;
  duration slow_after = std::chrono::milliseconds(10);  ///< A reply can count as slow after this,
  double slow_factor = 10;  ///< if it also took this many times its peers' time. 0 turns it off.
  duration dead_after = std::chrono::seconds(3);      ///< Silence that ends a connection.
  duration ping_interval = std::chrono::seconds(15);  ///< How long a connection idles unchecked.
  duration reconnect_min_delay = std::chrono::milliseconds(50);
  duration reconnect_max_delay = std::chrono::seconds(1);

  // Each node's bulkhead.
  std::uint32_t connections = 1;                 ///< Shared by all commands that do not block.
  std::uint32_t max_dedicated_connections = 16;  ///< One for each BLPOP, one for topics.
  std::uint32_t max_in_flight = 4096;
  std::size_t max_in_flight_bytes = std::size_t{16} << 20U;
  /// A few calls wait for more while their node is behind, but answers within this. 0: never.
  duration gather_within = std::chrono::milliseconds(1);
  std::size_t max_queue_bytes = std::size_t{128} << 20U;
  std::size_t max_reply_bytes = std::size_t{1} << 30U;
  double thread_share = 0.125;  ///< Of the calling threads, what a suspect node may hold.

  // Retries and hedges.
  double retry_budget = 0.05;         ///< As a share of the calls of the last 10 seconds.
  std::uint32_t retry_reserve = 100;  ///< Further retries in that time, for quiet clients.

  // Topology. Both intervals grow in proportion beyond 100 nodes.
  duration refresh_interval = std::chrono::seconds(15);
  duration refresh_min_interval = std::chrono::milliseconds(500);
  std::uint32_t eager_nodes = 64;  ///< Up to this size, a cluster is connected before first use.
  bool verify_node_id = true;      ///< Check that an address still belongs to the node in the map.

  /// Loops of the blocking client, each with its own connections and limits but `thread_share`.
  std::uint32_t io_threads = 1;

  // Hooks. These three run on the client's loop, so they must be quick and must not wait for the
  // client; with several `io_threads`, two may run at once. What they throw is dropped. The
  // blocking client runs its loop inside callers' calls, so they must take no lock that a caller
  // may hold.
  std::function<void(const log_event&)> on_log;
  /// Called with the first topology, and with each that differs from the one before.
  std::function<void(const std::shared_ptr<const topology>&)> on_topology;
  /// Gives the address to dial for a seed or an announced one, for NAT or port forwarding.
  std::function<address(const address&)> remap;

  /// Gives the span that is to follow a call, or null. Runs on the caller's thread, inside the
  /// function that starts the call, so on many threads at once. See slotwise/trace.hpp.
  std::function<std::unique_ptr<trace_span>(const trace_start&)> tracer;

  // These two run on short-lived threads of their own, perhaps several at once, and may block. One
  // that is still running when the client closes is left to finish, so it must own what it uses.
  /// Asked at each dial, in place of `auth`. One loop's dials at the same moment share an answer.
  std::function<result<credentials>()> credentials_provider;
  /// Gives the IP addresses of a host name, in place of the system's resolver.
  std::function<result<std::vector<std::string>>(const std::string& host)> resolver;
};

/// Reads a duration as connection strings spell it: a number and one of us, ms, s, m or h.
result<std::chrono::nanoseconds> parse_duration(setting_text text);

/// Writes one for people: `250 ms`.
std::string format_duration(std::chrono::nanoseconds time);

}  // namespace slotwise
