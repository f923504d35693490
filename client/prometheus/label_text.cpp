// Makes any bytes fit to be a label's value. Quotes and backslashes are the serializer's job.
#include "label_text.hpp"

#include <slotwise/proto/text.hpp>
#include <slotwise/proto/utf8.hpp>

namespace slotwise::detail {

std::string label_text(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const proto::character next = proto::first_character(text);
    const auto bytes = text.substr(0, next.harmless() ? next.size : 1);
    safe += next.harmless() ? std::string(bytes) : proto::printable(bytes);
    text.remove_prefix(bytes.size());
  }
  return safe;
}

}  // namespace slotwise::detail
