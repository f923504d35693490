// Finds the commands in what a client sends: arrays of bulk strings, or lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::resp {

struct request_limits {
  std::size_t words = 0;
  std::size_t word_bytes = 0;
  std::size_t request_bytes = 0;
  std::size_t line_bytes = 0;    ///< Of an inline command.
  bool unauthenticated = false;  ///< Errors then say that this is why the limits are low.
};

/// Takes time in proportion to the input however it is split, and no memory for a request until
/// all of it is there.
class request_parser {
public:
  enum class status : std::uint8_t { complete, incomplete, malformed };

  /// `input` starts at a request's first byte. After `incomplete`, call it again with more of the
  /// same, wherever that has moved to. After `complete`, `words` are views of `input`, which may
  /// have been rewritten; there are none for an empty request. After `malformed`, stop.
  status parse(std::span<char> input, const request_limits& limits,
               std::vector<std::string_view>& words);

  /// The bytes of the request that was last `complete`.
  std::size_t size() const noexcept { return size_; }

  /// Why the input is `malformed`, as it follows `Protocol error: `.
  const std::string& problem() const noexcept { return problem_; }

private:
  struct header_kind;

  status parse_line(std::span<char> input, const request_limits& limits,
                    std::vector<std::string_view>& words);
  status parse_array(std::string_view input, const request_limits& limits,
                     std::vector<std::string_view>* words);
  status parse_header(std::string_view input, const header_kind& kind, std::size_t& at,
                      std::int64_t& number);
  status refuse(std::string problem);
  status refuse_excess(const header_kind& kind, std::size_t limit, const request_limits& limits);

  std::size_t checked_ = 0;  // Bytes of this request that need no second look.
  std::size_t words_left_ = 0;
  std::size_t size_ = 0;
  std::string problem_;
};

}  // namespace slotwise::resp
