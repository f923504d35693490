// The lexical rules that the parts of a connection string share.
#include "api/url_syntax.hpp"

#include <charconv>

namespace slotwise::detail {

result<std::string> percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto byte = static_cast<unsigned char>(text[i]);
    if (byte == '%') {
      const auto hex = text.substr(i + 1, 2);
      if (std::from_chars(hex.data(), hex.data() + hex.size(), byte, 16).ptr - hex.data() != 2) {
        return invalid("a '%' needs two hexadecimal digits after it: write a literal one as %25");
      }
      i += hex.size();
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace slotwise::detail
