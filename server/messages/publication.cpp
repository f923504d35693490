// Sizes are checked before the bytes that they announce are waited for.
#include "server/messages/publication.hpp"

#include "server/messages/limits.hpp"
#include "server/values/encoding.hpp"

namespace slotwise::messages {

void append_publication(std::string& out, const publication& message) {
  values::append_varint(out, 2 * message.channel.size() + (message.sharded ? 1 : 0));
  values::append_varint(out, message.payload.size());
  out.append(message.channel).append(message.payload);
}

parsed_publication take_publication(std::string_view& input) noexcept {
  constexpr std::size_t max_header_bytes = 10;
  values::decoder fields(input);
  const std::uint64_t tag = fields.varint();
  const std::uint64_t payload_bytes = fields.varint();
  if (!fields.intact()) return {.malformed = input.size() >= max_header_bytes};
  if (payload_bytes > limits::publication_bytes ||
      tag / 2 > limits::publication_bytes - payload_bytes) {
    return {.malformed = true};
  }
  const publication message{fields.bytes(tag / 2), fields.bytes(payload_bytes), tag % 2 == 1};
  if (!fields.intact()) return {};
  input = fields.rest();
  return {.found = message};
}

}  // namespace slotwise::messages
