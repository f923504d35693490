// What commands know of a client's connection.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <slotwise/address.hpp>

#include "server/commands/reply_writer.hpp"
#include "server/commands/write_trail.hpp"
#include "server/node/worker_view.hpp"

namespace slotwise::messages {
class recipient;
}

namespace slotwise::commands {

class command_queue;
struct watch_set;

enum class reply_mode : std::uint8_t { on, off, skip_next, skip };

/// What a client has told about itself or asked for. RESET forgets most of it.
struct client_choices {
  protocol version = protocol::resp2;
  reply_mode replies = reply_mode::on;
  bool authenticated = false;  ///< From the start, if the server has no password.
  bool readonly = false;
  bool no_evict = false;  ///< Closed last when all clients together hold too much memory.
  bool no_touch = false;
  bool capa_redirect = false;
  std::string name;
  std::string library_name;
  std::string library_version;
};

struct client_memory {
  std::size_t input_bytes = 0;   ///< Received, and not yet executed.
  std::size_t output_bytes = 0;  ///< Replies not yet sent.
  std::size_t total_bytes = 0;   ///< What its buffers take, full or not.
};

/// Belongs to the thread of the client's worker.
struct client_state : client_choices {
  std::uint64_t id = 0;
  int descriptor = -1;
  address peer;
  address local;  ///< Where the client reached this server.
  bool tls = false;
  std::chrono::steady_clock::time_point connected_at;
  std::chrono::steady_clock::time_point active_at;
  std::string_view last_command;  ///< As the registry spells it; empty before the first.
  std::uint64_t commands = 0;
  std::uint64_t received_bytes = 0;
  std::uint64_t sent_bytes = 0;
  write_trail writes;
  bool hung_up = false;  ///< It has closed its side, so no command should wait on its behalf.

  std::shared_ptr<command_queue> queue;  ///< From MULTI until EXEC.
  std::shared_ptr<watch_set> watches;    ///< Letting go of it ends them.
  bool in_exec = false;                  ///< EXEC has begun, and its reply is not yet whole.
  std::optional<server::unblock_reason> unblocked;  ///< For a node command that slept.

  std::shared_ptr<messages::recipient> recipient;  ///< Null until `open_recipient`.

  /// Set it to end the connection once the replies so far have been sent.
  bool close_after_reply = false;
  bool becomes_link = false;  ///< Rather than closing, it then goes to the replication service.
  std::string messages_from;  ///< With this node id, it goes to the relay instead.

  virtual client_memory memory() const noexcept = 0;
  virtual bool blocked() const noexcept = 0;
  virtual bool subscribed() const noexcept = 0;
  virtual messages::recipient& open_recipient() = 0;

  /// Ends the connection without a word. It leaves the worker's clients after the current visit.
  virtual void disconnect() = 0;
  virtual bool connected() const noexcept = 0;

protected:
  ~client_state() = default;
};

}  // namespace slotwise::commands
