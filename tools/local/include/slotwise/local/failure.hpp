// How this library reports that a process, a port or a server did not do as asked.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace slotwise::local {

/// Thrown by everything in `slotwise::local`. `what()` is fit to show to a user.
class failure : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;

  /// `what`, followed by the system's words for the `errno` value `code`.
  failure(const std::string& what, int code)
      : std::runtime_error(what + ": " + std::generic_category().message(code)) {}
};

}  // namespace slotwise::local
