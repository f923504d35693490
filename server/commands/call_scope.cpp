// What an attempt leaves to be done once it has committed.
#include "server/commands/call_scope.hpp"

namespace slotwise::commands {

void call_scope::count(std::size_t command_index, std::chrono::nanoseconds took,
                       std::string_view error) {
  server::command_counters& of_command = nested_[command_index];
  ++of_command.calls;
  of_command.time += took;
  if (error.empty()) return;
  ++of_command.failed;
  ++errors_[std::string(error.substr(0, error.find_first_of(" \r")))];
}

void call_scope::settle(bool committed, server::traffic_counters& counters) {
  const auto effects = std::exchange(effects_, {});
  const auto nested = std::exchange(nested_, {});
  const auto errors = std::exchange(errors_, {});
  published_bytes = 0;
  if (!committed) return;
  for (const auto& [index, counted] : nested) counters.commands[index] += counted;
  for (const auto& [code, times] : errors) {
    for (std::uint64_t left = times; left > 0; --left) counters.count_error(code);
  }
  for (const auto& effect : effects) effect();
}

}  // namespace slotwise::commands
