// RESP messages in a form that tests can write, compare and print.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <slotwise/resp/parser.hpp>

namespace slotwise::test {

/// One whole message, which owns its bytes. Throws if they are anything else.
class message {
public:
  explicit message(std::string bytes);
  message(const message&) = delete;
  message& operator=(const message&) = delete;

  resp::view view() const noexcept { return parser_.message(); }

private:
  std::string bytes_;
  resp::parser parser_;
};

/// Each value behind its type byte, and the elements of an aggregate in brackets: `*[$a :1 _]`.
std::string outline(resp::view value);

/// What hiredis reads from `bytes`, in the same form, if it takes them for one whole message.
std::optional<std::string> outline_by_hiredis(std::string_view bytes);

/// What a parser makes of a stream that arrives `step` bytes at a time: each message's outline on a
/// line, then `incomplete` or `malformed: PROBLEM` if bytes are left. `first` is the size of the
/// first piece, if that differs. The bytes move between calls, as they may in a growing buffer.
std::string read_stream(std::string_view bytes, std::size_t step = std::string_view::npos,
                        std::optional<std::size_t> first = {});

}  // namespace slotwise::test
