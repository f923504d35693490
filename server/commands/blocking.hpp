// How a handler asks to wait until one of its keys is written.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

/// Lasts from a command's first attempt to its reply.
struct blocking {
  std::span<const std::string_view> keys;  ///< Of the command's words. Empty unless it blocks.
  std::chrono::milliseconds timeout{};     ///< Zero for none. Counts from when it first blocked.
  std::string memo;                        ///< What the handler left when it last blocked.
  bool woken = false;                      ///< It has blocked before.
};

/// As BLPOP takes it: rounded up to a millisecond. Gives nothing if it has written the error.
std::optional<std::chrono::milliseconds> timeout_in_seconds(reply_writer& reply,
                                                            std::string_view word);

/// As XREAD, WAIT and CLIENT PAUSE take it.
std::optional<std::chrono::milliseconds> timeout_in_milliseconds(reply_writer& reply,
                                                                 std::string_view word);

}  // namespace slotwise::commands
