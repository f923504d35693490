// The bounds on what one client can make the server hold or do. docs/server-limits.md lists them.
#pragma once

#include <chrono>
#include <cstddef>

#include <slotwise/resp/request_parser.hpp>

namespace slotwise::server::limits {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;

struct per_client {
  resp::request_limits request;
  /// While this much output is unsent, no further command starts.
  std::size_t backlog_bytes;
  /// Input that may pile up meanwhile. Some clients write a whole pipeline before they read.
  std::size_t input_bytes;
};

inline constexpr per_client after_auth{.request = {.words = 1024 * kib,
                                                   .word_bytes = 512 * mib,
                                                   .request_bytes = 1024 * mib,
                                                   .line_bytes = 64 * kib},
                                       .backlog_bytes = 256 * kib,
                                       .input_bytes = 1024 * mib};

inline constexpr per_client before_auth{.request = {.words = 10,
                                                    .word_bytes = 16 * kib,
                                                    .request_bytes = 64 * kib,
                                                    .line_bytes = 16 * kib,
                                                    .unauthenticated = true},
                                        .backlog_bytes = 16 * kib,
                                        .input_bytes = 256 * kib};

/// Input is read no further ahead than this while the server is the one that is busy.
inline constexpr std::size_t read_ahead_bytes = 64 * kib;

/// The most commands of one client that start before others have their turn.
inline constexpr std::size_t round_commands = 64;

/// A job comes home, finished or not, once its replies are this large.
inline constexpr std::size_t job_reply_bytes = mib;

/// For the TLS handshake and AUTH together.
inline constexpr std::chrono::seconds greeting_time{10};

/// How long input is discarded after a last reply, since closing with unread input would reset the
/// connection and could take the reply with it.
inline constexpr std::chrono::seconds linger_time{2};

/// Clients beyond `--max-clients` that are kept until they have read why.
inline constexpr std::size_t refused_clients = 32;

/// A primary that has handed over to stop closes the connections that stay silent for this long.
inline constexpr std::chrono::milliseconds quiet_time{500};

/// How long a stopping server lets clients collect their replies.
inline constexpr std::chrono::seconds drain_time{2};

}  // namespace slotwise::server::limits
