// Taking text apart at separators.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

namespace slotwise::detail {

/// `text` without white space at its ends.
std::string_view trim(std::string_view text);

/// What lies before and after the first `separator`. Without one, all lies before.
std::pair<std::string_view, std::string_view> cut(std::string_view text, char separator);

/// The pieces between separators, trimmed, leaving out empty ones.
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace slotwise::detail
