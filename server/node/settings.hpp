// How a server was asked to run. What CONFIG SET may change later is in `live_settings`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <slotwise/address.hpp>

#include "server/etcd/location.hpp"
#include "server/node/log.hpp"
#include "server/storage/store.hpp"

namespace slotwise::server {

enum class fsync_policy : std::uint8_t { interval, always };
enum class io_choice : std::uint8_t { automatic, uring, threads };

struct settings {
  std::uint16_t port = 6379;
  std::string bind = "127.0.0.1";  ///< An IP address, without brackets.
  std::uint16_t metrics_port = 0;  ///< 0: no metrics and no probes.

  std::string dir;  ///< Either this or `devices` is empty.
  std::vector<std::string> devices;
  std::optional<std::uint64_t> capacity_bytes;  ///< See `storage::store_options`.
  std::uint64_t cache_bytes = std::uint64_t{256} << 20U;
  std::size_t workers = 0;  ///< 0: as many as the processors and the store allow.
  fsync_policy fsync = fsync_policy::interval;
  storage::when_full when_full = storage::when_full::reject;
  io_choice io = io_choice::automatic;
  bool direct_io = true;
  bool format = false;
  bool salvage = false;
  bool check = false;  ///< Verify the store and exit, rather than serve.

  std::string password;  ///< Empty: none. Already read from `password_file`, if that is set.
  std::string password_file;
  bool allow_no_password = false;
  std::string tls_cert;  ///< Empty: no TLS. Otherwise `tls_key` is set too.
  std::string tls_key;
  std::string tls_ca;       ///< If set, clients must show a certificate that it signed.
  std::string tls_peer_ca;  ///< Signed other nodes' certificates. Empty: see `tls_acceptor`.

  std::size_t max_clients = 10'000;
  std::uint64_t client_memory_bytes = std::uint64_t{2} << 30U;  ///< All clients' buffers together.

  std::chrono::milliseconds busy_threshold{5'000};      ///< 0: a script never makes the node BUSY.
  std::chrono::milliseconds script_time_limit{60'000};  ///< 0: there is none.
  std::uint64_t script_memory_bytes = std::uint64_t{256} << 20U;

  std::string topology_file;  ///< Empty: a lone node, which owns every slot.
  std::string node_id;
  std::string zone;
  address announce_address;  ///< An empty host means `bind`, and port 0 means `port`.
  std::string announce_hostname;
  std::uint64_t repl_backlog_bytes = std::uint64_t{64} << 20U;
  std::chrono::milliseconds repl_max_lag{10'000};

  etcd::location meta;  ///< If it has endpoints, there is no `topology_file`.
  std::string meta_user;
  std::string meta_password;  ///< Already read from `meta_password_file`, if that is set.
  std::string meta_password_file;
  std::string meta_ca;
  std::string meta_cert;
  std::string meta_key;

  bool enable_faults = false;
  std::chrono::microseconds slowlog_threshold{10'000};  ///< Negative: nothing is logged.
  std::size_t slowlog_entries = 128;
  std::size_t max_tracked_keys = 1'000'000;  ///< 0: only their bytes are bounded.
  log::level log_level = log::level::info;
  std::string config_file;

  bool uses_etcd() const noexcept { return !meta.endpoints.empty(); }
  etcd::credentials meta_credentials() const {
    return {meta_user, meta_password, meta_ca, meta_cert, meta_key};
  }
};

}  // namespace slotwise::server
