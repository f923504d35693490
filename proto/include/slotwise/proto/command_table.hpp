// What is known about each command: its arity, its nature, and where its keys are.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace slotwise::proto {

using command_flags = std::uint16_t;

namespace flag {
// These three mean what they do in a server's reply to COMMAND.
inline constexpr command_flags write = 1U << 0U;
inline constexpr command_flags readonly = 1U << 1U;
inline constexpr command_flags blocking = 1U << 2U;
/// Its first argument is a subcommand, which may have a row of its own.
inline constexpr command_flags container = 1U << 3U;
/// Changes the state of its connection, or depends on what was sent there before.
inline constexpr command_flags stateful = 1U << 4U;
/// Means the whole data set, so every primary must be asked.
inline constexpr command_flags all_primaries = 1U << 5U;
/// Takes a cursor that only the node which issued it understands.
inline constexpr command_flags node_cursor = 1U << 6U;
/// Touches no data, and may be sent twice.
inline constexpr command_flags harmless = 1U << 7U;
/// With `all_primaries`: replicas must be asked too, since it is not replicated.
inline constexpr command_flags all_replicas = 1U << 8U;
}  // namespace flag

/// How to find keys whose positions depend on the other arguments.
enum class movable_keys : std::uint8_t {
  none,
  counted_at_1,   ///< Word 1 is a count, and that many keys follow.
  counted_at_2,   ///< Word 2 is.
  counted_pairs,  ///< Word 1 is a count, and that many key-value pairs follow.
  streams,        ///< The first half of what follows STREAMS.
  sort_store,     ///< The word after STORE.
  geo_store,      ///< The word after STORE or STOREDIST.
  migrate,        ///< Word 3, or all that follow KEYS.
};

struct command_info {
  std::string_view name;  ///< In lower case. A subcommand is `object|encoding`.
  std::int8_t arity = 0;  ///< Words, the name included. -N means at least N.
  command_flags flags = 0;
  std::int8_t first_key = 0;  ///< 0 if no key has a fixed position.
  std::int8_t last_key = 0;   ///< Negative positions count from the end.
  std::int8_t key_step = 0;
  movable_keys movable = movable_keys::none;

  constexpr bool has(command_flags any_of) const noexcept { return (flags & any_of) != 0; }
};

/// Every row, in order of name.
std::span<const command_info> command_table() noexcept;

/// The row for `name` in any case, or null. Gives the subcommand's row if it has one.
const command_info* find_command(std::string_view name, std::string_view subcommand = {}) noexcept;

/// The keys among `words`, a whole command with its name. Arguments that the server would refuse
/// give the keys that can be told.
std::vector<std::string_view> keys_of(const command_info& info,
                                      std::span<const std::string_view> words);

/// How long the server may hold the command before it answers: zero for no limit, and nothing if
/// it does not block with these arguments.
std::optional<std::chrono::milliseconds> blocking_time(const command_info& info,
                                                       std::span<const std::string_view> words);

}  // namespace slotwise::proto
