// Serves each connection of a fake node from a thread of its own.
#include "support/scripted_node.hpp"

#include <slotwise/resp/parser.hpp>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <memory>

namespace slotwise::test {

std::string bulk(std::string_view text) {
  return '$' + std::to_string(text.size()) + "\r\n" + std::string(text) + "\r\n";
}

std::string array_of(const std::vector<std::string>& values) {
  std::string bytes = '*' + std::to_string(values.size()) + "\r\n";
  for (const std::string& value : values) bytes += value;
  return bytes;
}

scripted_node::scripted_node(std::string id) : id_(std::move(id)) {
  on("HELLO",
     "%4\r\n+server\r\n+valkey\r\n+version\r\n+9.1.0\r\n+proto\r\n:3\r\n+mode\r\n+cluster\r\n");
  on("PING", "+PONG\r\n");
  on("CLUSTER MYID", bulk(id_));
  on("GET", bulk(id_));
  for (const char* command : {"SET", "ASKING", "READONLY", "READWRITE"}) on(command, "+OK\r\n");
  move_to("127.0.0.1");
}

void scripted_node::on(const std::string& command, script action) {
  const std::lock_guard lock(mutex_);
  scripts_[command] = std::move(action);
}

void scripted_node::on(const std::string& command, const std::string& bytes) {
  on(command, [bytes](const request&) { return bytes; });
}

void scripted_node::on_next(int times, const std::string& command, const std::string& bytes) {
  const std::lock_guard lock(mutex_);
  script& current = scripts_.at(command);
  current = [left = std::make_shared<std::atomic<int>>(times), bytes, usual = current](
                const request& asked) { return (*left)-- > 0 ? bytes : usual(asked); };
}

std::vector<scripted_node::request> scripted_node::received(const std::string& command) const {
  const std::lock_guard lock(mutex_);
  const auto found = received_.find(command);
  return found != received_.end() ? found->second : std::vector<request>();
}

void scripted_node::stop() {
  if (!listener_) return;
  ::shutdown(listener_.get(), SHUT_RDWR);
  acceptor_.join();
  listener_ = {};
  for (const connection& each : connections_) ::shutdown(each.socket.get(), SHUT_RDWR);
  connections_.clear();
}

void scripted_node::move_to(const std::string& host) {
  stop();
  host_ = host;
  listener_ = port_.listen(host);
  acceptor_ = std::jthread([this] { accept_all(); });
}

void scripted_node::accept_all() {
  pollfd waiting{.fd = listener_.get(), .events = POLLIN};
  while (TEMP_FAILURE_RETRY(::poll(&waiting, 1, -1)) > 0 && (waiting.revents & POLLHUP) == 0) {
    const int socket = ::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC);
    if (socket < 0) continue;
    const int enabled = 1;
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
    connections_.push_back({local::descriptor(socket), std::jthread([=, this] { serve(socket); })});
  }
}

void scripted_node::serve(int socket) {
  resp::parser parser;
  std::string input;
  std::array<char, 16384> buffer{};
  while (true) {
    const auto status = parser.parse(input);
    if (status == resp::parser::status::malformed) break;
    if (status == resp::parser::status::incomplete) {
      const auto size = TEMP_FAILURE_RETRY(::recv(socket, buffer.data(), buffer.size(), 0));
      if (size <= 0) break;
      input.append(buffer.data(), size);
      continue;
    }
    request asked{.time = std::chrono::steady_clock::now(), .socket = socket};
    for (const resp::view word : parser.message()) asked.words.emplace_back(word.text());
    input.erase(0, parser.message_bytes());
    if (!local::send_all(socket, answer(asked))) break;
  }
  ::shutdown(socket, SHUT_RDWR);
}

std::string scripted_node::answer(const request& asked) {
  std::string command = asked.words.at(0);
  if (command == "CLUSTER") command += ' ' + asked.words.at(1);
  std::unique_lock lock(mutex_);
  received_[command].push_back(asked);
  const auto found = scripts_.find(command);
  if (found == scripts_.end()) return "-ERR unknown command '" + command + "'\r\n";
  const script action = found->second;
  lock.unlock();
  return action(asked);
}

}  // namespace slotwise::test
