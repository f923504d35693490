// Finds a command's note. A test holds the notes against a real Valkey's reply to COMMAND.
#include "server/commands/command_notes.hpp"

#include <algorithm>

namespace slotwise::commands {

const command_note& note_on(std::string_view name) noexcept {
  static constexpr command_note none;
  const auto families = {
      bitmap_notes(),  geo_notes(),    hash_notes(),        key_notes(), list_notes(),
      message_notes(), node_notes(),   script_notes(),      set_notes(), sorted_set_notes(),
      stream_notes(),  string_notes(), transaction_notes(),
  };
  for (const std::span<const command_note> notes : families) {
    const auto found = std::ranges::find(notes, name, &command_note::name);
    if (found != notes.end()) return *found;
  }
  return none;
}

}  // namespace slotwise::commands
