// One command on its way through the server.
#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "server/commands/registry.hpp"
#include "server/storage/partition.hpp"

namespace slotwise::server {

/// A working set that can change hands: it resumes whoever is its `owner` at the time.
struct workspace final : storage::waiter {
  explicit workspace(storage::partition& data) : loaded(data, *this) {}

  void resume() override {
    if (owner != nullptr) owner->resume();
  }

  storage::working_set loaded;
  storage::waiter* owner = nullptr;
};

struct request {
  std::span<const std::string_view> words;
  const commands::command* what = nullptr;  ///< Null if it is unknown.
  std::size_t received_bytes = 0;
  commands::protocol version = commands::protocol::resp2;
  bool silent = false;      ///< Its client wants no reply.
  bool readonly = false;    ///< Its client has said READONLY.
  bool needs_term = false;  ///< If it writes, `term` is wanted.

  // Of a command on keys.
  hash_slot slot{};
  std::size_t worker = 0;
  bool has_keys = false;  ///< If not, it is malformed, and any worker's handler will say so.
  std::unique_ptr<workspace> space;  ///< Belongs to the thread of the slot's worker.
  bool waiting = false;              ///< For `space` to be resumed.

  // What became of it.
  bool ran = false;
  std::chrono::steady_clock::time_point began;
  std::chrono::nanoseconds took{};
  std::size_t reply_bytes = 0;
  storage::frame_number frame{};  ///< The last change that its reply may show.
  bool lost = false;              ///< That change will never be durable, as it had to be.
  replication::term term{};       ///< In which it wrote.

  bool writes() const noexcept { return what != nullptr && what->info.has(proto::flag::write); }
  bool on_slot() const noexcept { return what != nullptr && what->data != nullptr; }
};

/// Calls `visit(key)` for each key of a known command, until it gives false.
template <class Visit>
void for_each_key(const request& asked, Visit visit) {
  const proto::command_info& info = asked.what->info;
  if (info.movable != proto::movable_keys::none) {
    for (const std::string_view key : proto::keys_of(info, asked.words)) {
      if (!visit(key)) return;
    }
  } else if (info.first_key > 0) {  // As `keys_of`, which allocates.
    const auto last = info.last_key < 0 ? std::ssize(asked.words) + info.last_key : info.last_key;
    auto at = std::ptrdiff_t{info.first_key};
    while (at <= last && visit(asked.words[static_cast<std::size_t>(at)])) at += info.key_step;
  }
}

/// Makes the checks that depend only on a request and its client, and finds its slot. Gives the
/// error to answer with, or an empty text.
std::string check_request(request& asked, bool authenticated);

/// A web page can make a browser post commands to a server on loopback. These lines give it away.
bool looks_like_http(const request& asked) noexcept;

}  // namespace slotwise::server
