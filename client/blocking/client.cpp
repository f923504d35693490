// The blocking client: a few lanes that share one topology.
#include <slotwise/client.hpp>

#include <deque>
#include <future>

#include "blocking/awaited_milestone.hpp"
#include "blocking/lane.hpp"
#include "core/seat_ledger.hpp"

namespace slotwise {
namespace {

using blocking::awaited_milestone;

error cannot_wait() {
  return {errc::invalid_command, "a hook must not wait for the client that runs it: use start()"};
}

}  // namespace

class client::implementation {
public:
  explicit implementation(const options& settings) : timeout_(settings.timeout) {
    const auto stats =
        std::make_shared<core::stats_registry>(settings.io_threads, settings.cache_bytes);
    const auto seats = settings.io_threads > 1 ? std::make_shared<core::seat_ledger>() : nullptr;
    for (std::size_t index = 0; index < settings.io_threads; ++index) {
      net::membership place{.stats = stats,
                            .index = index,
                            .calling_threads = [this] { return calling_threads(); },
                            .seats = seats};
      if (index == 0) {
        place.share_refresh = [this](const core::refresh_report& report) { share(report); };
      } else {
        place.delegate_refresh = [this] {
          first().with_engine(&core::engine::refresh_for_follower);
        };
      }
      lanes_.emplace_back(this, settings, std::move(place));
    }
  }
  implementation(const implementation&) = delete;
  implementation& operator=(const implementation&) = delete;

  // Lanes call on each other, so all stop before any is destroyed.
  ~implementation() {
    for (blocking::lane& each : lanes_) each.stop();
  }

  result<void> connect() {
    for (blocking::lane& each : lanes_) {
      awaited_milestone connected;
      each.with_engine([&connected](core::engine& engine) { engine.connect(&connected); });
      if (auto outcome = connected.wait(); !outcome) return outcome;
    }
    return {};
  }

  void close() {
    std::deque<awaited_milestone> closed;
    for (blocking::lane& each : lanes_) {
      detail::milestone* const waiter = inside_hook() == nullptr ? &closed.emplace_back() : nullptr;
      each.with_engine(
          [waiter, grace = timeout_](core::engine& engine) { engine.close(grace, waiter); });
    }
    for (awaited_milestone& each : closed) each.wait();
  }

  blocking::lane& first() noexcept { return lanes_.front(); }
  std::deque<blocking::lane>& lanes() noexcept { return lanes_; }
  bool inherited() noexcept { return first().driver().inherited(); }
  blocking::lane* inside_hook() const noexcept { return blocking::lane::led_by_this_thread(this); }

  // A thread keeps to one lane, so that its commands keep their order.
  blocking::lane& lane_of_this_thread() noexcept {
    if (lanes_.size() == 1) return first();
    static std::atomic<std::size_t> threads_seen{0};
    thread_local const std::size_t number = threads_seen++;
    return lanes_[number % lanes_.size()];
  }

private:
  std::size_t calling_threads() const noexcept {
    std::size_t total = 0;
    for (const blocking::lane& each : lanes_) total += each.most_callers();
    return total;
  }

  void share(const core::refresh_report& report) {
    for (std::size_t index = 1; index < lanes_.size(); ++index) {
      lanes_[index].with_engine([report](core::engine& engine) { engine.follow(report); });
    }
  }

  core::duration timeout_;
  std::deque<blocking::lane> lanes_;
};

result<client> client::connect(setting_text url) {
  auto settings = options::parse(url);
  if (!settings) return settings.error();
  return connect(*settings);
}

result<client> client::connect(const options& settings) {
  if (const auto checked = settings.validate(); !checked) return checked.error();
  try {
    client made(std::make_shared<implementation>(settings));
    if (const auto connected = made.state_->connect(); !connected) return connected.error();
    return made;
  } catch (const std::system_error& problem) {  // Out of threads or descriptors.
    return error(errc::unavailable, std::string("cannot start the client: ") + problem.what());
  }
}

client::client(std::shared_ptr<implementation> state) noexcept : state_(std::move(state)) {}

client::client(client&&) noexcept = default;

client& client::operator=(client&& other) noexcept {
  client replaced(std::move(other));
  state_.swap(replaced.state_);
  return *this;
}

client::~client() {
  if (!state_) return;
  if (state_->inherited()) {
    net::leave_to_parent(std::move(state_));
  } else if (state_->inside_hook() != nullptr) {
    // This thread is running the loop that closing has to wait for.
    net::quiet_thread([state = std::move(state_)] { state->close(); }).detach();
  } else {
    state_->close();
  }
}

void client::close() {
  if (!state_->inherited()) std::shared_ptr(state_)->close();
}

std::shared_ptr<blocking::lane> client::first_lane() const { return {state_, &state_->first()}; }

void client::run(detail::parked_job& job) {
  if (job.calls.empty()) return;
  if (state_->inherited()) return job.finish_unsubmitted(net::fork_mark::explanation(), false);
  if (state_->inside_hook() != nullptr) return job.finish_unsubmitted(cannot_wait(), false);
  if (!state_->first().driver().admit(job)) return job.finish_one();
  // The copy keeps the lanes alive if another thread destroys the client while we wait.
  std::shared_ptr(state_)->lane_of_this_thread().run(job);
}

void client::launch(const std::shared_ptr<detail::started_job>& job) {
  if (job->calls.empty() || state_->inherited()) {
    return job->finish_unsubmitted(net::fork_mark::explanation(), false);
  }
  if (!state_->first().driver().admit(*job)) return job->finish_one();
  job->self = job;
  blocking::lane& lane = state_->lane_of_this_thread();
  job->lane = std::shared_ptr<blocking::lane>(state_, &lane);
  job->ticket = detail::new_ticket();
  for (detail::call& each : job->calls) each.ticket = job->ticket;
  lane.launch(job->calls);
}

result<std::optional<std::string>> client::get(text_view key) { return exec(cmd::get(key)); }

result<void> client::set(text_view key, const word& value) { return exec(cmd::set(key, value)); }

result<void> client::set(text_view key, const word& value, time_span ttl) {
  return exec(cmd::set(key, value, ttl));
}

result<bool> client::del(text_view key) { return exec(cmd::del(key)); }

std::shared_ptr<const topology> client::topology() const {
  return state_->first().driver().snapshot();
}

result<route> client::route(text_view key, std::optional<read_policy> policy) {
  if (state_->inherited()) return net::fork_mark::explanation();
  if (blocking::lane* led = state_->inside_hook())
    return led->driver().engine().explain(key, policy);
  const auto state = state_;
  const auto answer = std::make_shared<std::promise<result<slotwise::route>>>();
  auto answered = answer->get_future();
  state->lane_of_this_thread().with_engine([answer, key, policy](core::engine& engine) {
    answer->set_value(engine.explain(key, policy));
  });
  return answered.get();
}

stats_source client::stats() const {
  return detail::access::make<stats_source>(state_->first().driver().stats());
}

void client::reauthenticate() {
  if (state_->inherited()) return;
  for (blocking::lane& each : state_->lanes()) each.reauthenticate();
}

unsigned detail::fork_count() noexcept { return net::fork_mark::count(); }

void detail::started_job::wait() {
  if (ready()) return;
  if (forks_ != fork_count()) {  // The reply goes to the parent.
    const error cause = net::fork_mark::explanation();
    return fail_all({cause.kind(), cause.cause(), {}, delivery::unknown});
  }
  while (!ready()) sem_wait(&finished_);  // A signal may interrupt it.
}

void detail::started_job::cancel() const {
  const auto alive = lane.lock();
  if (!alive || ready() || forks_ != fork_count()) return;
  alive->with_engine([named = ticket](core::engine& engine) { engine.cancel(named); });
}

void detail::started_job::on_finished(bool /*abandoned*/) noexcept {
  const auto alive = std::move(self);
  ready_.store(true, std::memory_order_release);
  sem_post(&finished_);
}

}  // namespace slotwise
