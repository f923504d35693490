// Choosing keys, keeping to the schedule, and sampling latencies.
#include "clients/offered_load.hpp"

#include <unistd.h>

#include <cmath>
#include <limits>
#include <random>

#include <fmt/core.h>
#include <asio/steady_timer.hpp>

#include <slotwise/local/failure.hpp>

#include "clients/load_target.hpp"
#include "servers/records.hpp"

namespace slotwise::bench {
namespace {

// The rank, from 0, at which a share `u` of Zipf's distribution with YCSB's exponent is reached.
// The sum over the ranks is taken for an integral, which needs no table however many keys there
// are, and gives the first key a tenth too much.
std::uint64_t zipf_rank(double u, std::uint64_t keys) {
  constexpr double power = 1 - 0.99;
  const double low = std::pow(0.5, power);
  const double high = std::pow(static_cast<double>(keys) + 0.5, power);
  const double rank = std::pow(low + (u * (high - low)), 1 / power) - 0.5;
  return std::min(static_cast<std::uint64_t>(std::max(rank, 0.0)), keys - 1);
}

class load_run {
public:
  load_run(asio::io_context& loop, load_target& target, const load_shape& shape)
      : loop_(loop), target_(target), shape_(shape), value_(shape.value_bytes, ' ') {
    write_value(value_, random_());
    target.on_end = std::bind_front(&load_run::on_end, this);
  }

  load_outcome finish(clock::duration time, std::uint64_t most_calls) {
    const double cpu_before = cpu_seconds_of(::getpid());
    const auto began = due_ = clock::now();
    end_ = began + time;
    unstarted_ = most_calls;
    if (shape_.per_second) {
      due_ += gap();
      start_due_calls();
    } else {
      while (under_way_ < shape_.in_flight && unstarted_ > 0) start(began);
    }
    while (under_way_ > 0 || scheduled_) loop_.run_one();
    if (shape_.per_second) loop_.run_until(end_);  // The last call may have fallen due long before.
    outcome_.seconds = in_seconds(clock::now() - began);
    outcome_.cpu_seconds = cpu_seconds_of(::getpid()) - cpu_before;
    return std::move(outcome_);
  }

private:
  // What fell due in time is started however late, or a stall would hide its own victims. The
  // replies get their turn in between, so a rate that cannot be met piles up no calls.
  void start_due_calls() {
    const auto now = clock::now();
    for (int burst = 0; due_ <= now && due_ < end_ && burst < 256; ++burst) {
      start(due_);
      due_ += gap();
    }
    scheduled_ = due_ < end_;
    if (!scheduled_) return;
    timer_.expires_at(due_);
    timer_.async_wait([this](asio::error_code cancelled) {
      if (!cancelled) start_due_calls();
    });
  }

  clock::duration gap() {
    return from_seconds(std::exponential_distribution(*shape_.per_second)(random_));
  }

  void start(clock::time_point due) {
    key_ = shape_.key_prefix;
    fmt::format_to(std::back_inserter(key_), "{:08}", next_number());
    const load_target::ticket call{due, !shape_.counts || shape_.counts(key_)};
    --unstarted_;
    ++under_way_;
    100 * share() < shape_.write_percent ? target_.set(key_, value_, call)
                                         : target_.get(key_, call);
  }

  std::uint64_t next_number() {
    if (shape_.choice == key_choice::zipf) return zipf_rank(share(), shape_.keys);
    return (shape_.choice == key_choice::uniform ? random_() : unstarted_) % shape_.keys;
  }

  double share() { return std::uniform_real_distribution()(random_); }

  void on_end(load_target::ticket call, bool found, std::string_view problem) {
    const auto now = clock::now();
    --under_way_;
    if (!shape_.per_second && now < end_ && unstarted_ > 0) start(now);
    if (!call.counted) return;
    ++outcome_.calls;
    if (!problem.empty()) {
      if (outcome_.failed++ == 0) outcome_.first_error = problem;
      return;
    }
    if (!found) ++outcome_.missing;
    sample(in_microseconds(now - call.due));
  }

  void sample(double latency_us) {
    std::vector<double>& kept = outcome_.latency_us;
    if (kept.size() < load_outcome::max_samples) return kept.push_back(latency_us);
    const std::uint64_t place = random_() % (outcome_.calls - outcome_.failed);
    if (place < kept.size()) kept[place] = latency_us;
  }

  asio::io_context& loop_;
  load_target& target_;
  const load_shape& shape_;
  std::mt19937_64 random_{std::random_device()()};
  asio::steady_timer timer_{loop_};
  std::string key_;
  std::string value_;
  clock::time_point due_;
  clock::time_point end_;
  std::uint64_t unstarted_ = 0;
  std::size_t under_way_ = 0;
  bool scheduled_ = false;
  load_outcome outcome_;
};

}  // namespace

const load_outcome& load_outcome::complete() const {
  if (failed > 0) throw local::failure("a call failed: " + first_error);
  if (missing > 0) throw local::failure("a GET found no value");
  return *this;
}

struct offered_load::state {
  asio::io_context loop{1};
  std::unique_ptr<load_target> target;
};

offered_load::offered_load(const options& settings) : state_(std::make_unique<state>()) {
  state_->target = through_slotwise(state_->loop, settings);
}

offered_load::offered_load(const address& proxy) : state_(std::make_unique<state>()) {
  state_->target = on_bare_connection(state_->loop, proxy);
}

offered_load::~offered_load() = default;

void offered_load::fill(load_shape shape) {
  shape.choice = key_choice::in_order;
  shape.write_percent = 100;
  shape.per_second.reset();
  load_run(state_->loop, *state_->target, shape)
      .finish(std::chrono::hours(24), shape.keys)
      .complete();
}

load_outcome offered_load::run(const load_shape& shape, clock::duration time) {
  return load_run(state_->loop, *state_->target, shape)
      .finish(time, std::numeric_limits<std::uint64_t>::max());
}

}  // namespace slotwise::bench
