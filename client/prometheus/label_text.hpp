// Makes any bytes fit to be a label's value.
#pragma once

#include <string>
#include <string_view>

namespace slotwise::detail {

/// `text` with `\xNN` for each control character and each byte that is not part of valid UTF-8.
/// One such byte in a zone's name would make Prometheus refuse the whole page.
std::string label_text(std::string_view text);

}  // namespace slotwise::detail
