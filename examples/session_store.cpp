// Web sessions that expire when they are idle, and that a user can end on every device at once.
// Run it with a connection string: session_store 127.0.0.1:7000
#include <chrono>
#include <cstdint>
#include <ctime>
#include <iostream>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <tuple>

#include <slotwise/client.hpp>
#include <slotwise/mixed_batch.hpp>
#include <slotwise/transaction.hpp>

namespace {

struct session {
  std::string device;
  std::chrono::seconds since{};  ///< Of the Unix epoch.
};

}  // namespace

// A session is a hash, and arrives as the struct. A missing hash is an empty map.
template <>
struct slotwise::decoder<std::optional<session>> {
  static bool decode(resp::view from, std::optional<session>& to) {
    return from.size() == 0 || (decode_field(from, "device", to.emplace().device) &&
                                decode_field(from, "since", to->since));
  }
};

namespace {

namespace cmd = slotwise::cmd;
using slotwise::result;

/// Every key of one user has the same hash tag, so one transaction can change them together.
class session_store {
public:
  session_store(slotwise::client& db, std::chrono::seconds idle_limit)
      : db_(db), idle_limit_(idle_limit) {}

  /// Gives the secret for the user's cookie.
  result<std::string> log_in(std::int64_t user, std::string_view device) {
    std::string token = random_token();
    const std::string key = key_of(user, token);
    const auto stored = db_.exec(
        cmd::transaction(cmd::hset(key, {{"device", device}, {"since", std::time(nullptr)}}),
                         cmd::expire(key, idle_limit_), cmd::sadd(index_of(user), key),
                         cmd::expire(index_of(user), idle_limit_)));
    if (!stored) return stored.error();
    return token;
  }

  /// Nothing if there is no such session. An error is not that: do not log the user out for it.
  result<std::optional<session>> resume(std::int64_t user, std::string_view token) {
    const std::string key = key_of(user, token);
    // One round trip. Renewing first means that what is found will not expire a moment later.
    auto [renewed, index_renewed, found] = db_.exec(
        cmd::batch_of(cmd::expire(key, idle_limit_), cmd::expire(index_of(user), idle_limit_),
                      cmd::hget_all(key).as<std::optional<session>>()));
    if (!renewed) return renewed.error();
    if (!index_renewed) return index_renewed.error();
    return found;
  }

  /// Tells how many sessions it ended. One that begins meanwhile stays, and stays listed.
  result<std::int64_t> log_out_everywhere(std::int64_t user) {
    const auto keys = db_.exec(cmd::smembers(index_of(user)));
    if (!keys) return keys.error();
    if (keys->empty()) return 0;
    const auto ended =
        db_.exec(cmd::transaction(cmd::del(*keys), cmd::srem(index_of(user), *keys)));
    if (!ended) return ended.error();
    return std::get<0>(*ended);
  }

private:
  static std::string index_of(std::int64_t user) {
    return "sessions:{" + std::to_string(user) + '}';
  }
  static std::string key_of(std::int64_t user, std::string_view token) {
    return index_of(user).append(":").append(token);
  }

  static std::string random_token() {
    std::random_device source("/dev/urandom");
    std::string token(32, '0');
    for (char& digit : token) digit = "0123456789abcdef"[source() % 16];
    return token;
  }

  slotwise::client& db_;
  std::chrono::seconds idle_limit_;
};

void show(const std::optional<session>& found) {
  std::cout << (found ? "logged in on the " + found->device : "not logged in") << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  auto db = slotwise::client::connect(argc > 1 ? argv[1] : "127.0.0.1:7000").value();
  session_store sessions(db, std::chrono::minutes(30));
  constexpr std::int64_t user = 42;

  const std::string laptop = sessions.log_in(user, "laptop").value();
  const std::string phone = sessions.log_in(user, "phone").value();
  show(sessions.resume(user, laptop).value());
  show(sessions.resume(user, "a guess").value());
  std::cout << "ended " << sessions.log_out_everywhere(user).value() << " sessions\n";
  show(sessions.resume(user, phone).value());
} catch (const slotwise::bad_result_access& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
