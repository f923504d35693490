// Scenarios in JSON files. docs/drill.md has the format.
#pragma once

#include <string>

#include "drill/scenario.hpp"

namespace slotwise::program::drill {

/// Throws a `usage_error` that names the file, the place and the cause.
scenario read_scenario(const std::string& file);

}  // namespace slotwise::program::drill
