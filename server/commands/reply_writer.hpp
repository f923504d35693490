// Writes replies in the protocol that a client has chosen.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <slotwise/resp/writer.hpp>

namespace slotwise::commands {

enum class protocol : std::uint8_t { resp2 = 2, resp3 = 3 };

/// Appends to a string that it does not own. An aggregate is its header, and then its elements.
class reply_writer {
public:
  reply_writer(std::string& out, protocol version) noexcept : out_(&out), version_(version) {}

  bool resp3() const noexcept { return version_ == protocol::resp3; }
  void switch_to(protocol version) noexcept { version_ = version; }

  void ok() { out_->append("+OK\r\n"); }
  void status(std::string_view text) { line('+', text); }

  /// `text` starts with its code, such as `ERR`. It may quote the client.
  void error(std::string_view text) { line('-', text); }

  void integer(std::int64_t number) { resp::append_header(*out_, ':', number); }
  /// An integer that is never negative, such as a size or an id.
  void natural(std::uint64_t number) { integer(static_cast<std::int64_t>(number)); }
  /// A double in RESP3, and a string before.
  void real(std::string_view digits) { resp3() ? line(',', digits) : string(digits); }
  void string(std::string_view bytes) { resp::append_string(*out_, bytes); }

  /// A string of `size` bytes, which `append(std::string&)` gives without a copy in between.
  void string(std::size_t size, const auto& append) {
    header('$', size);
    out_->reserve(out_->size() + size + 2);
    append(*out_);
    out_->append("\r\n");
  }

  void null() { out_->append(resp3() ? "_\r\n" : "$-1\r\n"); }
  void null_array() { out_->append(resp3() ? "_\r\n" : "*-1\r\n"); }

  /// Text for people, such as INFO's.
  void verbatim(std::string_view text) {
    if (!resp3()) return string(text);
    header('=', text.size() + 4);
    out_->append("txt:").append(text).append("\r\n");
  }

  void array(std::size_t elements) { header('*', elements); }
  void set(std::size_t elements) { header(resp3() ? '~' : '*', elements); }
  void map(std::size_t pairs) { resp3() ? header('%', pairs) : header('*', 2 * pairs); }
  void push(std::size_t elements) { header(resp3() ? '>' : '*', elements); }

  /// Writes the key of a map's pair, for its value to follow: `reply.key("port").integer(port)`.
  reply_writer& key(std::string_view name) {
    string(name);
    return *this;
  }

  /// A whole array of strings.
  void strings(const auto& texts) {
    array(texts.size());
    for (const auto& text : texts) string(text);
  }

  /// Bytes that are RESP already.
  void encoded(std::string_view bytes) { out_->append(bytes); }

  /// All of the string, also what was there before.
  std::string_view written() const noexcept { return *out_; }

private:
  void header(char marker, std::size_t count) {
    resp::append_header(*out_, marker, static_cast<std::int64_t>(count));
  }

  // A line break in it would let a client's text pass for another reply.
  void line(char marker, std::string_view text) {
    out_->push_back(marker);
    for (const char c : text) out_->push_back(c == '\r' || c == '\n' ? ' ' : c);
    out_->append("\r\n");
  }

  std::string* out_;
  protocol version_;
};

}  // namespace slotwise::commands
