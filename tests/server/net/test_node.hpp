// A real slotwise-server for one test, and what the tests of its runtime say to it.
#pragma once

#include <slotwise/local/certificate_authority.hpp>
#include <slotwise/local/server.hpp>
#include <slotwise/local/wait.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "support/raw_client.hpp"
#include "support/test_engine.hpp"

namespace slotwise::test {

inline constexpr std::size_t kib = 1024;
inline constexpr std::size_t mib = 1024 * kib;
inline constexpr std::string_view ok_reply = "+OK\r\n";
inline constexpr std::string_view pong_reply = "+PONG\r\n";
inline constexpr std::string_view null_reply = "$-1\r\n";

inline std::string bulk(const std::string& text) {
  return '$' + std::to_string(text.size()) + "\r\n" + text + "\r\n";
}

inline std::string integer_reply(std::size_t number) {
  return ':' + std::to_string(number) + "\r\n";
}

inline std::string key_of(std::size_t number) { return "key:" + std::to_string(number); }

inline std::string value_of(std::size_t number, std::size_t bytes) {
  std::string value = std::to_string(number);
  value.resize(bytes, static_cast<char>('a' + number % 26));
  return value;
}

inline std::string repeated(const std::string& text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

inline testing::AssertionResult has(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << part << "\" is not in: " << text.substr(0, 4 * kib);
}

inline std::mt19937 seeded_random() {
  const auto seed = static_cast<unsigned>(testing::UnitTest::GetInstance()->random_seed());
  std::cout << "replay with --gtest_random_seed=" << seed << '\n';
  return std::mt19937(seed);
}

inline local::server_tls tls_by(local::certificate_authority& authority, bool mutual) {
  const local::identity own = authority.issue("IP:127.0.0.1");
  return {own.certificate, own.key, authority.file(), mutual};
}

/// Has three workers unless told otherwise, so that most commands cross to another thread. Unless
/// the test has ended it, it must stop cleanly: that is where a sanitizer reports.
class test_node : public local::server {
public:
  explicit test_node(local::server_options options = {}) : server(complete(std::move(options))) {}
  ~test_node() {
    if (awake()) {
      EXPECT_EQ(stop(), 0) << log();
    }
    EXPECT_FALSE(has(log(), "Sanitizer") || has(log(), "runtime error")) << log();
  }

  raw_client connect() const { return raw_client(address()); }
  std::size_t number(std::string_view info_field) { return std::stoull(info(info_field)); }

  bool logs(std::string_view text) const {
    return local::eventually([&] { return static_cast<bool>(has(log(), text)); });
  }

  /// Sets `key_of(n)` to `value_of(n, bytes)` for each n below `keys`.
  void fill(std::size_t keys, std::size_t bytes) const {
    std::vector<command_words> writes;
    for (std::size_t n = 0; n < keys; ++n) writes.push_back({"SET", key_of(n), value_of(n, bytes)});
    ASSERT_EQ(std::ranges::count(connect().pipeline(writes), ok_reply), std::ssize(writes));
  }

  /// Restarts cleanly, so that every value must be read from the device.
  void empty_the_cache() {
    ASSERT_EQ(stop(), 0);
    restart();
  }

  /// Waits until the server has parsed `command` from a client that has not sent one before.
  bool has_parsed(const std::string& command) {
    return local::eventually(
        [&] { return static_cast<bool>(has(call({"CLIENT", "LIST"}).text, " cmd=" + command)); });
  }

private:
  static local::server_options complete(local::server_options options) {
    options.engine = our_engine();
    options.flags.insert(options.flags.begin(), {"--workers", "3", "--enable-faults"});
    return options;
  }
};

}  // namespace slotwise::test
