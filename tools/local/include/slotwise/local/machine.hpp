// Where a process runs, and is reached.
#pragma once

#include <string>
#include <vector>

namespace slotwise::local {

/// This one, or one of a `network`.
struct machine {
  std::string host = "127.0.0.1";
  std::vector<std::string> launcher;  ///< A command that executes a program there.
};

}  // namespace slotwise::local
