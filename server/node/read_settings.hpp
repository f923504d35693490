// Reads a server's settings from its flags, its environment and its config file.
#pragma once

#include <iosfwd>
#include <span>
#include <string_view>
#include <variant>

#include "server/node/settings.hpp"

namespace slotwise::server {

/// `arguments` lack the program's name, and `environment` holds `NAME=value` entries. Gives the
/// settings, or else the status to exit with: 0 once `out` has the help or the version, and 2 once
/// `errors` says what is wrong.
std::variant<settings, int> read_settings(std::span<const std::string_view> arguments,
                                          std::span<const std::string_view> environment,
                                          std::ostream& out, std::ostream& errors);

/// The same for this process, with its standard streams.
std::variant<settings, int> read_settings(int argc, const char* const* argv);

}  // namespace slotwise::server
