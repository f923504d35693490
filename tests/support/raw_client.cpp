// Sends bytes, and cuts what comes back into replies.
#include "support/raw_client.hpp"

#include <slotwise/local/failure.hpp>
#include <slotwise/proto/text.hpp>
#include <slotwise/resp/writer.hpp>

#include <poll.h>
#include <sys/socket.h>

namespace slotwise::test {
namespace {

using local::failure;
using outcome = local::stream::outcome;
using parse_status = resp::parser::status;

raw_reply owned_copy(resp::view value) {
  raw_reply copy{
      .kind = value.kind(), .text = std::string(value.text()), .integer = value.integer()};
  for (const resp::view element : value) copy.elements.push_back(owned_copy(element));
  return copy;
}

// Whether `socket` has nothing to read and takes more, once one of the two has changed.
bool only_writable(int socket, std::chrono::milliseconds limit) {
  pollfd watched{.fd = socket, .events = POLLIN | POLLOUT};
  ::poll(&watched, 1, static_cast<int>(limit.count()));
  return watched.revents == POLLOUT;
}

}  // namespace

std::string encode_command(const command_words& command) {
  std::string bytes;
  resp::append_header(bytes, '*', std::ssize(command));
  for (const std::string& word : command) resp::append_string(bytes, word);
  return bytes;
}

const raw_reply& raw_reply::at(std::string_view key) const {
  for (std::size_t i = 0; i + 1 < elements.size(); i += 2) {
    if (elements[i].text == key) return elements[i + 1];
  }
  throw failure("the reply has no entry '" + std::string(key) + "'");
}

raw_reply parse_reply(std::string_view bytes) {
  resp::parser parser;
  if (parser.parse(bytes) != parse_status::complete || parser.message_bytes() != bytes.size()) {
    throw failure("not one whole reply: " + proto::printable(bytes));
  }
  return owned_copy(parser.message());
}

raw_client::raw_client(const address& server, const std::optional<local::stream_tls>& tls)
    : stream_(server, std::chrono::seconds(30), tls) {}

void raw_client::send_bytes(std::string_view bytes) {
  const outcome sent = stream_.send(bytes, patience);
  if (sent == outcome::closed) throw failure("the server closed the connection during a send");
  if (sent == outcome::timed_out) throw failure("the server stopped reading");
}

bool raw_client::try_send_bytes(std::string_view bytes, std::chrono::milliseconds limit) {
  return stream_.send(bytes, limit) == outcome::done;
}

bool raw_client::receive(std::chrono::milliseconds limit) {
  received_.erase(0, std::exchange(taken_, 0));
  const outcome last = closed_ ? outcome::closed : stream_.receive(received_, limit);
  closed_ = last == outcome::closed;
  return last == outcome::done;
}

std::optional<std::string> raw_client::try_read(std::chrono::milliseconds limit) {
  do {
    const std::string_view unread = std::string_view(received_).substr(taken_);
    const parse_status status = parser_.parse(unread);
    if (status == parse_status::malformed) {
      throw failure(std::string(parser_.problem()) + " in " + proto::printable(unread));
    }
    if (status == parse_status::complete) {
      taken_ += parser_.message_bytes();
      return std::string(unread.substr(0, parser_.message_bytes()));
    }
  } while (receive(limit));
  return std::nullopt;
}

std::string raw_client::read() {
  if (auto reply = try_read(patience)) return std::move(*reply);
  throw failure(std::string(closed_ ? "the server closed the connection" : "no reply in time") +
                "; unread: '" + proto::printable(received_) + "'");
}

std::string raw_client::call(const command_words& command) {
  send(command);
  return read();
}

std::vector<std::string> raw_client::pipeline(const std::vector<command_words>& commands) {
  std::string bytes;
  for (const command_words& command : commands) bytes += encode_command(command);
  // A server stops reading from a client that does not take its replies.
  constexpr std::size_t piece_bytes = 16 << 10;
  for (std::size_t at = 0; at < bytes.size(); at += piece_bytes) {
    while (!only_writable(socket(), patience) && receive({})) continue;
    send_bytes(std::string_view(bytes).substr(at, piece_bytes));
  }
  std::vector<std::string> replies(commands.size());
  for (std::string& reply : replies) reply = read();
  return replies;
}

bool raw_client::closes() {
  while (receive(patience)) continue;
  return closed_;
}

std::string raw_client::read_until_closed() {
  if (!closes()) throw failure("the connection stayed open after " + proto::printable(received_));
  parser_ = {};
  return std::exchange(received_, {});
}

void raw_client::half_close() noexcept { ::shutdown(socket(), SHUT_WR); }

void raw_client::reset_on_close() noexcept {
  const linger abort{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(socket(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
}

http_response http_get(const address& server, std::string_view path) {
  raw_client connection(server);
  connection.send_bytes("GET " + std::string(path) + " HTTP/1.0\r\nHost: " + server.to_string() +
                        "\r\nConnection: close\r\n\r\n");
  const std::string bytes = connection.read_until_closed();
  const auto gap = bytes.find("\r\n\r\n");
  if (!bytes.starts_with("HTTP/1.") || gap == std::string::npos) {
    throw failure("not an HTTP response: " + proto::printable(bytes));
  }
  return {std::stoi(bytes.substr(bytes.find(' '))), bytes.substr(0, gap), bytes.substr(gap + 4)};
}

}  // namespace slotwise::test
