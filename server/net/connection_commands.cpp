// A connection's request path: parsing, starting commands in order, and counting their replies.
#include "server/net/connection.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

void connection::advance() {
  touch();
  if (phase_ != phase::open) return;
  home_.runner().refresh();
  if (!finish_earlier_work()) return;
  const bool may_have_more = start_commands();
  if (round_) return round_->dispatch();
  if (phase_ != phase::open || next_) return;

  if (may_have_more) {
    if (!wait_for_room()) schedule();
  } else if (malformed_) {
    log::refusal("protocol",
                 "closing client " + peer.to_string() + ": protocol error: " + parser_.problem());
    close_with("ERR Protocol error: " + parser_.problem());
  } else if (close_after_reply || input_ended_ || home_.node().stopping()) {
    must_linger_ = input_.unread_bytes() > 0;
    phase_ = phase::closing;
  }
}

// False if some is still under way.
bool connection::finish_earlier_work() {
  if (alone_) {
    alone_->wake();
    if (!alone_->done()) return false;
    end_alone();
  }
  if (!round_) return true;
  if (round_->jobs_are_out()) return false;
  for (;;) {
    const std::size_t start = output_.text().size();
    const request* const answered = round_->collect(output_);
    if (answered == nullptr) break;
    const bool only_queued = !answered->known_reply.empty() && !answered->ran;
    only_queued ? pass_reply(*answered, start) : note_reply(*answered, start);
  }
  if (!round_->finished()) {
    if (!wait_for_room()) round_->dispatch();
    return false;
  }
  home_.give_back(round_);
  return true;
}

// True if it stopped for the backlog or to let others have a turn, rather than for lack of input.
bool connection::start_commands() {
  for (std::size_t started = 0; started < limits::round_commands; ++started) {
    if (!next_ && !in_exec && (close_after_reply || home_.node().stopping())) return false;
    if (wait_for_room()) return true;
    if (!next_ && in_exec) take_deferred();
    if (!next_ && !parse_next()) return false;
    if (recipient) deliver_pushes(true);
    if (next_->words.empty()) {
      next_.reset();
    } else if (next_->on_slot() && refusal_.empty() && !(queue && must_queue(*next_))) {
      if (round_ && next_->alone) return false;
      start_on_slot();
    } else if (round_ ? !queue_behind_round() : !start_alone()) {
      return false;
    }
    if (round_ && round_->full()) return true;
  }
  return true;
}

bool connection::parse_next() {
  using status = resp::request_parser::status;
  if (malformed_) return false;
  if (input_.spilled() && !round_) input_.tidy();
  const status found = parser_.parse(input_.unread(), bounds().request, words_);
  starving_ = found == status::incomplete;
  malformed_ = found == status::malformed;
  if (found != status::complete) return false;

  input_.consume(parser_.size());
  describe_next();
  next_->received_bytes = parser_.size();
  return true;
}

void connection::describe_next() {
  request& asked = next_.emplace();
  if (words_.empty()) return;
  asked.words = words_;
  asked.what = commands::command_for(words_);
  asked.client_id = id;
  asked.version = version;
  asked.readonly = readonly;
  asked.needs_term = asked.writes() && writes.needs_term();
  refusal_ = check_request(asked, trusted());
  if (queue) check_allowed_in_transaction(asked);
  if (home_.node().scripts.busy() && refusal_.empty() && !in_exec && !runs_while_busy(asked)) {
    refusal_ = script_board::busy_error;
  }
  active_at = home_.runner().now();
  if (asked.what != nullptr) last_command = asked.what->info.name;
  if (asked.on_slot() && refusal_.empty()) {
    if (may_block(asked)) asked.wait = std::make_unique<blocking_state>();
    if (asked.what->info.has(proto::flag::stateful)) prepare_watch_or_exec(asked);
    asked.alone = asked.alone || asked.wait || !asked.has_keys;
  }
  if (recipient) describe_for_recipient(asked);
}

void connection::start_on_slot() {
  request& asked = *next_;
  asked.silent = take_silence();
  asked.may_move = !asked.has_keys;
  if (asked.may_move) asked.slot = static_cast<hash_slot>(home_.index());
  asked.worker = storage::worker_of(asked.slot, home_.worker_count());

  executor& runner = home_.runner();
  const bool needs_job = asked.wait || asked.may_move;
  if (!round_ && !needs_job && asked.worker == home_.index() && !runner.replies_must_be_durable()) {
    const std::size_t start = output_.text().size();
    if (runner.attempt(asked, output_.text()) == attempt_result::answered) {
      note_reply(asked, start);
      return next_.reset();
    }
  }
  if (!round_) round_ = home_.take_round(*this);
  round_->add(std::move(asked));
  next_.reset();
}

// False if the command has not been answered yet.
bool connection::start_alone() {
  request& asked = *next_;
  if (looks_like_http(asked)) {
    log::refusal("http", "closing client " + peer.to_string() +
                             ": it sent HTTP, perhaps for a web page that attacks this server");
    disconnect();
    return false;
  }
  executor& runner = home_.runner();
  held_ = !in_exec && runner.holds(asked);
  if (held_ && !home_.node().stopping()) return false;
  if (std::exchange(held_, false)) refusal_ = stopping_error;
  if (refusal_.empty() && !asked.what->runs(commands::runs::while_loading) && !runner.loaded()) {
    refusal_ = runner.loading_error();
  }
  if (refusal_.empty() && must_queue(asked)) {
    refusal_ = enqueue(asked);
  } else if (refusal_.empty()) {
    unblocked.reset();
    asked.began = runner.now();
    if (!alone_.emplace(home_, *this, asked).done()) return false;
  }
  end_alone();
  return connected();
}

void connection::end_alone() {
  request& asked = *next_;
  const bool is_push = recipient && place_reply(asked);
  const std::size_t start = output_.text().size();
  if (alone_) {
    output_.take(alone_->reply());
    alone_.reset();
    home_.runner().refresh();  // It may have begun or ended a fault or a pause.
    asked.ran = true;
    asked.took = home_.runner().now() - asked.began;
  } else if (!refusal_.empty()) {
    if (asked.is("exec") || (queue && !in_exec)) refuse_in_transaction(asked);
    commands::reply_writer(output_.text(), version).error(refusal_);
  } else {
    commands::reply_writer(output_.text(), version).status("QUEUED");
  }
  asked.silent = in_exec ? exec_rest_->silent : take_silence() && !is_push;
  asked.ran || !refusal_.empty() ? note_reply(asked, start) : pass_reply(asked, start);
  if (in_exec) end_deferred();
  next_.reset();
}

bool connection::take_silence() noexcept {
  using enum commands::reply_mode;
  const bool silent = replies != on;
  if (replies == skip) replies = on;
  if (replies == skip_next) replies = skip;
  return silent;
}

// Its reply is the output from `start` on.
void connection::note_reply(const request& asked, std::size_t start) {
  count_reply(asked, std::string_view(output_.text()).substr(start));
  if (asked.queue && asked.alone) end_exec(asked, start);
  if (asked.wait && asked.wait->woken && asked.wait->hung_up) {
    // What it sent behind the command was meant to follow the wait.
    close_after_reply = true;
    if (!asked.wait->keys.empty()) return output_.text().resize(start);
  }
  pass_reply(asked, start);
}

void connection::count_reply(const request& asked, std::string_view reply) {
  worker_counters& counters = home_.counters();
  const bool failed = reply.starts_with('-');
  if (failed) counters.count_error(reply);
  if (reply.starts_with("-WRONGPASS")) ++counters.auth_failures;
  if (asked.ran) {
    ++commands;
    if (asked.writes() && !asked.needs_term) writes.wrote(asked.term);
    command_counters& of_command = counters.commands[asked.what->index];
    ++of_command.calls;
    of_command.failed += failed ? 1 : 0;
    of_command.time += asked.took;
    counters.latency.record(asked.took);
    if (slow_log& slow = home_.node().slow_commands; slow.is_slow(asked.took)) {
      slow.record(asked.words, asked.took, peer.to_string(), name);
    }
  } else if (asked.what != nullptr) {
    ++counters.commands[asked.what->index].rejected;
  }
}

void connection::pass_reply(const request& asked, std::size_t start) {
  const std::size_t reply_bytes = output_.text().size() - start;
  if (asked.silent) {
    output_.text().resize(start);
  } else if (home_.runner().faults().latency().count() > 0 &&
             (asked.what == nullptr || !asked.what->runs(commands::runs::despite_faults))) {
    output_.delay(start, home_.runner().now());
  }
  if (reply_bytes >= memory_charge::unit_bytes) charge_.set(account_, held_bytes());
}

// Work that is out on other workers still refers to the input, and is dropped when it is back.
void connection::drop_work() {
  held_ = false;
  if (round_) round_->abandon();
  if (round_ && !round_->jobs_are_out()) home_.give_back(round_);
  hung_up = true;
  if (alone_) alone_->wake();
  if (alone_ && alone_->done()) alone_.reset();
  if (!alone_) next_.reset();
}

}  // namespace slotwise::server
