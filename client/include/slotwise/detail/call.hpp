// One command on its way through the client. Not for users.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <slotwise/detail/intrusive_list.hpp>
#include <slotwise/detail/job_watch.hpp>
#include <slotwise/detail/request.hpp>
#include <slotwise/detail/timer.hpp>
#include <slotwise/error.hpp>
#include <slotwise/resp/view.hpp>

namespace slotwise::core {
class connection;
class dispatcher;
class lease;
class node;
}  // namespace slotwise::core

namespace slotwise::detail {

/// The core's bookkeeping for a call. It lies inside the call so that a request needs no memory
/// beyond what its caller provides.
struct call_progress {
  /// A copy of the command that was sent, and whose reply is still wanted.
  struct attempt {
    core::connection* on = nullptr;
    std::uint32_t position = 0;
    bool hedge = false;
  };

  bool in_flight() const noexcept { return attempts[0].on != nullptr || attempts[1].on != nullptr; }

  std::chrono::steady_clock::time_point started;
  std::chrono::steady_clock::time_point deadline;
  std::uint64_t sequence = 0;
  std::array<attempt, 2> attempts;    ///< Two only while it is hedged.
  core::node* node = nullptr;         ///< Where it is, or last was. Keeps that node alive.
  core::node* redirect = nullptr;     ///< Where its next attempt must go. Keeps that node alive.
  core::lease* lease = nullptr;       ///< Whose connections it uses, in place of the shared ones.
  std::optional<error> last_failure;  ///< Why it is being tried again.
  std::uint8_t redirects = 0;
  std::uint8_t retries = 0;
  read_policy policy = read_policy::primary;
  bool ordered : 1 = false;      ///< Must not overtake earlier calls for its slot.
  bool passed_gate : 1 = false;  ///< Counts among its slot's calls under way.
  bool held : 1 = false;         ///< Waits in its slot's gate.
  bool backing_off : 1 = false;  ///< Its timer stands for its next attempt, not its deadline.
  bool queued : 1 = false;       ///< Counts against `node`'s queue limit.
  bool seated : 1 = false;       ///< Counts against `node`'s share of the threads.
  bool asking : 1 = false;       ///< Its next attempt follows an ASK.
  bool hedged : 1 = false;
  bool pinned : 1 = false;        ///< May go to one node only.
  bool internal : 1 = false;      ///< The client's own, and so left out of the statistics.
  bool may_have_run : 1 = false;  ///< Some attempt was sent and never answered.
  bool dedicated : 1 = false;     ///< Blocks, subscribes or has a lease: no shared connection does.
  bool involved : 1 = false;      ///< Is sent by connection::encode_involved.
  bool with_source : 1 = false;   ///< Its script's hash was not known.
};

/// A front end derives from this, keeps the object and its request alive and in place, and gets
/// exactly one call of on_reply, on_error or on_abandon, on the loop. That call may destroy it.
class call : public list_hook<call>, public timer {
public:
  call() = default;
  call(const call&) = delete;
  call& operator=(const call&) = delete;

  /// `value` is not an error, and is valid only during this call.
  virtual void on_reply(resp::view value, const std::string& node) noexcept = 0;
  virtual void on_error(error failure) noexcept = 0;
  /// The executor is being destroyed, so no user code may run.
  virtual void on_abandon() noexcept { on_error(client_closed()); }

  /// `outer` is what the enclosing batch asks for.
  void prepare(const request& what, const call_options& outer = {}) noexcept {
    command = &what;
    slot = what.slot();
    overrides = what.overrides;
    if (!overrides.read) overrides.read = outer.read;
    if (overrides.cache_ms == 0) overrides.cache_ms = outer.cache_ms;
    if (overrides.cache_ms > 0) progress.involved = true;
    if (outer.trace_parent != nullptr) overrides.trace_parent = outer.trace_parent;
    if (outer.timeout == call_options::unset) return;
    if (overrides.timeout == call_options::unset || outer.timeout < overrides.timeout) {
      overrides.timeout = outer.timeout;
    }
  }

  /// Has `follower`, which may be null, told of its attempts.
  void follow(job_watch* follower) noexcept {
    watch = follower;
    if (watch != nullptr) progress.involved = true;
  }

  /// Whether it waits in some list: a connection's queue, a gate, and so on.
  bool listed() const noexcept { return list_hook<call>::linked(); }
  void unlist() noexcept { list_hook<call>::unlink(); }

  const request* command = nullptr;
  call_options overrides;
  const void* parked_thread = nullptr;  ///< Identifies the thread that is blocked on it, if any.
  std::uint64_t ticket = 0;             ///< Names it for cancellation; 0 if there will be none.
  job_watch* watch = nullptr;           ///< Is told of its attempts, if anybody is.
  hash_slot slot{};                     ///< Its command's, unless a ketama ring gives it another.
  call_progress progress;

protected:
  ~call() = default;
};

using call_list = intrusive_list<call>;

}  // namespace slotwise::detail
