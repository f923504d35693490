// The notes on transactions.
#include <array>

#include "server/commands/command_notes.hpp"

namespace slotwise::commands {

std::span<const command_note> transaction_notes() noexcept {
  using namespace trait;
  static constexpr auto table = std::to_array<command_note>({
      {"discard", transaction | fast, "Drops the queued commands."},
      {"exec", transaction, "Runs the queued commands as one."},
      {"multi", transaction | fast, "Starts to queue commands."},
      {"unwatch", transaction | fast, "Stops watching keys."},
      {"watch", transaction | fast, "Has EXEC fail if these keys change first.", "RO", "<key>..."},
  });
  return table;
}

}  // namespace slotwise::commands
