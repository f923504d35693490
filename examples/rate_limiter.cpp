// A rate limit that all instances of a service share: a token bucket in one key for each caller.
// Run it with a connection string: rate_limiter 127.0.0.1:7000
#include <chrono>
#include <iostream>
#include <string>
#include <string_view>

#include <slotwise/client.hpp>
#include <slotwise/script.hpp>

namespace {

namespace cmd = slotwise::cmd;
using std::chrono::milliseconds;
using namespace std::chrono_literals;

// The key holds the time at which the bucket will be full again, and expires then. The clock is the
// server's, so the instances' clocks need not agree.
constexpr std::string_view take_token = R"(
  local interval, burst = tonumber(ARGV[1]), tonumber(ARGV[2])
  local clock = redis.call('TIME')
  local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
  local full_at = math.max(tonumber(redis.call('GET', KEYS[1]) or 0), now) + interval
  local wait = full_at - now - burst * interval
  if wait > 0 then return wait end
  redis.call('SET', KEYS[1], full_at, 'PX', full_at - now)
  return 0)";

class rate_limiter {
public:
  /// Allows `burst` requests at once, and then one in each `interval`.
  rate_limiter(slotwise::client& db, int burst, milliseconds interval)
      : db_(db), burst_(burst), interval_(interval) {}

  /// Zero if the request may go ahead, or else how long the caller must wait.
  milliseconds admit(std::string_view caller) {
    const std::string key = std::string("rate:").append(caller);
    const auto wait = db_.exec(cmd::eval<milliseconds>(script_, key, interval_.count(), burst_));
    if (wait) return *wait;
    // A sick shard must not take the service down with it, so its callers go unlimited. The
    // client's `timeout` says how long finding that out may take.
    std::cerr << "not limiting " << caller << ": " << wait.error() << '\n';
    return 0ms;
  }

private:
  slotwise::client& db_;
  slotwise::script script_{std::string(take_token)};
  int burst_;
  milliseconds interval_;
};

}  // namespace

int main(int argc, char** argv) try {
  auto db = slotwise::client::connect(argc > 1 ? argv[1] : "127.0.0.1:7000").value();
  rate_limiter password_resets(db, 3, 1h);

  for (const std::string_view caller : {"ada", "ada", "ada", "ada", "bob"}) {
    const milliseconds wait = password_resets.admit(caller);
    if (wait == 0ms) {
      std::cout << caller << " may go ahead\n";
    } else {
      std::cout << caller << " must wait " << std::chrono::ceil<std::chrono::minutes>(wait).count()
                << " minutes\n";
    }
  }
} catch (const slotwise::bad_result_access& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
