// hiredis's blocking calls, on a slotwise client. docs/hiredis.md is the guide.
#pragma once

#include <hiredis/hiredis.h>

#include <cstdarg>
#include <cstddef>
#include <optional>

#include <slotwise/client.hpp>

// A redisReply is laid out anew in hiredis 1. This makes a mix of the two fail to link.
#if HIREDIS_MAJOR == 0
#define SLOTWISE_HIREDIS_LAYOUT for_hiredis_0
#else
#define SLOTWISE_HIREDIS_LAYOUT for_hiredis_1
#endif

namespace slotwise::hiredis {
inline namespace SLOTWISE_HIREDIS_LAYOUT {

/// Stands in for a `redisContext`. Like one, it is for one thread at a time and ends in redisFree.
/// Unlike one, it stays usable after an error: each call sets these fields anew.
struct context {
  int err = 0;                   ///< Zero, or one of hiredis's `REDIS_ERR_*`.
  char errstr[128] = {};         ///< The start of the message.
  std::optional<error> failure;  ///< The whole error, which tells whether the command may have run.

protected:
  context() = default;
  ~context() = default;
};

/// In place of redisConnect: check `err` afterwards. Speaks RESP2 whatever `protocol` says.
context* connect(setting_text url);
context* connect(options settings);

/// A context for another thread, with the client and the connections of `first`. Threads may call
/// this at once. The client closes when its last context is freed.
context* share(const context* first);

/// For typed commands and metrics. Null if connecting failed.
client* client_of(context* c) noexcept;

// These overload hiredis's functions, and keep their contracts. Replies are for freeReplyObject.
// NOLINTBEGIN(readability-identifier-naming)

void* redisCommand(context* c, const char* format, ...);
void* redisvCommand(context* c, const char* format, va_list arguments);
void* redisCommandArgv(context* c, int argc, const char** argv, const std::size_t* lengths);

/// Appending fails once the commands whose replies have not been taken exceed `max_queue_bytes`.
int redisAppendCommand(context* c, const char* format, ...);
int redisvAppendCommand(context* c, const char* format, va_list arguments);
int redisAppendCommandArgv(context* c, int argc, const char** argv, const std::size_t* lengths);
int redisAppendFormattedCommand(context* c, const char* commands, std::size_t length);

/// Runs all that was appended, and gives the oldest reply. If there is none to come, it fails.
int redisGetReply(context* c, void** reply);

/// In place of the client's `timeout`, for this context. Zero is no limit.
int redisSetTimeout(context* c, timeval limit);
/// Does nothing, since the client checks its idle connections anyway.
int redisEnableKeepAlive(context* c);
/// Drops what was appended and not taken, and connects if that has not succeeded yet.
int redisReconnect(context* c);
void redisFree(context* c);

// NOLINTEND(readability-identifier-naming)

}  // namespace SLOTWISE_HIREDIS_LAYOUT
}  // namespace slotwise::hiredis
