// A published message, and its form on a link between nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace slotwise::messages {

/// Of the form below. Nodes agree on it when they make a link.
inline constexpr int link_version = 1;

struct publication {
  std::string_view channel;
  std::string_view payload;
  bool sharded = false;
};

/// Two varints, and then the channel and the payload. The first is twice the channel's size, plus 1
/// if it is sharded; the second is the payload's size.
void append_publication(std::string& out, const publication& message);

struct parsed_publication {
  std::optional<publication> found;  ///< Nothing if more bytes are needed, or if it is malformed.
  bool malformed = false;
};

/// Takes the first one off `input`, if it is whole.
parsed_publication take_publication(std::string_view& input) noexcept;

}  // namespace slotwise::messages
