// One real Valkey or Redis process on the loopback interface.
#pragma once

#include <slotwise/address.hpp>
#include <slotwise/local/admin.hpp>
#include <slotwise/local/engine.hpp>
#include <slotwise/local/files.hpp>
#include <slotwise/local/port.hpp>
#include <slotwise/local/process.hpp>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace slotwise::local {

struct server_tls {
  std::filesystem::path certificate;
  std::filesystem::path key;
  std::filesystem::path authority;
  bool require_client_certificate = false;
};

struct server_options {
  local::engine engine;
  std::filesystem::path directory;  ///< For its config, log and data. Empty: a temporary one.
  std::uint16_t port = 0;           ///< 0: any free port.
  bool clustered = false;
  std::uint16_t bus_port = 0;  ///< Of a cluster node. 0: any free port.
  std::string zone;            ///< Announced, where the engine can.
  std::string password;
  std::optional<server_tls> tls;
  std::vector<std::string> config;  ///< More lines for its config file; they override ours.
  std::vector<int> cpus;            ///< The only CPUs that it may run on. Empty: any.
  bool detached = false;            ///< May outlive this process; see `server::release`.
};

/// Runs from construction, which returns once it answers, to destruction. It keeps no data on disk
/// unless `config` says so. Not thread-safe.
class server {
public:
  explicit server(server_options options);

  /// Where clients connect.
  slotwise::address address() const { return port_.address(); }
  std::uint16_t port() const noexcept { return port_.number(); }
  std::uint16_t bus_port() const { return bus_port_.value().number(); }
  const std::string& id() const noexcept { return id_; }  ///< Of a cluster node.
  const std::string& zone() const noexcept { return options_.zone; }
  const std::filesystem::path& directory() const noexcept { return options_.directory; }
  pid_t pid() const noexcept { return process_.pid(); }

  /// Commands on a connection of its own, which never uses TLS. See `admin`.
  admin_reply call(const std::vector<std::string>& command) { return admin_.call(command); }
  admin_reply try_call(const std::vector<std::string>& command) { return admin_.try_call(command); }

  /// One field of `INFO everything`, or else empty.
  std::string info(std::string_view name) { return call({"INFO", "everything"}).field(name); }

  /// Running, and not frozen.
  bool awake() noexcept { return !frozen_ && process_.running(); }
  void freeze() noexcept;
  void thaw() noexcept;

  /// As `kill -9`. The server keeps its ports.
  void kill() noexcept { process_.kill(); }

  /// Lets the server save what it is configured to, and waits for its end.
  void stop();

  /// Starts it again with the same ports and files, after killing it if it runs.
  void restart();

  /// Leaves a detached server running; `stop_servers` ends it later.
  void release() noexcept { process_.release(); }

private:
  std::string config_text() const;

  server_options options_;
  std::optional<temporary_directory> scratch_;
  reserved_port port_;
  std::optional<reserved_port> bus_port_;
  std::optional<reserved_port> plain_port_;  // With TLS, for `admin_`: hiredis 0.14 has none.
  admin admin_;
  process process_;
  std::string id_;
  bool frozen_ = false;
};

/// The servers that run in the subdirectories of `directory`, whoever started them.
std::vector<pid_t> running_servers(const std::filesystem::path& directory);

/// Ends them, frozen or not, and says how many there were. Their files stay.
std::size_t stop_servers(const std::filesystem::path& directory);

}  // namespace slotwise::local
