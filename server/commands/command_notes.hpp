// What COMMAND and HELP say of each command, beyond what is needed to run it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace slotwise::commands {

using command_traits = std::uint32_t;

namespace trait {
// Its group. With none, it is about the server.
inline constexpr command_traits string = 1U << 0U;
inline constexpr command_traits hash = 1U << 1U;
inline constexpr command_traits generic = 1U << 2U;
inline constexpr command_traits connection = 1U << 3U;
inline constexpr command_traits list = 1U << 4U;
inline constexpr command_traits set = 1U << 5U;
inline constexpr command_traits sorted_set = 1U << 6U;
inline constexpr command_traits stream = 1U << 7U;
inline constexpr command_traits bitmap = 1U << 8U;
inline constexpr command_traits hyperloglog = 1U << 9U;
inline constexpr command_traits geo = 1U << 10U;
inline constexpr command_traits pubsub = 1U << 11U;
inline constexpr command_traits transaction = 1U << 12U;
inline constexpr command_traits scripting = 1U << 13U;

// These are as Valkey classes the command.
inline constexpr command_traits fast = 1U << 14U;
inline constexpr command_traits grows = 1U << 15U;  ///< `denyoom`.
inline constexpr command_traits admin = 1U << 16U;
inline constexpr command_traits dangerous = 1U << 17U;

// Tips for cluster clients: where to send it, how to join the replies, and what they are like.
inline constexpr command_traits to_key_shards = 1U << 18U;
inline constexpr command_traits to_all_shards = 1U << 19U;
inline constexpr command_traits to_all_nodes = 1U << 20U;
inline constexpr command_traits to_special = 1U << 21U;
inline constexpr command_traits summed = 1U << 22U;
inline constexpr command_traits all_ok = 1U << 23U;
inline constexpr command_traits joined_specially = 1U << 24U;
inline constexpr command_traits varies = 1U << 25U;
inline constexpr command_traits unordered = 1U << 26U;
inline constexpr command_traits least = 1U << 27U;
inline constexpr command_traits all_true = 1U << 28U;
inline constexpr command_traits one_ok = 1U << 29U;
}  // namespace trait

struct command_note {
  std::string_view name;
  command_traits traits = 0;
  std::string_view summary;
  std::string_view key_flags;  ///< Words. With a `;`, those of the first key and of the second.
  std::string_view usage;      ///< Its arguments: `<key> [NX | EX <seconds>] (<field> <value>)...`
};

// Each is in a file of notes/.
std::span<const command_note> bitmap_notes() noexcept;
std::span<const command_note> geo_notes() noexcept;
std::span<const command_note> hash_notes() noexcept;
std::span<const command_note> key_notes() noexcept;
std::span<const command_note> list_notes() noexcept;
std::span<const command_note> message_notes() noexcept;
std::span<const command_note> node_notes() noexcept;
std::span<const command_note> script_notes() noexcept;
std::span<const command_note> set_notes() noexcept;
std::span<const command_note> sorted_set_notes() noexcept;
std::span<const command_note> stream_notes() noexcept;
std::span<const command_note> string_notes() noexcept;
std::span<const command_note> transaction_notes() noexcept;

/// Empty if the command has none.
const command_note& note_on(std::string_view name) noexcept;

}  // namespace slotwise::commands
