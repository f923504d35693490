// One attempt at a script: the commands that it calls, and the time that it may take.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "server/commands/nested.hpp"
#include "server/node/script_board.hpp"
#include "server/scripts/interpreter.hpp"

namespace slotwise::scripts {

/// When a command misses a record, the attempt is lost. The script still runs on for a while, on
/// guesses, so that one attempt finds all the reads that do not depend on one another.
class script_run final : public host {
public:
  script_run(commands::data_call& outer, std::span<const std::string_view> keys, bool may_write);
  script_run(const script_run&) = delete;
  script_run& operator=(const script_run&) = delete;
  ~script_run();

  /// Call it when the script has ended. If it was stopped, none of its writes will stand.
  void finish();

private:
  using clock = std::chrono::steady_clock;

  void call(std::span<const std::string_view> words, commands::reply_writer& reply) override;
  bool missed() const noexcept override { return missed_; }
  void check_in() override;
  void log(server::log::level level, std::string_view text) override;
  std::uint64_t seed() override { return seed_; }

  std::string_view refusal_of(const commands::nested_command& checked) const noexcept;
  void guess_on();
  void prefetch_keys();
  void abandon();
  void be_busy(clock::time_point now);

  commands::data_call& outer_;
  commands::call_scope& scope_;
  server::script_board& board_;
  std::span<const std::string_view> keys_;
  const bool may_write_;
  const std::uint64_t seed_;

  std::size_t steps_ = 0;  // Calls of `check_in`: a measure of work that is the same each time.
  std::optional<std::size_t> last_step_;
  bool missed_ = false;
  bool abandoned_ = false;
  bool killed_ = false;

  std::optional<std::uint64_t> kills_before_;  // Set while the node counts it as overdue.
  clock::time_point next_turn_;
  std::vector<std::pair<server::log::level, std::string>> lines_;
};

}  // namespace slotwise::scripts
