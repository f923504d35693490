// Running a job's commands, and waiting until what they show is durable.
#include "server/net/job.hpp"

#include <algorithm>

#include "server/net/limits.hpp"
#include "server/net/round.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

void job::arrive(worker& here) {
  if (stage_ == stage::returning) {
    stage_ = stage::running;
    return round_.job_returned();
  }
  here_ = &here;
  here.runner().refresh();
  run();
}

void job::foretell(look_ahead& keys) const {
  if (stage_ != stage::running) return;
  for (const request* asked : std::span(requests_).subspan(next_)) {
    if (asked->words.size() > 1) keys.expect(asked->slot, asked->words[1]);
  }
}

// To be refused, and to take that answer to another worker.
bool job::may_interrupt(const worker& busy) const noexcept {
  return stage_ == stage::running && &round_.home() != &busy;
}

void job::resume() {
  here_->runner().refresh();
  if (stage_ == stage::syncing) return await_durability();
  requests_[next_]->waiting = false;
  if (std::exchange(stage_, stage::running) == stage::blocked) {
    ++next_;
    charge_.set(round_.account(), replies_.size());
  }
  run();
}

void job::run() {
  for (; next_ < requests_.size(); ++next_) {
    if (round_.abandoned() || replies_.size() >= limits::job_reply_bytes) break;
    request& head = *requests_[next_];
    // The first may be waiting already, from its connection's attempt to do without a round.
    const attempt_result result =
        head.waiting ? attempt_result::waiting : here_->runner().attempt(head, replies_);
    if (result == attempt_result::waiting) {
      head.space->owner = this;
      return prefetch();
    }
    if (result == attempt_result::held) {
      drop_workspaces();
      return here_->retry_on_tick(*this);
    }
    if (result == attempt_result::moved) {
      return here_->send(storage::worker_of(head.slot, here_->worker_count()), *this);
    }
    if (result == attempt_result::blocked) {
      stage_ = stage::blocked;
      return here_->runner().blocked().add(head, replies_, *this);
    }
    charge_.set(round_.account(), replies_.size());
  }
  drop_workspaces();
  await_durability();
}

void job::prefetch() {
  prefetched_ = std::max(prefetched_, next_ + 1);
  for (; prefetched_ < requests_.size(); ++prefetched_) {
    here_->runner().prefetch(*requests_[prefetched_]);
  }
}

void job::drop_workspaces() {
  for (request* later : std::span(requests_).subspan(next_))
    here_->runner().give_back(later->space);
  prefetched_ = 0;
}

// Reads wait too: what one showed could otherwise be gone after a crash.
void job::await_durability() {
  executor& runner = here_->runner();
  if (runner.replies_must_be_durable() && runner.loaded() && !round_.abandoned()) {
    if (!sync_space_) sync_space_ = runner.take_workspace();
    sync_space_->owner = this;
    const auto answered = std::span(requests_).subspan(collected_, next_ - collected_);
    for (request* each : answered) {
      const storage::outcome result = runner.data()->make_durable(each->frame, sync_space_->loaded);
      if (result == storage::outcome::again) {
        stage_ = stage::syncing;
        return;
      }
      each->lost = result != storage::outcome::done;
    }
    if (stage_ == stage::syncing) {
      for (request* each : answered) each->took = runner.now() - each->began;
    }
  }
  runner.give_back(sync_space_);
  stage_ = stage::returning;
  if (here_ == &round_.home()) return arrive(*here_);
  here_->send(round_.home().index(), *this);
}

void job::collect(output_buffer& out) {
  const request& asked = *requests_[collected_++];
  if (asked.lost) {
    commands::reply_writer(out.text(), asked.version)
        .error(commands::error_for(storage::outcome::read_only));
  } else if (asked.reply_bytes == replies_.size()) {
    out.take(replies_);
  } else {
    out.text().append(replies_, collected_bytes_, asked.reply_bytes);
  }
  collected_bytes_ += asked.reply_bytes;
  if (!has_reply()) drop_replies();
}

void job::drop_replies() {
  clear_and_trim(replies_, 32 * limits::kib);
  collected_bytes_ = 0;
  charge_.set(round_.account(), 0);
}

void job::clear() {
  drop_replies();
  requests_.clear();
  collected_ = 0;
  next_ = 0;
}

}  // namespace slotwise::server
