// What the servers have said about commands that the table does not have, such as modules'.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include <slotwise/detail/call.hpp>
#include <slotwise/proto/command_description.hpp>

#include "core/context.hpp"

namespace slotwise::core {

class dispatcher;

/// No call waits for it, since later commands on the same key would overtake that call. Until a
/// command is known it goes by a guess, which a cluster corrects with MOVED.
class command_catalog {
public:
  static constexpr std::size_t max_commands = 512;
  /// After a server did not know a command, or would not say.
  static constexpr duration ask_again_after = std::chrono::minutes(1);

  command_catalog(context& shared, dispatcher& path) noexcept : context_(shared), path_(path) {}

  /// Asks `source` about the command, unless that has been done or there is no room.
  void learn(const detail::request& command, node& source);

  /// The command as it should be sent, if that is known and differs from the guess.
  std::optional<detail::request> correct(const detail::request& command) const;

  /// Runs `corrected` in place of `original`, which is withdrawn, and passes the outcome on.
  void substitute(detail::call& original, detail::request corrected);

private:
  struct entry {
    std::optional<proto::command_description> description;
    time_point lapses = never;  // Never while it is being asked for, or once it is known.
  };
  class query;

  context& context_;
  dispatcher& path_;
  std::map<std::string, entry> entries_;  // By name in lower case.
};

}  // namespace slotwise::core
