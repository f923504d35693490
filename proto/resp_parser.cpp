// The RESP parser: one value per step, with an explicit stack instead of recursion.
#include <slotwise/resp/parser.hpp>

#include <algorithm>

#include <slotwise/proto/text.hpp>

namespace slotwise::resp {
namespace {

constexpr std::size_t crlf_bytes = 2;
constexpr std::size_t max_number_bytes = 20;
constexpr std::size_t verbatim_prefix_bytes = 4;  // "txt:"
constexpr std::size_t retained_tokens = 256;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_big_number(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

type aggregate_type(char marker) {
  switch (marker) {
    case '*': return type::array;
    case '~': return type::set;
    case '>': return type::push;
    default: return type::map;
  }
}

}  // namespace

std::string_view describe(type kind) noexcept {
  switch (kind) {
    case type::null: return "null";
    case type::status: return "a status";
    case type::string: return "a string";
    case type::error: return "an error";
    case type::integer: return "an integer";
    case type::boolean: return "a boolean";
    case type::real: return "a real number";
    case type::big_number: return "a big number";
    case type::array: return "an array";
    case type::map: return "a map";
    case type::set: return "a set";
    case type::push: return "a push";
  }
  return "an unknown type";
}

parser::status parser::parse(std::string_view bytes) {
  if (!problem_.empty()) return status::malformed;
  if (complete_) {
    tokens_.clear();
    position_ = searched_ = 0;
    complete_ = false;
  }
  bytes_ = bytes;
  while (!complete_) {
    if (const status step = read_value(); step != status::complete) return step;
  }
  return status::complete;
}

void parser::shrink() {
  if (complete_ && tokens_.capacity() > retained_tokens) tokens_ = std::vector<token>();
}

parser::status parser::read_value() {
  if (position_ >= bytes_.size()) return status::incomplete;
  switch (const char marker = bytes_[position_]) {
    case '$':
    case '=':
    case '!': return read_blob(marker);
    case '+':
    case '-':
    case ':':
    case '_':
    case '#':
    case ',':
    case '(': return read_scalar(marker);
    case '*':
    case '%':
    case '~':
    case '>':
    case '|': return read_aggregate(marker);
    default: return refuse("a value starts with an unknown type byte");
  }
}

parser::status parser::read_line(std::string_view& line) {
  const std::size_t start = position_ + 1;
  const auto window = bytes_.substr(0, start + max_line_bytes + 1);
  std::size_t end = std::max(start, searched_);
  while (end < window.size() && window[end] != '\r' && window[end] != '\n') ++end;
  searched_ = end;
  if (end - start > max_line_bytes) return refuse("a line is longer than 64 KiB");
  if (end < bytes_.size() && bytes_[end] == '\n') return refuse("a line does not end in CRLF");
  if (end + crlf_bytes > bytes_.size()) return status::incomplete;
  if (bytes_[end + 1] != '\n') return refuse("a line does not end in CRLF");
  line = bytes_.substr(start, end - start);
  return status::complete;
}

// Reads a length or a count, which may be -1. On the path of nearly every reply, so it makes one
// pass over the digits.
parser::status parser::read_number(std::int64_t& number, std::size_t& end) {
  constexpr std::size_t max_digits = 12;
  std::size_t at = position_ + 1;
  const bool negative = at < bytes_.size() && bytes_[at] == '-';
  if (negative) ++at;
  const std::size_t first_digit = at;
  number = 0;
  for (; at < bytes_.size() && is_digit(bytes_[at]); ++at) {
    if (at - first_digit == max_digits) return refuse("a length has too many digits");
    number = number * 10 + (bytes_[at] - '0');
  }
  if (at == bytes_.size()) return status::incomplete;
  if (at == first_digit || bytes_[at] != '\r') return refuse("a length is not a number");
  if (negative && number != 1) return refuse("a length is negative");
  if (at + 1 == bytes_.size()) return status::incomplete;
  if (bytes_[at + 1] != '\n') return refuse("a line does not end in CRLF");
  if (negative) number = -1;
  end = at + crlf_bytes;
  return status::complete;
}

parser::status parser::read_scalar(char marker) {
  std::string_view line;
  if (const status step = read_line(line); step != status::complete) return step;
  const auto start = static_cast<std::int64_t>(position_ + 1);
  const std::size_t end = position_ + 1 + line.size() + crlf_bytes;
  switch (marker) {
    case '+': return accept(type::status, line.size(), start, end);
    case '-': return accept(type::error, line.size(), start, end);
    case ':': {
      if (line.size() > 1 && line[0] == '+' && line[1] != '-') line.remove_prefix(1);
      const auto number = proto::parse_number<std::int64_t>(line);
      if (!number || line.size() > max_number_bytes) return refuse("an integer is not valid");
      return accept(type::integer, 0, *number, end);
    }
    case '#':
      if (line != "t" && line != "f") return refuse("a boolean is neither t nor f");
      return accept(type::boolean, 0, line == "t" ? 1 : 0, end);
    case ',':
      if (line.empty()) return refuse("a real number is empty");
      return accept(type::real, line.size(), start, end);
    case '(':
      if (!is_big_number(line)) return refuse("a big number is not valid");
      return accept(type::big_number, line.size(), start, end);
    default:
      if (!line.empty()) return refuse("a null has content");
      return accept(type::null, 0, 0, end);
  }
}

parser::status parser::read_blob(char marker) {
  std::int64_t length = 0;
  std::size_t start = 0;
  if (const status step = read_number(length, start); step != status::complete) return step;
  if (length < 0) {
    return marker == '$' ? accept(type::null, 0, 0, start) : refuse("a length is negative");
  }
  auto size = static_cast<std::size_t>(length);
  if (size > max_string_bytes) return refuse("a string is longer than 512 MiB");
  const std::size_t end = start + size + crlf_bytes;
  if (end > bytes_.size()) return status::incomplete;
  if (bytes_[end - 2] != '\r' || bytes_[end - 1] != '\n') {
    return refuse("a string is longer than its stated length");
  }
  if (marker == '=') {
    if (size < verbatim_prefix_bytes || bytes_[start + verbatim_prefix_bytes - 1] != ':') {
      return refuse("a verbatim string has no format");
    }
    start += verbatim_prefix_bytes;
    size -= verbatim_prefix_bytes;
  }
  const type kind = marker == '!' ? type::error : type::string;
  return accept(kind, size, static_cast<std::int64_t>(start), end);
}

parser::status parser::read_aggregate(char marker) {
  std::int64_t count = 0;
  std::size_t end = 0;
  if (const status step = read_number(count, end); step != status::complete) return step;
  if (count < 0) {
    return marker == '*' ? accept(type::null, 0, 0, end) : refuse("a length is negative");
  }
  const type kind = aggregate_type(marker);
  const auto elements = static_cast<std::size_t>(kind == type::map ? 2 * count : count);
  if (elements > max_elements) return refuse("an aggregate has over 2^31 elements");
  if (open_.size() == max_depth) return refuse("values are nested over 128 deep");

  const bool attribute = marker == '|';
  if (elements == 0 && !attribute) return accept(kind, 0, 0, end);
  position_ = end;
  if (elements > 0) {
    const auto size = static_cast<std::uint32_t>(elements);
    open_.push_back({tokens_.size(), size, attribute});
    tokens_.push_back({kind, size, 0});
  }
  return status::complete;
}

parser::status parser::accept(type kind, std::size_t size, std::int64_t value, std::size_t end) {
  tokens_.push_back({kind, static_cast<std::uint32_t>(size), value});
  position_ = end;
  if (open_.empty()) {
    complete_ = true;
  } else {
    close_finished_aggregates();
  }
  return status::complete;
}

void parser::close_finished_aggregates() {
  while (!open_.empty()) {
    if (--open_.back().missing > 0) return;
    const open_aggregate finished = open_.back();
    open_.pop_back();
    if (finished.attribute) {
      // An attribute is no element of its parent: the value that it describes comes next.
      tokens_.resize(finished.token);
      return;
    }
    tokens_[finished.token].value = static_cast<std::int64_t>(tokens_.size() - finished.token - 1);
  }
  complete_ = true;
}

parser::status parser::refuse(std::string_view problem) {
  problem_ = problem;
  return status::malformed;
}

}  // namespace slotwise::resp
