// Pacing and jitter. A larger cluster has a longer map and more clients, so both grow with it.
#include "core/refresh_schedule.hpp"

#include <algorithm>
#include <utility>

namespace slotwise::core {
namespace {

constexpr double nodes_per_step = 100;
constexpr double min_spread = 0.2;  // A small cluster can have thousands of clients too.

}  // namespace

refresh_schedule::refresh_schedule(context& shared, bool follower, std::function<void()> start)
    : context_(shared), start_(std::move(start)), follower_(follower) {}

refresh_schedule::~refresh_schedule() { stop(); }

double refresh_schedule::scale() const noexcept {
  return std::max(1.0, static_cast<double>(node_count_) / nodes_per_step);
}

void refresh_schedule::join() {
  if (running_ || planned_ || stopped_) return;
  planned_ = true;
  if (follower_) {
    context_.set_alarm(*this, context_.now());
    return;
  }
  // Every client sees a failure at the same moment. The delay spreads their queries.
  const double spread =
      node_count_ == 0
          ? 0
          : std::max(min_spread, static_cast<double>(node_count_) / (2 * nodes_per_step));
  const duration delay = context_.jitter(context_.settings.refresh_min_interval, 0, spread);
  context_.advance_alarm(*this, std::max(not_before_, context_.now() + delay));
}

void refresh_schedule::ring() {
  was_requested_ = std::exchange(planned_, false);
  running_ = true;
  start_();
}

void refresh_schedule::finish(std::size_t node_count, std::optional<error> failure) {
  constexpr unsigned max_doublings = 2;
  const options& settings = context_.settings;
  running_ = planned_ = false;
  node_count_ = node_count;
  failure_ = std::move(failure);
  const double stretch = scale() * (failure_ ? 1U << std::min(failures_, max_doublings) : 1);
  failures_ = failure_ ? failures_ + 1 : 0;

  not_before_ =
      context_.now() + context_.jitter(settings.refresh_min_interval, stretch, 1.3 * stretch);
  const duration period = context_.jitter(settings.refresh_interval, 0.8 * scale(), 1.2 * scale());
  const bool periodic = !follower_ && !stopped_;
  context_.set_alarm(*this, periodic ? std::max(not_before_, context_.now() + period) : never);
}

void refresh_schedule::stop() {
  stopped_ = true;
  context_.cancel_alarm(*this);
}

}  // namespace slotwise::core
