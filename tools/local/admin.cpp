// Sends administrative commands, and reads the replies with hiredis.
#include <slotwise/local/admin.hpp>

#include <slotwise/local/failure.hpp>

#include <hiredis/hiredis.h>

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
  for (const auto& word : command) {
    bytes += '$' + std::to_string(word.size()) + "\r\n" + word + "\r\n";
  }
  return bytes;
}

// Between calls a node has nothing to say, so anything but silence is its end.
bool was_closed(stream& connection) {
  std::string unasked;
  return connection.receive(unasked, {}) != stream::outcome::timed_out;
}

}  // namespace

std::string admin_reply::field(std::string_view name) const {
  const std::string label = '\n' + std::string(name) + ':';
  const auto line = ('\n' + text).find(label);
  if (line == std::string::npos) return {};
  const auto value = line + label.size() - 1;
  return text.substr(value, text.find_first_of("\r\n", value) - value);
}

void admin::closer::operator()(redisReader* reader) const noexcept { redisReaderFree(reader); }

admin::admin(address node, std::string password, std::chrono::milliseconds timeout,
             std::optional<stream_tls> tls)
    : node_(std::move(node)),
      password_(std::move(password)),
      timeout_(timeout),
      tls_(std::move(tls)) {}

admin_reply admin::call(const std::vector<std::string>& command) {
  admin_reply reply = try_call(command);
  if (reply.type == kind::error) {
    throw failure(command.at(0) + " failed on " + node_.to_string() + ": " + reply.text);
  }
  return reply;
}

admin_reply admin::try_call(const std::vector<std::string>& command) {
  if (!stream_ || was_closed(*stream_)) {
    if (admin_reply greeting = connect(); greeting.type == kind::error) {
      return drop_connection(greeting.text);
    }
  }
  return exchange(command);
}

admin_reply admin::connect() {
  try {
    stream_.emplace(node_, timeout_, tls_);
  } catch (const failure& unreachable) {
    return drop_connection(unreachable.what());
  }
  reader_.reset(redisReaderCreate());
  if (!reader_) throw std::bad_alloc();
  return password_.empty() ? admin_reply{} : exchange({"AUTH", password_});
}

admin_reply admin::exchange(const std::vector<std::string>& command) {
  stream::outcome last = stream_->send(encode(command), timeout_);
  void* raw = nullptr;
  while (last == stream::outcome::done && raw == nullptr) {
    std::string bytes;
    last = stream_->receive(bytes, timeout_);
    if (redisReaderFeed(reader_.get(), bytes.data(), bytes.size()) != REDIS_OK ||
        redisReaderGetReply(reader_.get(), &raw) != REDIS_OK) {
      return drop_connection(reader_->errstr);
    }
  }
  if (last == stream::outcome::closed) return drop_connection("the connection was lost");
  if (last == stream::outcome::timed_out) return drop_connection("no reply in time");
  const std::unique_ptr<void, void (*)(void*)> owner(raw, freeReplyObject);
  return copy_of(*static_cast<redisReply*>(raw));
}

admin_reply admin::drop_connection(std::string cause) {
  stream_.reset();
  return {.type = kind::error, .text = std::move(cause)};
}

}  // namespace slotwise::local
