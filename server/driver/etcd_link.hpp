// Carries a member's requests to etcd, and the answers back.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "server/control/member.hpp"
#include "server/etcd/client.hpp"

namespace slotwise::server {

/// For one thread, but for `wake`.
class etcd_link {
public:
  etcd_link(control::member& member, etcd::location where, etcd::credentials who);

  void send(const control::actions& asked);

  /// Returns once something may have happened, and at `until` at the latest.
  void wait(control::time_point until);
  void wake() noexcept { client_.wake(); }

  const etcd::contact& contact() const noexcept { return client_.state(); }
  std::uint64_t leases_lost() const noexcept { return leases_lost_; }
  bool is_revoking() const noexcept { return revoking_ > 0; }

  /// Told why etcd would not run a transaction.
  std::function<void(const std::string&)> on_refusal = [](const std::string&) {};

private:
  void load(const std::string& prefix);
  void keep_alive();

  struct renewal {
    etcd::lease_id lease = etcd::lease_id::none;
    control::time_point again_at;
  };

  control::member& member_;
  etcd::client client_;
  etcd::client::watch_id watch_ = etcd::client::watch_id::none;
  std::optional<renewal> renewal_;
  std::uint64_t renewals_answered_ = 0;
  std::uint64_t leases_lost_ = 0;
  std::size_t revoking_ = 0;
};

}  // namespace slotwise::server
