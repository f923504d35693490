// Blocking connections that show a test exactly what a server sends: RESP, and plain HTTP.
#pragma once

#include <slotwise/local/stream.hpp>
#include <slotwise/resp/parser.hpp>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace slotwise::test {

using command_words = std::vector<std::string>;

/// A command as an array of bulk strings.
std::string encode_command(const command_words& command);

/// One whole RESP2 or RESP3 reply.
struct raw_reply {
  resp::type kind = resp::type::null;
  std::string text;                 ///< Of a string, status, error, real or big number.
  std::int64_t integer = 0;         ///< Or a boolean, as 0 or 1.
  std::vector<raw_reply> elements;  ///< A map gives key, value, key, value.

  bool is_error() const noexcept { return kind == resp::type::error; }
  const raw_reply& operator[](std::size_t index) const { return elements.at(index); }

  /// The value under `key` in a map, or in the flat array that stands for one. Throws without it.
  const raw_reply& at(std::string_view key) const;

  bool operator==(const raw_reply&) const = default;
};

/// Parses the bytes that `raw_client::read` gave. Throws unless they are one whole reply.
raw_reply parse_reply(std::string_view bytes);

/// Sends nothing of its own accord. Where no other outcome is stated, a call throws if the server
/// closes the connection, or neither takes nor sends a byte for `patience`. Not thread-safe.
class raw_client {
public:
  explicit raw_client(const address& server, const std::optional<local::stream_tls>& tls = {});

  void send(const command_words& command) { send_bytes(encode_command(command)); }
  void send_bytes(std::string_view bytes);

  /// False if the server closed the connection, or took nothing for `limit`.
  bool try_send_bytes(std::string_view bytes, std::chrono::milliseconds limit);

  /// The next reply as it was sent, such as "+OK\r\n".
  std::string read();
  raw_reply read_parsed() { return parse_reply(read()); }

  /// Nothing if the connection ends first, or the server is silent for `limit`.
  std::optional<std::string> try_read(std::chrono::milliseconds limit);

  std::string call(const command_words& command);
  raw_reply call_parsed(const command_words& command) { return parse_reply(call(command)); }

  /// Sends the commands without waiting for replies, and gives those. Any number will do.
  std::vector<std::string> pipeline(const std::vector<command_words>& commands);

  /// Waits for the server to close or reset the connection, and gives all that was unread.
  std::string read_until_closed();

  /// Whether the connection ends within `patience`. What came before stays to be read.
  bool closes();

  /// Tells the server that nothing more will come. Replies can still be read.
  void half_close() noexcept;

  /// Makes destruction reset the connection instead of closing it in order.
  void reset_on_close() noexcept;

  int socket() const noexcept { return stream_.socket(); }

  std::chrono::milliseconds patience = std::chrono::seconds(30);

private:
  bool receive(std::chrono::milliseconds limit);

  local::stream stream_;
  resp::parser parser_;
  std::string received_;
  std::size_t taken_ = 0;  // Of `received_`.
  bool closed_ = false;
};

struct http_response {
  int status = 0;
  std::string head;  ///< The status line and the headers.
  std::string body;
};

/// Throws if `server` cannot be reached, or does not answer in HTTP.
http_response http_get(const address& server, std::string_view path);

}  // namespace slotwise::test
