// Sends administrative commands through hiredis.
#include <slotwise/local/admin.hpp>

#include <slotwise/local/failure.hpp>
#include <slotwise/local/port.hpp>

#include <hiredis/hiredis.h>
#include <poll.h>

namespace slotwise::local {
namespace {

using kind = admin_reply::kind;

admin_reply copy_of(const redisReply& raw) {
  switch (raw.type) {
    case REDIS_REPLY_NIL: return {};
    case REDIS_REPLY_INTEGER: return {.type = kind::integer, .integer = raw.integer};
    case REDIS_REPLY_ERROR: return {.type = kind::error, .text = {raw.str, raw.len}};
    case REDIS_REPLY_ARRAY: break;
    default: return {.type = kind::text, .text = {raw.str, raw.len}};
  }
  admin_reply array{.type = kind::array};
  for (std::size_t i = 0; i < raw.elements; ++i) array.elements.push_back(copy_of(*raw.element[i]));
  return array;
}

std::string encode(const std::vector<std::string>& command) {
  std::string bytes = '*' + std::to_string(command.size()) + "\r\n";
  for (const auto& word : command)
    bytes += '$' + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  return bytes;
}

// Between calls a node has nothing to say, so any event on the socket is its end.
bool was_closed(const redisContext& context) {
  pollfd socket{.fd = context.fd, .events = POLLIN};
  return ::poll(&socket, 1, 0) != 0;
}

}  // namespace

std::string admin_reply::field(std::string_view name) const {
  const std::string label = '\n' + std::string(name) + ':';
  const auto line = ('\n' + text).find(label);
  if (line == std::string::npos) return {};
  const auto value = line + label.size() - 1;
  return text.substr(value, text.find_first_of("\r\n", value) - value);
}

void admin::closer::operator()(redisContext* context) const noexcept { redisFree(context); }

admin::admin(address node, std::string password, std::chrono::milliseconds timeout)
    : node_(std::move(node)), password_(std::move(password)), timeout_(timeout) {}

admin_reply admin::call(const std::vector<std::string>& command) {
  admin_reply reply = try_call(command);
  if (reply.type == kind::error) {
    throw failure(command.at(0) + " failed on " + node_.to_string() + ": " + reply.text);
  }
  return reply;
}

admin_reply admin::try_call(const std::vector<std::string>& command) {
  if (!context_ || was_closed(*context_)) {
    if (admin_reply greeting = connect(); greeting.type == kind::error) {
      return drop_connection(greeting.text);
    }
  }
  return exchange(command);
}

admin_reply admin::connect() {
  const timeval limit{.tv_sec = timeout_.count() / 1000, .tv_usec = timeout_.count() % 1000 * 1000};
  context_.reset(redisConnectWithTimeout(node_.host.c_str(), node_.port, limit));
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), limit) != REDIS_OK) {
    return drop_connection(context_->errstr);
  }
  return password_.empty() ? admin_reply{} : exchange({"AUTH", password_});
}

admin_reply admin::exchange(const std::vector<std::string>& command) {
  // hiredis would raise SIGPIPE when writing to a node that has just died.
  if (!send_all(context_->fd, encode(command))) return drop_connection("the connection was lost");
  void* raw = nullptr;
  if (redisGetReply(context_.get(), &raw) != REDIS_OK) {
    return drop_connection(errno == EAGAIN ? "no reply in time" : context_->errstr);
  }
  const std::unique_ptr<void, void (*)(void*)> owner(raw, freeReplyObject);
  return copy_of(*static_cast<redisReply*>(raw));
}

admin_reply admin::drop_connection(std::string cause) {
  context_.reset();
  return {.type = kind::error, .text = std::move(cause)};
}

}  // namespace slotwise::local
