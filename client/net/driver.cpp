// Turning the engine's wishes into posts and one timer.
#include "net/driver.hpp"

#include <algorithm>
#include <mutex>
#include <random>

#include <asio/execution/context.hpp>
#include <asio/post.hpp>
#include <asio/query.hpp>

#include <slotwise/proto/text.hpp>

#include "core/near_cache.hpp"
#include "net/loop_scope.hpp"
#include "net/socket_link.hpp"

namespace slotwise::net {
namespace {

using namespace std::chrono_literals;

// A driver owns its operations, and they may own it, through a coroutine that holds the client.
// When a context is destroyed without having run them, this breaks the cycle, as Asio's own
// services do for sockets.
class driver_registry final : public asio::execution_context::service {
public:
  static inline asio::execution_context::id id;

  explicit driver_registry(asio::execution_context& owner) : service(owner) {}

  void add(const std::shared_ptr<driver>& added) {
    const std::lock_guard lock(mutex_);
    std::erase_if(drivers_, [](const auto& each) { return each.expired(); });
    drivers_.push_back(added);
  }

private:
  void shutdown() override {
    for (const auto& each : std::exchange(drivers_, {})) {
      if (const auto alive = each.lock(); alive && !alive->inherited()) alive->abandon();
    }
  }

  std::mutex mutex_;
  std::vector<std::weak_ptr<driver>> drivers_;
};

std::uint64_t random_seed() {
  std::random_device entropy;
  return (std::uint64_t{entropy()} << 32U) | entropy();
}

}  // namespace

std::shared_ptr<driver> driver::make(asio::any_io_executor executor, options settings,
                                     membership place) {
  if (!place.stats) place.stats = std::make_shared<core::stats_registry>(1, settings.cache_bytes);
  auto made = std::make_shared<driver>(executor, std::move(settings), std::move(place));
  asio::use_service<driver_registry>(asio::query(executor, asio::execution::context)).add(made);
  return made;
}

driver::driver(asio::any_io_executor executor, options settings, membership place)
    : place_(std::move(place)),
      inbox_(std::make_shared<inbox>([this] { wake(); })),
      timer_(executor),
      renewal_timer_(executor),
      settings_(std::move(settings)),
      network_(executor, settings_, inbox_),
      engine_(settings_, *this, place_.stats->engine(place_.index), random_seed(),
              place_.delegate_refresh ? core::engine::refreshes::delegated
                                      : core::engine::refreshes::own) {
  if (executor.target_type() == typeid(asio::io_context::executor_type)) {
    plain_executor_ = *executor.target<asio::io_context::executor_type>();
  }
  network_.on_credentials = [this](const credentials& login) { plan_renewal(login.renew_after); };
}

driver::~driver() { abandon(); }

void driver::abandon() {
  if (std::exchange(abandoned_, true)) return;
  turn_posted_ = true;
  inbox_->close();
  engine_.abandon();
  read_mail();  // What it held is abandoned in turn.
  engine_.abandon();
  if (core::near_cache* const kept = cache()) kept->clear();  // A stats_source may outlive us.
}

bool driver::on_loop() const noexcept {
  return loop_scope::inside(&network_) ||
         (plain_executor_ && plain_executor_->running_in_this_thread());
}

void driver::submit(detail::call_list& calls) {
  // Behind what is in the inbox, which this thread may have put there before the loop ran.
  if (!on_loop() || has_mail()) return inbox_->add(calls);
  engine_.submit(calls);
}

void driver::with_engine(std::function<void(core::engine&)> task) {
  inbox_->add([this, run = std::move(task)] { run(engine_); });
}

void driver::submit_now(detail::call_list& calls) {
  const loop_scope scope(&network_);
  const bool was_posted = std::exchange(turn_posted_, true);
  read_mail();
  engine_.submit(calls);
  turn_posted_ = was_posted;
  engine_.turn();
}

void driver::resume_waiting() {
  network_.puts_off_waiting = false;
  if (const auto link = std::exchange(network_.put_off, {}).lock()) link->resume_waiting();
}

void driver::wake() {
  asio::post(executor(), [weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->turn();
  });
}

void driver::read_mail() {
  inbox_->drain([this](detail::call_list& calls) { engine_.submit(calls); });
}

void driver::turn() {
  if (inherited()) return;
  const loop_scope scope(&network_);
  const bool was_posted = std::exchange(turn_posted_, true);  // The turn that follows serves.
  read_mail();
  turn_posted_ = was_posted;
  engine_.turn();
  if (engine_.closed()) {
    timer_.cancel();
    renewal_timer_.cancel();
    renewal_.reset();
  }
}

void driver::request_turn() {
  if (std::exchange(turn_posted_, true)) return;
  asio::post(executor(), [self = shared_from_this()] {
    self->turn_posted_ = false;
    self->turn();
  });
}

void driver::request_turn_at(core::time_point when) {
  timer_.expires_at(when);
  timer_.async_wait([self = shared_from_this()](asio::error_code cancelled) {
    if (!cancelled) self->turn();
  });
}

std::unique_ptr<core::link> driver::dial(const core::dial_request& request,
                                         core::link_listener& listener) {
  return socket_link::dial(network_, request, listener);
}

std::size_t driver::calling_threads() {
  return place_.calling_threads ? place_.calling_threads() : 1;
}

void driver::on_refreshed(const core::refresh_report& report) {
  if (place_.share_refresh) place_.share_refresh(report);
}

void driver::reauthenticate() {
  inbox_->add([this] { renew_credentials(); });
}

void driver::renew_credentials() {
  if (engine_.closed()) return;
  if (!settings_.credentials_provider) {
    if (settings_.auth) engine_.reauthenticate(*settings_.auth);
    return;
  }
  // Planned first, so that a provider that fails or hangs is asked again.
  plan_renewal(settings_.connect_timeout);
  renewal_ = network_.ask_credentials([this](const result<credentials>& answer) {
    if (!answer) {
      return core::call_hook(
          settings_.on_log,
          log_event{log_level::warning,
                    {},
                    "cannot renew the credentials: " + proto::printable(answer.error().message())});
    }
    renewal_planned_ = false;
    renewal_timer_.cancel();
    plan_renewal(answer->renew_after);
    engine_.reauthenticate(*answer);
  });
}

// Connections may hold credentials of different ages, so the earliest time counts.
void driver::plan_renewal(std::optional<core::duration> delay) {
  if (!delay) return;
  const auto when = now() + std::clamp<core::duration>(*delay, 10ms, 24h * 365);
  if (std::exchange(renewal_planned_, true) && renewal_timer_.expiry() <= when) return;
  renewal_timer_.expires_at(when);
  renewal_timer_.async_wait([self = shared_from_this()](asio::error_code cancelled) {
    if (cancelled || self->inherited()) return;
    self->renewal_planned_ = false;
    self->renewal_.reset();
    self->renew_credentials();
  });
}

}  // namespace slotwise::net
