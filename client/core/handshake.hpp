// What is said on a new connection before it carries calls: a state machine without I/O.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <slotwise/options.hpp>
#include <slotwise/resp/view.hpp>

namespace slotwise::core {

enum class server_mode : std::uint8_t { unknown, standalone, cluster };

/// What a server told about itself.
struct greeting {
  server_mode mode = server_mode::unknown;
  std::string zone;
  bool resp3 = false;
  bool tracking = false;  ///< It will tell this connection when keys that it has cached change.
};

class handshake {
public:
  struct failure {
    errc code;
    std::string cause;
    bool impostor = false;  ///< A working server, but not the node that we expect here.
  };

  /// `expected` may be empty. With `zone_known`, no command is spent on learning the zone.
  handshake(const options& settings, std::optional<credentials> login, node_id expected,
            bool zone_known, bool wants_tracking = false);

  /// Takes the reply to the oldest command that was sent and not yet answered.
  void on_reply(resp::view reply);

  /// The commands to send now. Call it at the start and after each reply.
  std::string take_output() noexcept { return std::exchange(output_, {}); }

  bool done() const noexcept { return answered_ == asked_.size(); }
  const std::optional<failure>& failed() const noexcept { return failure_; }
  const greeting& learned() const noexcept { return learned_; }

private:
  enum class step : std::uint8_t { hello, auth, name, select, id, info, ping, tracking };

  void ask(step which, std::initializer_list<std::string_view> words);
  void on_hello(resp::view reply);
  void ask_the_rest(bool ask_zone);
  bool refuses_connection(step which, std::string_view text);
  void fail(errc code, std::string cause);

  const options& settings_;
  std::optional<credentials> login_;
  node_id expected_;
  bool zone_known_;
  bool wants_tracking_;
  std::vector<step> asked_;
  std::size_t answered_ = 0;
  std::string output_;
  greeting learned_;
  std::optional<failure> failure_;
};

/// Appends the AUTH command for `login`.
void append_auth(std::string& out, const credentials& login);

/// A server's error without anything in it that could be a password that we sent.
std::string without_secrets(std::string_view error_text, const std::optional<credentials>& login);

}  // namespace slotwise::core
