// One real server process on the loopback interface.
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
  std::string host = "127.0.0.1";   ///< Another only for slotwise-server, on a `machine`.
  bool clustered = false;
  std::uint16_t bus_port = 0;      ///< Of a cluster node. 0: any free port.
  std::uint16_t metrics_port = 0;  ///< Of slotwise-server. 0: any free port.
  std::string zone;                ///< Announced, where the engine can.
  std::string password;
  std::optional<server_tls> tls;
  std::vector<std::string> config;       ///< More lines for its config file; they override ours.
  std::vector<std::string> flags;        ///< More words for its command line; they override ours.
  std::vector<std::string> environment;  ///< `NAME=VALUE`, on top of this process's own.
  std::vector<std::string>
      launcher;           ///< A command that executes it, such as `prlimit --nofile=64`.
  std::vector<int> cpus;  ///< The only CPUs that it may run on. Empty: any.
  bool detached = false;  ///< May outlive this process; see `server::release`.
};

/// Runs from construction, which returns once it serves, to destruction. slotwise-server and
/// Kvrocks keep their data in `directory() / "data"`; the others keep none unless `config` says so.
/// Not thread-safe.
class server {
public:
  explicit server(server_options options);

  /// Where clients connect.
  slotwise::address address() const { return {options_.host, port()}; }
  std::uint16_t port() const noexcept { return port_.number(); }
  std::uint16_t bus_port() const { return bus_port_.value().number(); }
  /// Where slotwise-server answers HTTP.
  slotwise::address metrics_address() const {
    return {options_.host, metrics_port_.value().number()};
  }
  const std::string& id() const noexcept { return id_; }  ///< Of a `clustered` node.
  const std::string& zone() const noexcept { return options_.zone; }
  const std::filesystem::path& directory() const noexcept { return options_.directory; }
  pid_t pid() const noexcept { return process_.pid(); }

  /// Commands on a connection of its own. See `admin`.
  admin_reply call(const std::vector<std::string>& command) { return admin_.call(command); }
  admin_reply try_call(const std::vector<std::string>& command) { return admin_.try_call(command); }

  /// One field of `INFO everything`, or else empty.
  std::string info(std::string_view name) { return call({"INFO", "everything"}).field(name); }

  /// All that it has printed, in every run.
  std::string log() const;

  /// Running, and not frozen.
  bool awake() noexcept { return process_.awake(); }
  void freeze() noexcept { process_.freeze(); }
  void thaw() noexcept { process_.thaw(); }

  /// As `kill -9`. The server keeps its ports.
  void kill() noexcept { process_.kill(); }

  void signal(int number) noexcept { process_.signal(number); }

  /// Sends SIGTERM, waits for its end, and gives its exit status.
  int stop();

  /// Its exit status, or nothing if it still runs after `limit`.
  std::optional<int> wait(std::chrono::milliseconds limit = std::chrono::seconds(30)) {
    return process_.wait(limit);
  }

  /// Starts it again with the same ports and files, after killing it if it runs. Throws, with the
  /// end of its log, unless it comes to serve.
  void restart();

  /// The same, with these in place of `server_options::flags` from now on.
  void restart(std::vector<std::string> flags);

  /// The two halves of `restart`, to watch it load or refuse to start.
  void launch();
  void launch(std::vector<std::string> flags);
  void wait_until_serving();

  /// Leaves a detached server running; `stop_servers` ends it later.
  void release() noexcept { process_.release(); }

private:
  server_options options_;
  std::optional<temporary_directory> scratch_;
  reserved_port port_;
  std::optional<reserved_port> bus_port_;
  std::optional<reserved_port> plain_port_;  // For `admin_`, whatever TLS is made to refuse.
  std::optional<reserved_port> metrics_port_;
  admin admin_;
  process process_;
  std::string id_;
};

/// The servers that run in the subdirectories of `directory`, whoever started them. With
/// `kind`, only in those whose names begin so.
std::vector<pid_t> running_servers(const std::filesystem::path& directory,
                                   std::string_view kind = {});

/// Ends them, frozen or not, and says how many there were. Those that SIGTERM has not ended within
/// `patience` are killed. Their files stay.
std::size_t stop_servers(const std::filesystem::path& directory,
                         std::chrono::milliseconds patience = std::chrono::seconds(3),
                         std::string_view kind = {});

}  // namespace slotwise::local
