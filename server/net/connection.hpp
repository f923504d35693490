// One client: its socket, its buffers, and the order of its commands.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slotwise/resp/request_parser.hpp>

#include "server/commands/client_state.hpp"
#include "server/net/arrival.hpp"
#include "server/net/input_buffer.hpp"
#include "server/net/limits.hpp"
#include "server/net/node_run.hpp"
#include "server/net/output_buffer.hpp"
#include "server/net/poller.hpp"
#include "server/net/round.hpp"

namespace slotwise::server {

/// Belongs to its worker's thread, and outlives its socket for as long as it has work out.
///
/// A command whose slot is this worker's runs straight into the output if it can finish at once.
/// Otherwise it opens a `round`, which the commands behind it join. A command that is not on a slot
/// runs alone, between rounds.
class connection final : public commands::client_state, public watcher, public message {
public:
  using time_point = std::chrono::steady_clock::time_point;

  connection(worker& home, arrival client);

  commands::client_memory memory() const noexcept override;
  void disconnect() override;
  bool connected() const noexcept override { return phase_ != phase::closed; }

  bool blocked() const noexcept override;
  bool subscribed() const noexcept override;
  messages::recipient& open_recipient() override;

  /// Ends its subscriptions to sharded channels that are no longer this shard's.
  void leave_lost_slots();

  /// Closes it if it waits for nothing, and has sent no command for `limits::quiet_time`.
  void close_if_quiet();

  /// False unless a node command of its is asleep.
  bool interrupt_sleep(unblock_reason why);

  bool may_interrupt(const worker& /*busy*/) const noexcept override {
    return !input_is_pinned() && !in_exec;
  }

  /// Has it go on with its commands soon.
  void schedule();

  /// Called for the time that it last gave to `worker::set_alarm`.
  void on_alarm();

  /// Ends its turn: sends replies, and decides what to wait for. False if it can be destroyed.
  bool settle();

  memory_account& account() noexcept { return account_; }

private:
  enum class phase : std::uint8_t {
    open,
    closing,    ///< Sends its last replies, and discards input.
    lingering,  ///< Has sent all, and waits for the client to close.
    closed,
  };

  /// While the commands that EXEC has deferred run.
  struct rest_of_exec {
    std::string reply;  ///< With gaps for theirs.
    bool silent = false;
    std::size_t next_command = 0;
    std::size_t gaps_filled = 0;
  };

  // connection.cpp: the socket.
  void on_ready(std::uint32_t events) override;
  void arrive(worker& here) override;
  void foretell(look_ahead& keys) const override;
  void touch();
  void receive();
  bool wants_input() const noexcept;
  void send();
  void close_with(std::string_view error);
  void finish();
  void watch();
  void set_alarm();

  // connection_commands.cpp: the request path.
  void advance();
  bool finish_earlier_work();
  bool start_commands();
  bool parse_next();
  void describe_next();
  void start_on_slot();
  bool start_alone();
  void end_alone();
  bool take_silence() noexcept;
  void note_reply(const request& asked, std::size_t start);
  void count_reply(const request& asked, std::string_view reply);
  void pass_reply(const request& asked, std::size_t start);
  void drop_work();

  // connection_transactions.cpp.
  bool must_queue(const request& asked) const noexcept;
  void check_allowed_in_transaction(const request& asked);
  std::string enqueue(const request& asked);
  bool queue_behind_round();
  void refuse_in_transaction(const request& asked);
  void prepare_watch_or_exec(request& asked);
  void end_exec(const request& asked, std::size_t start);
  void take_deferred();
  void end_deferred();
  std::size_t transaction_bytes() const noexcept;

  // connection_pushes.cpp. Only for a client that has a `recipient`.
  void describe_for_recipient(request& asked);
  bool deliver_pushes(bool all);
  void send_pushes();
  bool place_reply(const request& asked);
  std::size_t recipient_bytes() const noexcept;

  std::size_t held_bytes() const noexcept {
    return input_.held_bytes() + output_.held_bytes() + transaction_bytes() +
           (recipient ? recipient_bytes() : 0);
  }

  bool trusted() const noexcept;
  const limits::per_client& bounds() const noexcept {
    return trusted() ? limits::after_auth : limits::before_auth;
  }
  bool backlogged() const noexcept { return output_.unsent_bytes() >= bounds().backlog_bytes; }
  bool wait_for_room() noexcept { return awaits_room_ = backlogged(); }
  bool input_is_pinned() const noexcept { return next_ || round_; }

  worker& home_;
  transport link_;
  seat node_seat_;
  seat worker_seat_;
  phase phase_ = phase::open;
  std::uint32_t watched_events_ = EPOLLIN;
  std::optional<time_point> deadline_;  // For the greeting, or for lingering.
  std::optional<time_point> alarm_;
  bool scheduled_ = false;
  bool touched_ = false;
  bool socket_full_ = false;
  bool awaits_room_ = false;  // Commands go on when the backlog has been sent.
  bool input_ended_ = false;
  bool starving_ = true;  // The input holds no whole request.
  bool must_linger_ = false;
  bool held_ = false;  // `next_` waits for the end of a pause or a stall.

  input_buffer input_;
  output_buffer output_;
  memory_account account_;
  memory_charge charge_;

  resp::request_parser parser_;
  bool malformed_ = false;
  std::vector<std::string_view> words_;
  std::optional<request> next_;  // Parsed; and not started, unless it is `alone_`.
  std::string refusal_;          // Of `next_`.
  std::unique_ptr<round> round_;
  std::optional<node_run> alone_;
  std::unique_ptr<rest_of_exec> exec_rest_;
};

}  // namespace slotwise::server
