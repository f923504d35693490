// RESP messages in a form that tests can write, compare and print.
#include "fuzz/resp_text.hpp"

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <vector>

#include <hiredis/hiredis.h>

#include <slotwise/proto/text.hpp>

namespace slotwise::test {
namespace {

using status = resp::parser::status;

std::string scalar(char marker, std::string_view text) {
  return marker + proto::printable(text, text.size());
}

std::string outline(const redisReply& reply) {
  switch (reply.type) {
    case REDIS_REPLY_NIL: return "_";
    case REDIS_REPLY_STATUS: return scalar('+', {reply.str, reply.len});
    case REDIS_REPLY_STRING: return scalar('$', {reply.str, reply.len});
    case REDIS_REPLY_ERROR: return scalar('-', {reply.str, reply.len});
    case REDIS_REPLY_INTEGER: return scalar(':', std::to_string(reply.integer));
    default: break;
  }
  std::string text = "*[";
  for (std::size_t i = 0; i < reply.elements; ++i) {
    text += (i > 0 ? " " : "") + outline(*reply.element[i]);
  }
  return text + ']';
}

}  // namespace

message::message(std::string bytes) : bytes_(std::move(bytes)) {
  if (parser_.parse(bytes_) != status::complete || parser_.message_bytes() != bytes_.size()) {
    throw std::invalid_argument("not one whole message: " + proto::printable(bytes_));
  }
}

std::string outline(resp::view value) {
  constexpr std::string_view markers = "_+$-:#,(*%~>";  // In the order of resp::type.
  const char marker = markers.at(static_cast<std::size_t>(value.kind()));
  if (marker == ':' || marker == '#') return scalar(marker, std::to_string(value.integer()));
  if (!value.is_aggregate()) return scalar(marker, value.text());

  std::string text{marker, '['};
  std::size_t seen = 0;
  for (const resp::view element : value) text += (seen++ > 0 ? " " : "") + outline(element);
  if (seen != value.size()) throw std::logic_error("size() and iteration disagree");
  return text + ']';
}

std::optional<std::string> outline_by_hiredis(std::string_view bytes) {
  const std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader(redisReaderCreate(),
                                                                        redisReaderFree);
  // A second message behind the first shows where hiredis takes the first to end.
  const std::string stream = std::string(bytes) + "+end\r\n";
  redisReaderFeed(reader.get(), stream.data(), stream.size());
  const auto next = [&reader]() -> std::optional<std::string> {
    void* raw = nullptr;
    redisReaderGetReply(reader.get(), &raw);
    const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
    return raw != nullptr ? std::optional(outline(*static_cast<redisReply*>(raw))) : std::nullopt;
  };
  auto first = next();
  return next() == "+end" ? std::move(first) : std::nullopt;
}

std::string read_stream(std::string_view bytes, std::size_t step,
                        std::optional<std::size_t> first) {
  resp::parser parser;
  std::string seen;
  std::size_t received = std::min(first.value_or(step), bytes.size());
  while (!bytes.empty()) {
    // A block of its own and of the exact size, so that a sanitizer sees any read beyond it.
    const std::vector<char> buffer(bytes.begin(), bytes.begin() + received);
    const status outcome = parser.parse({buffer.data(), buffer.size()});
    if (outcome == status::malformed) return seen + "malformed: " + std::string(parser.problem());
    if (outcome == status::complete) {
      seen += outline(parser.message()) + '\n';
      bytes.remove_prefix(parser.message_bytes());
      received -= parser.message_bytes();
    } else if (received == bytes.size()) {
      return seen + "incomplete";
    } else {
      received += std::min(step, bytes.size() - received);
    }
  }
  return seen;
}

}  // namespace slotwise::test
