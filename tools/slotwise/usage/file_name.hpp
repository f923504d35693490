// The arguments that name a file.
#pragma once

#include <string_view>

#include <fmt/core.h>

#include "usage/usage_error.hpp"

namespace slotwise::program {

/// Throws a `usage_error` if `name`, given to `flag`, looks like a connection string: messages
/// repeat the names of files, and must never repeat a password.
inline void require_file_name(std::string_view flag, std::string_view name) {
  const auto has = [&](std::string_view mark) { return name.find(mark) != std::string_view::npos; };
  if (name == "-" || has("://") || (has("@") && has(":"))) {
    throw usage_error(fmt::format("{} takes the name of a file, not a URL or -", flag));
  }
}

}  // namespace slotwise::program
