// Saying what is wrong with a command line, without repeating a secret.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace slotwise::program {

inline bool is_flag(std::string_view word) { return word.size() > 1 && word.front() == '-'; }

/// `message` is CLI11's about `words`, and `extras` are those of them that it had no place for.
std::string describe_mistake(std::string_view message, const std::vector<std::string>& words,
                             const std::vector<std::string>& extras);

}  // namespace slotwise::program
