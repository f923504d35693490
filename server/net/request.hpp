// One command on its way through the server.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/commands/kept_time.hpp"
#include "server/commands/registry.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::messages {
class inbox;
class tracker;
}  // namespace slotwise::messages

namespace slotwise::server {

/// A working set that can change hands: it resumes whoever is its `owner` at the time.
struct workspace final : storage::waiter {
  explicit workspace(storage::partition& data) : loaded(data, *this) {}

  void resume() override {
    if (owner != nullptr) owner->resume();
  }

  storage::working_set loaded;
  commands::kept_time time;
  storage::waiter* owner = nullptr;
};

/// Of a command that may block. The client's thread uses only what is atomic.
struct blocking_state : commands::blocking {
  std::atomic<bool> blocked{false};
  std::atomic<bool> hung_up{false};  ///< So it must not wait, and take nothing if it has waited.
};

struct request {
  std::span<const std::string_view> words;
  const commands::command* what = nullptr;  ///< Null if it is unknown.
  std::size_t received_bytes = 0;
  std::uint64_t client_id = 0;
  commands::protocol version = commands::protocol::resp2;
  bool silent = false;      ///< Its client wants no reply.
  bool readonly = false;    ///< Its client has said READONLY.
  bool needs_term = false;  ///< If it writes, `term` is wanted.
  bool tracks_reads = false;
  std::shared_ptr<messages::tracker> tracker;  ///< Its client, if that has tracking on.
  messages::inbox* pushes = nullptr;           ///< Its client's, if it has any.

  // Of a command on keys.
  hash_slot slot{};
  std::size_t worker = 0;
  bool has_keys = false;  ///< If not, it is malformed, and any worker's handler will say so.
  std::unique_ptr<workspace> space;  ///< Belongs to the thread of the slot's worker.
  bool waiting = false;              ///< For `space` to be resumed.
  bool alone = false;     ///< In its round, since it may block, move, or leave work for later.
  bool may_move = false;  ///< It names no key, so its worker may yet change `slot`.
  std::unique_ptr<blocking_state> wait;
  commands::watch_set* watches = nullptr;          ///< For WATCH and EXEC.
  std::shared_ptr<commands::command_queue> queue;  ///< For EXEC.
  bool queue_writes = false;
  bool on_replica = false;  ///< It is a script that may run there until it tries to write.

  // What became of it.
  std::string_view known_reply;  ///< It is in a round only for its place among the replies.
  bool ran = false;
  std::chrono::steady_clock::time_point began;
  std::chrono::nanoseconds took{};
  std::size_t reply_bytes = 0;
  storage::frame_number frame{};  ///< The last change that its reply may show.
  bool lost = false;              ///< That change will never be durable, as it had to be.
  replication::term term{};       ///< In which it wrote.

  bool writes() const noexcept {
    return what != nullptr && !on_replica && (queue_writes || what->may_write());
  }
  bool is(std::string_view name) const noexcept {
    return what != nullptr && what->info.name == name;
  }
  bool on_slot() const noexcept { return what != nullptr && what->data != nullptr; }
};

/// Makes the checks that depend only on a request and its client, and finds its slot. Gives the
/// error to answer with, or an empty text.
std::string check_request(request& asked, bool authenticated);

/// Whether these words may make a known command block.
bool may_block(const request& asked) noexcept;

/// Whether it is answered while a script keeps the node busy.
bool runs_while_busy(const request& asked) noexcept;

/// A web page can make a browser post commands to a server on loopback. These lines give it away.
bool looks_like_http(const request& asked) noexcept;

}  // namespace slotwise::server
