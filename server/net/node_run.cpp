// Carrying a node command's errands from worker to worker.
#include "server/net/node_run.hpp"

#include <stdexcept>

#include "server/net/connection.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

namespace {

/// Ends a command with this error.
class refused_errand : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

}  // namespace

node_run::node_run(worker& home, connection& client, request& asked)
    : home_(home),
      client_(client),
      asked_(asked),
      call_(asked.words, commands::reply_writer(reply_, asked.version), client, home.node(),
            home.worker_count(), *this) {
  const commands::node_command& handler = *asked.what->node;
  if (handler.run != nullptr) {
    handler.run(call_);
    done_ = true;
  } else {
    task_ = handler.start(call_);
    task_.start();
    note_progress();
  }
}

node_run::~node_run() { charge_.set(client_.account(), 0); }

// Mail leaves at the end of the turn, so `reply_` is still this thread's.
void node_run::note_progress() {
  charge_.set(client_.account(), reply_.size());
  done_ = task_.done();
  if (!done_) return;
  try {
    task_.await_resume();
  } catch (const refused_errand& refusal) {
    reply_.clear();
    call_.reply.error(refusal.what());
  } catch (const std::exception& problem) {
    log::error(std::string("a command failed: ") + problem.what());
    reply_.clear();
    call_.reply.error(std::string("ERR the command failed: ") + problem.what());
  }
}

void node_run::run(commands::errand& work, std::coroutine_handle<> then) {
  errand_ = &work;
  then_ = then;
  home_.send(work.next_worker, *this);
}

void node_run::sleep(std::chrono::steady_clock::time_point until, std::coroutine_handle<> then) {
  asleep_until_ = until;
  then_ = then;
  ++home_.node().blocked_clients;
}

std::function<void()> node_run::waker() const { return home_.waker_for(client_.id); }

void node_run::wake() {
  if (!std::exchange(asleep_until_, std::nullopt)) return;
  --home_.node().blocked_clients;
  then_.resume();
  note_progress();
}

void node_run::arrive(worker& here) {
  here_ = &here;
  if (errand_->next_worker < errand_->end_worker) return resume();
  then_.resume();
  note_progress();
  if (done_) client_.schedule();
}

void node_run::resume() {
  try {
    if (!awaited_frame_ && !cleared()) return;
    if (errand_->visit) {
      here_->show_to(errand_->visit);
    } else if (!attempt()) {
      return;
    }
    ++errand_->next_worker;
  } catch (...) {
    errand_->failure = std::current_exception();
    errand_->next_worker = errand_->end_worker;
  }
  move_on();
}

// False if it is held. Throws if it is refused.
bool node_run::cleared() {
  if (!asked_.what->info.has(proto::flag::write | proto::flag::readonly)) return true;
  const ruling ruled = here_->runner().rule_keyless(asked_);
  if (ruled.what == ruling::kind::run) return true;
  if (ruled.what == ruling::kind::refuse) {
    // The codes of refusals tell a client that nothing was done.
    throw refused_errand(has_written_ ? "ERR only some keys were deleted: " + ruled.error
                                      : ruled.error);
  }
  here_->runner().give_back(space_);
  here_->retry_on_tick(*this);
  return false;
}

// False if it has to wait.
bool node_run::attempt() {
  executor& local = here_->runner();
  if (!space_) space_ = local.take_workspace();
  space_->owner = this;
  storage::outcome& result = errand_->result;
  if (!awaited_frame_) {
    local.refresh();
    commands::storage_attempt next{*local.data(), space_->loaded, local.wall_clock()};
    result = errand_->attempt(next);
    if (result != storage::outcome::done) return result != storage::outcome::again;
    has_written_ = asked_.writes();
    local.note_term(asked_);
    if (!local.replies_must_be_durable()) return true;
    space_->loaded.clear();
    awaited_frame_ = local.data()->last_frame();
  }
  result = local.data()->make_durable(*awaited_frame_, space_->loaded);
  return result != storage::outcome::again;
}

void node_run::move_on() {
  here_->runner().give_back(space_);
  awaited_frame_.reset();
  const bool more = errand_->next_worker < errand_->end_worker;
  here_->send(more ? errand_->next_worker : home_.index(), *this);
}

}  // namespace slotwise::server
