// What a client may call itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include "server/commands/reply_writer.hpp"

namespace slotwise::commands {

inline constexpr std::string_view the_only_user = "default";
inline constexpr std::size_t max_client_name_bytes = 1024;

/// Whether `text` fits in a line of CLIENT LIST. If not, it writes an error about `subject`.
inline bool check_client_name(reply_writer& reply, std::string_view subject,
                              std::string_view text) {
  const auto refuse = [&](const std::string& rule) {
    reply.error("ERR " + std::string(subject) + " cannot " + rule);
    return false;
  };
  if (text.size() > max_client_name_bytes) {
    return refuse("be longer than " + std::to_string(max_client_name_bytes) + " bytes.");
  }
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; }) ||
         refuse("contain spaces, newlines or special characters.");
}

}  // namespace slotwise::commands
