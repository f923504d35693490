// A client of etcd that is driven by its owner's thread, and never blocks it.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "server/etcd/members.hpp"
#include "server/etcd/types.hpp"

namespace slotwise::etcd {

/// Unless it is revoked, the lease lasts for `length` from when it was asked for, by etcd's clock.
struct lease_term {
  lease_id id = lease_id::none;
  std::chrono::seconds length{0};  ///< 0: the lease has ended.
};

struct watcher {
  std::function<void(changes)> on_changes;
  /// etcd no longer has what came next, so the watch has ended: read again, and watch from there.
  std::function<void()> on_gap;
};

struct contact {
  bool reachable = false;  ///< The last request to end found a member with a leader.
  std::string endpoint;    ///< The one in use.
  std::string problem;     ///< If it is not reachable.
  trouble cause = trouble::unavailable;
  std::string watch_problem;  ///< Why a watch is broken just now.
  std::uint64_t failed_requests = 0;
  std::uint64_t endpoint_changes = 0;
};

/// Each call tries every endpoint once, and ends within seconds. Callbacks run inside `turn`, and
/// may call anything else; those still owed at destruction are dropped. Keys are relative to the
/// location's prefix. Only `wake` is for other threads.
class client {
public:
  enum class watch_id : std::uint64_t { none = 0 };

  template <class T>
  using on = std::function<void(result<T>)>;

  static constexpr std::size_t keys_per_page = 500;
  static constexpr std::size_t max_snapshot_bytes = std::size_t{256} << 20U;

  client(location where, credentials who);

  /// All keys that begin with `prefix`, at a revision no older than the call.
  void read(const std::string& prefix, on<snapshot> done);

  /// It is sent at most once to a member that might run it.
  void commit(const transaction& change, std::function<void(outcome)> done);

  void grant(std::chrono::seconds length, on<lease_term> done);
  void keep_alive(lease_id lease, on<lease_term> done);

  /// Succeeds too if the lease had ended.
  void revoke(lease_id lease, on<std::monostate> done);

  /// Gives every change under `prefix` since `after`, once and in order, from whichever member
  /// is well.
  watch_id watch(const std::string& prefix, revision after, watcher listener);
  void cancel(watch_id id);

  /// Waits for something to happen, but not past `until`, and runs the callbacks that are due.
  void turn(clock::time_point until) { loop_.turn(until); }
  void wake() noexcept { loop_.wake(); }

  const contact& state() const noexcept { return contact_; }

private:
  struct reading;
  struct watching {
    std::string prefix;
    revision through = revision::none;
    watcher listener;
    http_loop::transfer_id stream = http_loop::transfer_id::none;
    clock::time_point opened_at;
    bool confirmed = false;  ///< etcd has answered on this stream.
  };

  void ask_any(gateway::request request, std::chrono::milliseconds head_start,
               std::chrono::milliseconds limit, members::on_answer done);
  void note(const answer& got);
  void read_page(const std::shared_ptr<reading>& job);
  void confirm_renewal(std::size_t member, answer renewal, members::on_answer done);
  bool strip_prefix(key_value& entry) const;

  void open_stream(watch_id id);
  void on_stream(watch_id id, answer got);
  void end_with_gap(watch_id id);
  void check_watches();
  void probe(members::on_answer done);

  http_loop loop_;
  members members_;
  contact contact_;
  clock::time_point last_confirmed_;

  std::map<watch_id, watching> watches_;
  std::uint64_t watches_started_ = 0;
  bool checking_watches_ = false;
};

}  // namespace slotwise::etcd
