// Parsing requests. The errors begin as Valkey's do.
#include <slotwise/resp/request_parser.hpp>

#include <algorithm>
#include <utility>

#include <slotwise/proto/line_words.hpp>
#include <slotwise/proto/text.hpp>

namespace slotwise::resp {

struct request_parser::header_kind {
  std::string_view name;
  std::string_view too_long;
  std::string_view unit;
};

request_parser::status request_parser::parse(std::span<char> input, const request_limits& limits,
                                             std::vector<std::string_view>& words) {
  words.clear();
  if (input.empty()) return status::incomplete;
  if (input.front() != '*') return parse_line(input, limits, words);

  // Views would not survive the input's moving, so a request that comes in pieces is only checked
  // until it is whole, and then read once more.
  const std::string_view text(input.data(), input.size());
  if (checked_ > 0) {
    const status found = parse_array(text, limits, nullptr);
    if (found != status::complete) return found;
  }
  return parse_array(text, limits, &words);
}

request_parser::status request_parser::parse_line(std::span<char> input,
                                                  const request_limits& limits,
                                                  std::vector<std::string_view>& words) {
  const std::string_view text(input.data(), std::min(input.size(), limits.line_bytes + 1));
  const std::size_t end = text.find('\n', checked_);
  if (end == std::string_view::npos) {
    checked_ = text.size();
    if (text.size() <= limits.line_bytes) return status::incomplete;
    return refuse("too big inline request: the limit is " + std::to_string(limits.line_bytes) +
                  " bytes");
  }
  checked_ = 0;
  size_ = end + 1;
  if (proto::split_line(input.first(end), proto::after_quote::word_may_go_on, words)) {
    return refuse("unbalanced quotes in request");
  }
  return status::complete;
}

request_parser::status request_parser::parse_array(std::string_view input,
                                                   const request_limits& limits,
                                                   std::vector<std::string_view>* words) {
  static constexpr header_kind array{"multibulk", "too big mbulk count string", " words"};
  static constexpr header_kind bulk{"bulk", "too big bulk count string", " bytes"};
  std::int64_t number = 0;
  if (checked_ == 0) {
    const status found = parse_header(input, array, checked_, number);
    if (found != status::complete) return found;
    words_left_ = static_cast<std::size_t>(std::max<std::int64_t>(number, 0));
    if (words_left_ > limits.words) return refuse_excess(array, limits.words, limits);
  }
  for (; words_left_ > 0; --words_left_) {
    std::size_t at = checked_;
    if (at == input.size()) return status::incomplete;
    if (input[at] != '$') {
      return refuse("expected '$', got '" + proto::printable(input.substr(at, 1)) + "'");
    }
    const status found = parse_header(input, bulk, at, number);
    if (found != status::complete) return found;
    if (number < 0) return refuse("invalid bulk length");
    const auto bytes = static_cast<std::size_t>(number);
    if (bytes > limits.word_bytes) return refuse_excess(bulk, limits.word_bytes, limits);
    const std::size_t end = at + bytes + 2;
    if (end > limits.request_bytes) {
      return refuse("too big request: the limit is " + std::to_string(limits.request_bytes) +
                    " bytes");
    }
    if (end > input.size()) return status::incomplete;
    if (input[end - 2] != '\r' || input[end - 1] != '\n') return refuse("invalid CRLF in request");
    if (words != nullptr) words->emplace_back(input.data() + at, bytes);
    checked_ = end;
  }
  size_ = std::exchange(checked_, 0);
  return status::complete;
}

// Moves `at` past the header if that is complete.
request_parser::status request_parser::parse_header(std::string_view input, const header_kind& kind,
                                                    std::size_t& at, std::int64_t& number) {
  constexpr std::size_t max_digits = 32;
  const std::string_view rest = input.substr(at + 1);
  std::size_t size = 0;
  for (; size < rest.size() && rest[size] != '\r'; ++size) {
    if (size == max_digits) return refuse(std::string(kind.too_long));
  }
  if (size + 2 > rest.size()) return status::incomplete;
  if (rest[size + 1] != '\n') return refuse("invalid CRLF in request");

  const std::string_view digits = rest.substr(0, size);
  const auto parsed = proto::parse_number<std::int64_t>(digits);
  if (!parsed || (size > 1 && digits[*parsed < 0 ? 1 : 0] == '0') || (size > 1 && *parsed == 0)) {
    return refuse("invalid " + std::string(kind.name) + " length");
  }
  number = *parsed;
  at += size + 3;
  return status::complete;
}

request_parser::status request_parser::refuse(std::string problem) {
  problem_ = std::move(problem);
  return status::malformed;
}

request_parser::status request_parser::refuse_excess(const header_kind& kind, std::size_t limit,
                                                     const request_limits& limits) {
  return refuse((limits.unauthenticated ? "unauthenticated " : "invalid ") +
                std::string(kind.name) + " length: the limit is " + std::to_string(limit) +
                std::string(kind.unit) + (limits.unauthenticated ? " before AUTH" : ""));
}

}  // namespace slotwise::resp
