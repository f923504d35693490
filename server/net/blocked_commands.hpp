// The commands that wait on one worker for a key to be written.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "server/net/request.hpp"
#include "server/node/node_state.hpp"
#include "server/storage/key_listener.hpp"

namespace slotwise::server {

class executor;

/// When a key is written, its waiters run anew in the order in which they came, before any other
/// command on that slot. One may have to wait for the device; the slot's commands then wait too.
class blocked_commands final : private storage::key_listener {
public:
  blocked_commands(executor& runner, node_state& node) noexcept : runner_(runner), node_(node) {}

  /// Takes a request whose attempt has blocked, and has left its reply for a timeout in `out`.
  /// Resumes `then`, perhaps at once, when `out` is its answer.
  void add(request& asked, std::string& out, storage::waiter& then);

  /// False if that client has no command here.
  bool unblock(std::uint64_t client_id, unblock_reason why);

  /// Whether some waiters have yet to run. One load.
  bool due() const noexcept { return !services_.empty(); }

  /// Whether `asked` must let waiters go first. If so, give its workspace to `defer`.
  bool must_wait(const request& asked) const;
  void defer(const request& asked);

  /// Runs the waiters that can run. Call it after each commit.
  void serve();

  /// The same for changes that no command made, and resumes what was deferred. For the end of a
  /// turn. True if it should be called again without sleeping.
  bool poll();

  /// Ends the waits that are over, and those that the node can no longer serve.
  void tick();
  void heed_role();

  /// What a command writes as it blocks is no news, or two of them could wake each other for ever.
  void ignore_changes(bool ignored) noexcept { ignoring_ = ignored; }

private:
  using time_point = std::chrono::steady_clock::time_point;

  struct waiting_command {
    request* asked = nullptr;
    std::string* out = nullptr;
    storage::waiter* then = nullptr;
    std::uint64_t ticket = 0;
    std::optional<time_point> deadline;
    std::vector<storage::record_id> keys;
    storage::value_type type{};
    bool needs_key = false;  // Its key's end is its own: XREADGROUP.
  };

  struct awaited_key {
    hash_slot slot{};
    std::map<std::uint64_t, waiting_command*> by_ticket;
    std::size_t needed_by = 0;
    bool ready = false;  // It is in its slot's service.
  };

  /// Lasts while a slot has keys whose waiters have yet to run.
  struct service final : storage::waiter {
    explicit service(blocked_commands& of) noexcept : all(of) {}
    void resume() override;

    blocked_commands& all;
    std::deque<storage::record_id> ready;
    std::uint64_t tried = 0;  // The last ticket that has had its turn at the first key.
    enum class stage : std::uint8_t { runnable, waiting, held } state = stage::runnable;
    waiting_command* current = nullptr;  // Whose attempt is unfinished.
    std::vector<workspace*> deferred;
  };

  void key_changed(const storage::key_change& change) override;
  void slots_emptied(const storage::emptied_slots& slots) override;
  void note_ready(storage::record_id id, awaited_key& key);

  void serve(service& slot);
  waiting_command* next_in_line(const service& slot);
  void fail(waiting_command& waiter, std::string_view error);
  void finish(waiting_command& waiter);
  void forget_keys(const waiting_command& waiter);

  executor& runner_;
  node_state& node_;
  std::map<std::uint64_t, waiting_command> by_client_;
  std::unordered_map<storage::record_id, awaited_key, storage::record_id_hash> keys_;
  std::set<std::pair<time_point, std::uint64_t>> deadlines_;  // With the client.
  std::map<hash_slot, service> services_;
  std::vector<workspace*> released_;
  std::uint64_t tickets_ = 0;
  time_point role_heeded_at_;
  bool runnable_ = false;  // Some service is.
  bool serving_ = false;
  bool ignoring_ = false;
};

}  // namespace slotwise::server
