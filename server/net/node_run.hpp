// One node command as it runs, with its errands to other workers.
#pragma once

#include <chrono>
#include <coroutine>
#include <memory>
#include <optional>
#include <string>

#include "server/commands/node_command.hpp"
#include "server/net/mailbox.hpp"
#include "server/net/memory_charge.hpp"
#include "server/net/request.hpp"

namespace slotwise::server {

class connection;

/// Must not be destroyed before it is `done`.
class node_run final : private commands::errand::runner, private message, private storage::waiter {
public:
  /// Runs the handler up to its first wait. If it waits, `client` is scheduled when it is done.
  node_run(worker& home, connection& client, request& asked);
  ~node_run();

  bool done() const noexcept { return done_; }

  /// Lets a handler that sleeps go on.
  void wake();
  std::optional<std::chrono::steady_clock::time_point> asleep_until() const noexcept {
    return asleep_until_;
  }

  std::string& reply() noexcept { return reply_; }

private:
  void run(commands::errand& work, std::coroutine_handle<> then) override;
  void sleep(std::chrono::steady_clock::time_point until, std::coroutine_handle<> then) override;
  std::function<void()> waker() const override;
  void arrive(worker& here) override;
  void resume() override;
  bool cleared();
  bool attempt();
  void move_on();
  void note_progress();

  worker& home_;
  connection& client_;
  request& asked_;
  std::string reply_;
  memory_charge charge_;
  commands::node_call call_;
  commands::task task_;
  bool done_ = false;
  bool has_written_ = false;
  std::optional<std::chrono::steady_clock::time_point> asleep_until_;

  // The errand under way.
  commands::errand* errand_ = nullptr;
  std::coroutine_handle<> then_;
  worker* here_ = nullptr;
  std::unique_ptr<workspace> space_;
  std::optional<storage::frame_number> awaited_frame_;
};

}  // namespace slotwise::server
