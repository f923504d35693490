// A real etcd cluster on this machine.
#pragma once

#include <slotwise/local/machine.hpp>
#include <slotwise/local/server.hpp>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace slotwise::local {

struct etcd_options {
  /// Member `n` keeps its files in `etcd-n` under it, where `stop_servers` finds it, and takes up
  /// what it left there before, given the same ports. Empty: a temporary one.
  std::filesystem::path directory;
  std::vector<machine> members = {machine{}};
  /// With P, member `n` listens on P + 2n for clients, and on the next for its peers. 0: any.
  std::uint16_t first_port = 0;
  std::optional<server_tls> tls;   ///< Towards clients.
  std::vector<std::string> flags;  ///< More words for each command line; they override ours.
  bool detached = false;           ///< May outlive this process; see `etcd::release`.
};

/// The program `etcd` on PATH.
std::optional<std::filesystem::path> find_etcd();

/// Not thread-safe.
class etcd_member {
public:
  etcd_member(const etcd_options& options, std::size_t number);

  slotwise::address address() const { return {place_.host, client_port_.number()}; }
  std::string url() const;
  std::string log() const;

  /// Running, and not frozen.
  bool awake() noexcept { return process_.awake(); }
  void freeze() noexcept { process_.freeze(); }
  void thaw() noexcept { process_.thaw(); }

  /// As `kill -9`. The member keeps its ports and its files.
  void kill() noexcept { process_.kill(); }

  /// Starts it again, after killing it if it runs. It does not wait.
  void launch();

private:
  friend class etcd;

  std::string peer_url() const;
  bool page_has(std::string_view path, std::string_view text) const;

  const etcd_options& options_;
  machine place_;
  std::string name_;
  std::filesystem::path directory_;
  reserved_port client_port_;
  reserved_port peer_port_;
  std::string peers_;
  process process_;
};

/// Runs from construction, which returns once it serves, to destruction. It has etcd's default
/// timing, and compacts its history by itself. Not thread-safe.
class etcd {
public:
  explicit etcd(etcd_options options = {});
  etcd(const etcd&) = delete;
  etcd& operator=(const etcd&) = delete;

  std::size_t size() const noexcept { return members_.size(); }
  etcd_member& member(std::size_t number) const { return *members_.at(number); }

  /// Every member's URL, as `--meta` takes them. A key prefix may be appended as a path.
  std::string urls() const;

  /// Waits until every awake member has the consent of a majority, or throws.
  void wait_until_serving() const;

  /// The number of the member that leads, once an awake one does.
  std::size_t leader() const;

  /// Leaves detached members running; `stop_servers` ends them later.
  void release() noexcept;

private:
  etcd_options options_;
  std::optional<temporary_directory> scratch_;
  std::vector<std::unique_ptr<etcd_member>> members_;
};

}  // namespace slotwise::local
