// How CLIENT LIST and CLIENT KILL describe and choose clients.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "server/commands/node_command.hpp"

namespace slotwise::commands {

/// One line, with its newline.
std::string describe_client(const client_state& client, std::chrono::steady_clock::time_point now);

/// Keeps views of the command's words.
class client_filter {
public:
  using test = std::function<bool(const client_state&)>;

  /// Reads the words after the subcommand. Gives nothing if it has written an error.
  static std::optional<client_filter> parse(node_call& call, bool skips_caller);

  bool matches(const client_state& client) const;

private:
  std::vector<test> tests_;
};

}  // namespace slotwise::commands
