// Taking and passing on the lead.
#include "blocking/lane.hpp"

#include <algorithm>

namespace slotwise {
namespace blocking {
namespace {

using namespace std::chrono_literals;

// With no call under way, a timer may run this late. That spares a lone caller the system call
// that would wake the lane's thread whenever its call has set one.
constexpr core::duration timer_slack = 10ms;
// How long a connection that the server has closed may go unnoticed by a client that makes no
// calls.
constexpr core::duration longest_sleep = 250ms;
constexpr core::duration fresh_for = 1ms;

constinit thread_local lane* led_lane = nullptr;

}  // namespace

/// Holds the lead, which must have been won, for a scope.
class lane::leadership {
public:
  explicit leadership(lane& led) noexcept : lane_(led), outer_(std::exchange(led_lane, &led)) {}
  leadership(const leadership&) = delete;
  leadership& operator=(const leadership&) = delete;

  // A caller adds to the inbox and then looks for a leader; we give up the lead and then look at
  // the inbox. So one of the two always notices the other.
  ~leadership() {
    led_lane = outer_;
    lane_.last_led_ = std::chrono::steady_clock::now();
    const core::engine& engine = lane_.driver_->engine();
    const bool wanted =
        engine.busy() || engine.next_wake_up() < lane_.asleep_until_.load() - timer_slack;
    lane_.led_.store(false);
    if (wanted || lane_.driver_->has_mail()) lane_.rouse();
  }

private:
  lane& lane_;
  lane* outer_;
};

lane::lane(const void* owner, options settings, net::membership place) : owner_(owner) {
  driver_ = net::driver::make(io_.get_executor(), std::move(settings), std::move(place));
  thread_ = net::quiet_thread([this] { background(); });
}

lane::~lane() { stop(); }

void lane::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  roused_.notify_one();
  if (thread_.joinable()) thread_.join();
}

lane* lane::led_by_this_thread(const void* owner) noexcept {
  return led_lane != nullptr && led_lane->owner_ == owner ? led_lane : nullptr;
}

void lane::run(detail::parked_job& job) {
  const std::size_t callers = callers_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (callers > most_callers_.load(std::memory_order_relaxed)) {
    most_callers_.store(callers, std::memory_order_relaxed);
  }
  job.lane_ = this;
  for (detail::call& each : job.calls) each.parked_thread = &job;

  if (!led_.load(std::memory_order_relaxed) && !led_.exchange(true)) {
    lead_until_finished(job);
  } else {
    launch(job.calls);
    while (sem_wait(&job.wake_) != 0) {  // A signal handler has run.
    }
  }
  callers_.fetch_sub(1, std::memory_order_relaxed);
}

// Only a lack of memory can throw here. Unwinding would leave the engine pointing into the stack.
void lane::lead_until_finished(detail::parked_job& job) noexcept {
  const leadership lead(*this);
  leaders_job_ = &job;
  // Nobody has watched the sockets, and a write must not go to one that is already closed.
  if (std::chrono::steady_clock::now() - last_led_ > fresh_for) poll();
  driver_->submit_now(job.calls);
  for (wake_callers(); !job.finished_; wake_callers()) {
    driver_->resume_waiting();
    driver_->put_off_waiting();
    io_.run_one();
  }
  leaders_job_ = nullptr;
}

void lane::lead_in_background() {
  const leadership lead(*this);
  poll();
  for (wake_callers(); has_work(); wake_callers()) io_.run_one();
  const auto now = std::chrono::steady_clock::now();
  asleep_until_.store(
      std::clamp(driver_->engine().next_wake_up(), now + timer_slack, now + longest_sleep));
}

void lane::poll() {
  driver_->resume_waiting();
  io_.poll();
}

bool lane::has_work() { return driver_->engine().busy() || driver_->has_mail(); }

void lane::background() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    wanted_ = false;
    lock.unlock();
    // Stored before we try, so that a leader who is in our way sees it when it leaves.
    asleep_until_.store(std::chrono::steady_clock::now() + timer_slack);
    if (!led_.exchange(true)) lead_in_background();
    lock.lock();
    roused_.wait_until(lock, asleep_until_.load(), [this] { return wanted_ || stopping_; });
  }
}

// Not from inside the event: on a busy core, each woken thread would take it over from us.
void lane::wake_callers() {
  while (detail::parked_job* job = to_wake_.pop_front()) sem_post(&job->wake_);
}

void lane::launch(detail::call_list& calls) {
  driver_->submit(calls);
  ensure_leader();
}

void lane::with_engine(std::function<void(core::engine&)> task) {
  driver_->with_engine(std::move(task));
  ensure_leader();
}

void lane::reauthenticate() {
  driver_->reauthenticate();
  ensure_leader();
}

void lane::ensure_leader() {
  if (!led_.load()) rouse();
}

void lane::rouse() {
  {
    const std::lock_guard lock(mutex_);
    wanted_ = true;
  }
  roused_.notify_one();
}

}  // namespace blocking

void detail::parked_job::on_finished(bool /*abandoned*/) noexcept {
  finished_ = true;
  if (lane_ != nullptr && lane_->leaders_job_ != this) lane_->to_wake_.push_back(*this);
}

}  // namespace slotwise
