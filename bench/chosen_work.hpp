// Which work a run was asked for.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::bench {

struct chosen_work {
  std::vector<std::string> names;  ///< As `--work` spells them.

  bool has(std::string_view name) const { return std::ranges::count(names, name) > 0; }
  bool has_any(const std::vector<std::string>& some) const {
    return std::ranges::find_first_of(names, some) != names.end();
  }
};

}  // namespace slotwise::bench
