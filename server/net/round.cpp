// Fanning a round out to its workers, and in again.
#include "server/net/round.hpp"

#include <algorithm>

#include "server/net/connection.hpp"
#include "server/net/limits.hpp"
#include "server/net/worker.hpp"

namespace slotwise::server {

round::round(worker& home) : home_(home), jobs_(home.worker_count()) {}

memory_account& round::account() const noexcept { return client_->account(); }

void round::add(request asked) {
  words_.insert(words_.end(), asked.words.begin(), asked.words.end());
  requests_.push_back(std::move(asked));
}

bool round::full() const noexcept {
  return requests_.size() == limits::round_commands || requests_.back().alone ||
         words_.size() >= limits::after_auth.request.words;
}

void round::dispatch() {
  if (workers_used_.empty()) {  // Only now have the requests and their words stopped moving.
    charge_.set(account(), words_.size() * sizeof(std::string_view));
    const std::string_view* words = words_.data();
    for (request& asked : requests_) {
      asked.words = {words, asked.words.size()};
      words += asked.words.size();
      if (!asked.known_reply.empty()) continue;
      std::unique_ptr<job>& share = jobs_[asked.worker];
      if (!share) share = std::make_unique<job>(*this);
      if (!share->ready_to_go()) workers_used_.push_back(asked.worker);
      share->add(asked);
    }
  }
  ++jobs_out_;  // The job that runs here may be back at once.
  for (const std::size_t target : workers_used_) {
    job& share = *jobs_[target];
    if (!share.ready_to_go()) continue;
    ++jobs_out_;
    if (target == home_.index()) {
      share.arrive(home_);
    } else {
      home_.send(target, share);
    }
  }
  job_returned();
}

void round::job_returned() {
  if (--jobs_out_ == 0) client_->schedule();
}

const request* round::collect(output_buffer& out) {
  if (finished()) return nullptr;
  if (const request& next = requests_[collected_]; !next.known_reply.empty()) {
    out.text().append(next.known_reply);
    return &requests_[collected_++];
  }
  job& share = *jobs_[requests_[collected_].worker];
  if (!share.has_reply()) return nullptr;
  share.collect(out);
  return &requests_[collected_++];
}

bool round::suspended() const noexcept {
  return std::ranges::any_of(std::span(requests_).subspan(collected_), [&](const request& asked) {
    return home_.runner().suspends(asked) ||
           (!asked.may_move && home_.runner().role().pauses(asked));
  });
}

void round::hang_up() {
  if (wait() == nullptr || wait()->hung_up.exchange(true)) return;
  home_.unblock_on(requests_.front().worker, client_->id);
}

void round::clear() {
  for (const std::size_t target : workers_used_) jobs_[target]->clear();
  workers_used_.clear();
  requests_.clear();
  clear_and_trim(words_, 16 * limits::kib);
  charge_.set(account(), 0);
  collected_ = 0;
  abandoned_.store(false, std::memory_order_relaxed);
}

}  // namespace slotwise::server
