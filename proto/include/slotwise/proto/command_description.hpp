// What a server's reply to COMMAND INFO says about a command that the table does not have.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/proto/command_table.hpp>
#include <slotwise/resp/view.hpp>

namespace slotwise::proto {

/// One of the server's key specifications: where a run of keys begins, and how far it goes.
struct key_rule {
  /// The run begins at word `start`; or, with a keyword, after the first that is found from there.
  /// A negative `start` counts from the end, and searches backwards.
  std::int32_t start = 0;
  std::string keyword;

  std::int32_t step = 1;
  /// The last key, from the beginning; or if negative, from the end of the first `1 / share` of the
  /// words that are left.
  std::int32_t last = 0;
  std::int32_t share = 0;
  /// In place of those two: where the number of keys stands and the first key, from the beginning.
  std::optional<std::int32_t> count_at;
  std::int32_t first = 0;
};

struct command_description {
  static constexpr std::size_t max_name_bytes = 64;  ///< Also of a keyword.
  static constexpr std::size_t max_rules = 8;
  static constexpr std::size_t max_subcommands = 64;

  /// Reads one element of the reply. Gives nothing for a command that the server does not have, and
  /// leaves out what exceeds the limits above.
  static std::optional<command_description> parse(resp::view entry);

  /// That of the subcommand among `words`, a whole command, or else this one.
  const command_description& resolve(std::span<const std::string_view> words) const noexcept;

  /// Nothing if the server would have to run the command's own code to find them.
  std::optional<std::vector<std::string_view>> keys_of(
      std::span<const std::string_view> words) const;

  std::string name;         ///< Of a subcommand, without its container's.
  command_flags flags = 0;  ///< `readonly` or else `write`, and perhaps `blocking`.
  bool keys_move = false;
  std::vector<key_rule> rules;
  std::vector<command_description> subcommands;
};

}  // namespace slotwise::proto
