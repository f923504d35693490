// A connection's part in a transaction: queueing, and the commands that run after EXEC's commit.
#include "server/commands/command_queue.hpp"
#include "server/commands/watches.hpp"
#include "server/net/connection.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

bool connection::must_queue(const request& asked) const noexcept {
  return queue && !in_exec && asked.what != nullptr && !asked.is("exec") &&
         !asked.what->runs(commands::runs::unqueued);
}

// Valkey says this after it has counted the words, and before it looks at the keys.
void connection::check_allowed_in_transaction(const request& asked) {
  if (!must_queue(asked) || !asked.what->takes(asked.words.size())) return;
  if (asked.is("watch") || asked.what->runs(commands::runs::outside_transactions)) {
    refusal_ =
        "ERR Command '" + std::string(asked.what->info.name) + "' not allowed inside a transaction";
  }
}

// Gives the refusal, if there is one. A slot that is on its way here is left for EXEC to wait for.
// Whether a script writes, and so has no place on a replica, shows only when it runs.
std::string connection::enqueue(const request& asked) {
  const executor& runner = home_.runner();
  if (asked.has_keys && !runner.role().clear(asked.slot, runner.now()) &&
      !(asked.readonly && asked.what->is_script() && home_.node().cluster.holds(asked.slot))) {
    ruling ruled = runner.role().rule(asked, runner.now());
    if (ruled.what == ruling::kind::refuse) return std::move(ruled.error);
  }
  return queue->add(*asked.what, asked.words,
                    asked.has_keys ? std::optional(asked.slot) : std::nullopt);
}

// So that pipelined transactions share a round, and with it their disk reads and their sync. False
// if the command has to wait for the round's end.
bool connection::queue_behind_round() {
  request& asked = *next_;
  executor& runner = home_.runner();
  if (!refusal_.empty() || runner.holds(asked) || !runner.loaded()) return false;
  if (!queue && asked.is("multi")) {
    queue = std::make_shared<commands::command_queue>();
    asked.ran = true;
  } else if (!must_queue(asked) || !(refusal_ = enqueue(asked)).empty()) {
    return false;
  }
  asked.known_reply = asked.ran ? "+OK\r\n" : "+QUEUED\r\n";
  asked.silent = take_silence();
  asked.alone = false;
  round_->add(std::move(asked));
  next_.reset();
  return true;
}

void connection::refuse_in_transaction(const request& asked) {
  if (!asked.is("exec")) return queue->abort();
  refusal_ = commands::exec_refusal(refusal_);
  queue.reset();
  watches.reset();
}

// `watches` ends only by a node command or by an EXEC that is alone, so it outlasts the request.
void connection::prepare_watch_or_exec(request& asked) {
  if (asked.is("watch") && !watches) watches = std::make_shared<commands::watch_set>();
  asked.watches = watches.get();
  if (!queue) return;
  asked.queue = queue;
  asked.has_keys = queue->slot().has_value();
  asked.slot = queue->slot().value_or(hash_slot());
  asked.queue_writes = queue->writes();
  asked.needs_term = asked.writes() && writes.needs_term();
  asked.alone =
      watches || !asked.has_keys || queue->defers() || queue->bytes() >= memory_charge::unit_bytes;
  if (!asked.alone) queue.reset();  // Nothing is left to do for it here.
}

// EXEC's reply is the output from `start` on. What follows its first gap is kept back.
void connection::end_exec(const request& asked, std::size_t start) {
  watches.reset();
  std::string& out = output_.text();
  if (queue->gaps.empty() || out[start] == '-') return queue.reset();
  in_exec = true;
  exec_rest_ = std::make_unique<rest_of_exec>(rest_of_exec{out.substr(start), asked.silent});
  out.resize(start + queue->gaps.front());
}

void connection::take_deferred() {
  const auto all = queue->commands();
  std::size_t& at = exec_rest_->next_command;
  while (!all[at].deferred()) ++at;
  words_ = all[at++].words;
  describe_next();
}

void connection::end_deferred() {
  const std::vector<std::size_t>& gaps = queue->gaps;
  const std::size_t from = gaps[exec_rest_->gaps_filled++];
  const bool last = exec_rest_->gaps_filled == gaps.size();
  const std::size_t length = last ? std::string::npos : gaps[exec_rest_->gaps_filled] - from;
  if (!exec_rest_->silent) output_.text().append(exec_rest_->reply, from, length);
  if (!last) return;
  in_exec = false;
  exec_rest_.reset();
  queue.reset();
}

std::size_t connection::transaction_bytes() const noexcept {
  return (queue ? queue->bytes() : 0) + (exec_rest_ ? exec_rest_->reply.size() : 0) +
         (watches ? watches->keys * commands::watch_set::bytes_per_key : 0);
}

}  // namespace slotwise::server
