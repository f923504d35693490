// hiredis's conventions: format strings, return codes, and errors kept in the context.
#include <slotwise/hiredis.hpp>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include <slotwise/resp/parser.hpp>

#include "pipeline.hpp"

namespace slotwise::hiredis {
namespace {

/// What the contexts of one client have in common.
struct shared_client {
  explicit shared_client(result<options> wanted)
      : settings(std::move(wanted)), db(settings ? client::connect(*settings) : settings.error()) {}

  const result<options> settings;
  result<client> db;
};

/// hiredis's `err` and `errno` for the same mishap.
std::pair<int, int> codes_for(errc kind) {
  switch (kind) {
    case errc::timeout: return {REDIS_ERR_IO, EAGAIN};
    case errc::unavailable: return {REDIS_ERR_IO, ECONNREFUSED};
    case errc::connection_lost: return {REDIS_ERR_EOF, ECONNRESET};
    case errc::protocol_error:
    case errc::unexpected_reply: return {REDIS_ERR_PROTOCOL, EPROTO};
    default: return {REDIS_ERR_OTHER, EIO};
  }
}

struct session final : context {
  explicit session(std::shared_ptr<shared_client> with) : link(std::move(with)) { start_over(); }

  int start_over() {
    if (link->db) commands.emplace(*link->db, link->settings->max_queue_bytes);
    return run([] { return result<void>(); });
  }

  /// Does `step` if there is a client, and tells how that went as hiredis would.
  template <class Step>
  int run(Step step) {
    const result<void> outcome = link->db ? step() : link->db.error();
    if (outcome) {
      err = 0;
      errstr[0] = '\0';
      failure.reset();
      return REDIS_OK;
    }
    failure = outcome.error();
    std::snprintf(errstr, sizeof errstr, "%.127s", failure->message().c_str());
    const auto [code, system_code] = codes_for(failure->kind());
    err = code;
    errno = system_code;
    return REDIS_ERR;
  }

  result<void> append_encoded(std::string_view bytes) {
    resp::parser parser;
    for (; !bytes.empty(); bytes.remove_prefix(parser.message_bytes())) {
      if (parser.parse(bytes) != resp::parser::status::complete) {
        return error(errc::invalid_command, "the bytes are not whole commands in RESP");
      }
      words.clear();
      for (const resp::view word : parser.message()) words.push_back(word.text());
      if (auto appended = commands->append(words); !appended) return appended;
    }
    return {};
  }

  std::shared_ptr<shared_client> link;
  std::optional<pipeline> commands;
  std::optional<std::chrono::nanoseconds> timeout;
  std::vector<std::string_view> words;  // Kept for its memory.
};

session& session_of(context* c) { return static_cast<session&>(*c); }

// RESP3 nests some replies otherwise, in ways that only the command tells.
context* open_in_resp2(result<options> settings) {
  if (settings) settings->protocol = 2;
  return new session(std::make_shared<shared_client>(std::move(settings)));
}

void* reply_after(int appended, context* c) {
  void* reply = nullptr;
  if (appended == REDIS_OK) redisGetReply(c, &reply);
  return reply;
}

}  // namespace

inline namespace SLOTWISE_HIREDIS_LAYOUT {

context* connect(setting_text url) { return open_in_resp2(options::parse(url)); }

context* connect(options settings) { return open_in_resp2(std::move(settings)); }

context* share(const context* first) {
  return new session(static_cast<const session*>(first)->link);
}

client* client_of(context* c) noexcept {
  result<client>& db = session_of(c).link->db;
  return db ? &*db : nullptr;
}

void* redisCommand(context* c, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  void* const reply = redisvCommand(c, format, arguments);
  va_end(arguments);
  return reply;
}

void* redisvCommand(context* c, const char* format, va_list arguments) {
  return reply_after(redisvAppendCommand(c, format, arguments), c);
}

void* redisCommandArgv(context* c, int argc, const char** argv, const std::size_t* lengths) {
  return reply_after(redisAppendCommandArgv(c, argc, argv, lengths), c);
}

int redisAppendCommand(context* c, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int status = redisvAppendCommand(c, format, arguments);
  va_end(arguments);
  return status;
}

int redisvAppendCommand(context* c, const char* format, va_list arguments) {
  session& self = session_of(c);
  char* encoded = nullptr;
  const int length = redisvFormatCommand(&encoded, format, arguments);
  const std::unique_ptr<char, void (*)(char*)> owner(encoded, redisFreeCommand);
  return self.run([&]() -> result<void> {
    if (length >= 0) return self.append_encoded({encoded, static_cast<std::size_t>(length)});
    return error(errc::invalid_command, length == -1 ? "Out of memory" : "Invalid format string");
  });
}

int redisAppendCommandArgv(context* c, int argc, const char** argv, const std::size_t* lengths) {
  session& self = session_of(c);
  self.words.clear();
  for (int i = 0; i < argc; ++i) {
    self.words.push_back(lengths != nullptr ? std::string_view(argv[i], lengths[i]) : argv[i]);
  }
  return self.run([&] { return self.commands->append(self.words); });
}

int redisAppendFormattedCommand(context* c, const char* commands, std::size_t length) {
  session& self = session_of(c);
  return self.run([&] { return self.append_encoded({commands, length}); });
}

int redisGetReply(context* c, void** reply) {
  session& self = session_of(c);
  if (reply != nullptr) *reply = nullptr;
  return self.run([&]() -> result<void> {
    auto taken = self.commands->take(self.timeout);
    if (!taken) return taken.error();
    if (reply != nullptr) *reply = taken->release();
    return {};
  });
}

int redisSetTimeout(context* c, timeval limit) {
  using namespace std::chrono;
  constexpr seconds longest = days(365);
  session& self = session_of(c);
  return self.run([&]() -> result<void> {
    if (limit.tv_sec < 0 || limit.tv_usec < 0 || limit.tv_usec > 1'000'000) {
      return error(errc::invalid_options, "the timeout is negative, or tv_usec is over a second");
    }
    const bool endless =
        limit.tv_sec >= longest.count() || (limit.tv_sec == 0 && limit.tv_usec == 0);
    self.timeout = endless ? longest : seconds(limit.tv_sec) + microseconds(limit.tv_usec);
    return {};
  });
}

int redisEnableKeepAlive(context* /*c*/) { return REDIS_OK; }

int redisReconnect(context* c) {
  session& self = session_of(c);
  if (!self.link->db) self.link = std::make_shared<shared_client>(self.link->settings);
  return self.start_over();
}

void redisFree(context* c) { delete static_cast<session*>(c); }

}  // namespace SLOTWISE_HIREDIS_LAYOUT
}  // namespace slotwise::hiredis
