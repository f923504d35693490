// Runs a script's commands in its transaction, and decides when it has to end.
#include "server/scripts/script_run.hpp"

#include <algorithm>

#include "server/node/node_state.hpp"

namespace slotwise::scripts {
namespace {

using namespace std::chrono_literals;

// Guessing may add as much work as came before the miss, and this much more.
constexpr std::size_t free_guesses = 256;
constexpr std::uint64_t max_prefetched_bytes = storage::max_transaction_bytes / 4;
constexpr std::size_t max_log_lines = 100;

// From here on, the node's role may have changed since the attempt began.
constexpr auto long_attempt = 1ms;
constexpr auto between_busy_turns = 1ms;
constexpr auto grace_at_shutdown = 1s;

// Such commands have a nested form for the sake of MULTI.
bool is_beyond_scripts(const commands::command& what) noexcept {
  return what.info.name.starts_with("eval") || what.info.name.starts_with("script") ||
         (what.data != nullptr && what.info.has(proto::flag::stateful));
}

}  // namespace

script_run::script_run(commands::data_call& outer, std::span<const std::string_view> keys,
                       bool may_write)
    : outer_(outer),
      scope_(*outer.scope),
      board_(scope_.node.scripts),
      keys_(keys),
      may_write_(may_write),
      seed_(outer.data.seed()) {
  if (outer.data.guessing()) guess_on();  // After an earlier command of its transaction.
}

script_run::~script_run() {
  if (kills_before_) --board_.overdue;
}

std::string_view script_run::refusal_of(const commands::nested_command& checked) const noexcept {
  using enum commands::nested_refusal;
  if (checked.refusal == unknown_command) return "ERR Unknown command called from script";
  if (checked.refusal == wrong_arity) return "ERR Wrong number of args calling command from script";
  if (checked.refusal == not_nestable || is_beyond_scripts(*checked.what)) {
    return "ERR This Valkey command is not allowed from script";
  }
  if (!may_write_ && checked.what->may_write()) {
    return "ERR Write commands are not allowed from read-only scripts.";
  }
  if (checked.refusal == key_too_long) return "ERR key is too long: the limit is 1048576 bytes";
  if (checked.refusal == other_slot) {
    return "ERR Script attempted to access keys that do not hash to the same slot";
  }
  return {};
}

void script_run::call(std::span<const std::string_view> words, commands::reply_writer& reply) {
  missed_ = false;
  const commands::nested_command checked = commands::check_nested(outer_, words);
  if (scope_.moves_to) return abandon();
  if (const std::string_view error = refusal_of(checked); !error.empty()) return reply.error(error);
  if (scope_.on_replica && scope_.slot && checked.what->may_write()) {
    return stop(scope_.node.cluster.view()->redirection(*scope_.slot));
  }
  commands::run_nested(outer_, *checked.what, words, reply);
  if (!scope_.refusal.empty()) return stop(std::exchange(scope_.refusal, {}));
  missed_ = outer_.data.incomplete();
  if (missed_) guess_on();
}

void script_run::guess_on() {
  if (!outer_.data.go_on_guessing()) return abandon();
  if (last_step_) return;
  last_step_ = 2 * steps_ + free_guesses;
  prefetch_keys();
  if (!outer_.data.go_on_guessing()) abandon();
}

// Of a paged value, this loads the key's own record and no page.
void script_run::prefetch_keys() {
  std::uint64_t bytes = 0;
  for (const std::string_view key : keys_) {
    bytes += std::min<std::uint64_t>(outer_.data.stored_bytes(key),
                                     key.size() + storage::max_piece_bytes);
    if (bytes > max_prefetched_bytes) return;
    outer_.data.read(key);
  }
}

// The transaction or the scope already knows why the attempt does not count.
void script_run::abandon() {
  abandoned_ = true;
  stop("ERR abandoned");
}

void script_run::check_in() {
  if (++steps_ > last_step_.value_or(SIZE_MAX)) abandon();
  if (stopped()) return;

  const clock::time_point now = clock::now();
  const std::chrono::milliseconds limit = board_.time_limit;
  if (limit > 0ms && now - scope_.command_began > limit) {
    return stop("ERR the script ran for over " + std::to_string(limit.count()) +
                " ms, and has changed nothing: see --script-time-limit");
  }
  const clock::duration running = now - scope_.attempt_began;
  if (running < long_attempt) return;
  scope_.ran_long = true;
  if (running > grace_at_shutdown && (scope_.node.leaving() || scope_.node.stopping())) {
    return stop("CLUSTERDOWN The server is shutting down");
  }
  const std::chrono::milliseconds threshold = board_.busy_threshold;
  if (kills_before_ || (threshold > 0ms && running >= threshold)) be_busy(now);
}

void script_run::be_busy(clock::time_point now) {
  if (!kills_before_) {
    kills_before_ = board_.kills;
    ++board_.overdue;
    server::log::refusal("busy", "a script of client " + std::to_string(scope_.client_id) +
                                     " is past --busy-reply-threshold: clients get BUSY until it "
                                     "ends, or SCRIPT KILL ends it");
  }
  if (now < next_turn_) return;
  scope_.busy_turn();
  next_turn_ = clock::now() + between_busy_turns;
  if (board_.kills == *kills_before_) return;
  killed_ = true;
  stop("ERR Script killed by user with SCRIPT KILL.");
}

void script_run::log(server::log::level level, std::string_view text) {
  if (server::log::enabled(level) && lines_.size() < max_log_lines) {
    lines_.emplace_back(level, text);
  }
}

void script_run::finish() {
  // What went wrong on guesses may well go right on the truth.
  if (!killed_ && (abandoned_ || outer_.data.guessing())) return;
  if (stopped()) scope_.refusal = stop_error();
  if (lines_.empty()) return;
  auto write = [lines = std::move(lines_)] {
    for (const auto& [level, text] : lines) server::log::write(level, "script: " + text);
  };
  stopped() ? write() : scope_.after_commit(std::move(write));
}

}  // namespace slotwise::scripts
