// The environment that the simulator gives the core, and the calls that it hands it.
#include "sim/model/client.hpp"

#include "sim/model/heap.hpp"
#include "sim/model/wire.hpp"

namespace slotwise::sim {
namespace {

// Finished calls are kept for a while, so that a second completion is seen as that.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t max_buried = 0;  // The sanitizer sees every late use.
#else
constexpr std::size_t max_buried = 64;
#endif

}  // namespace

class client::call final : public detail::call {  // NOLINT(*-virtual-class-destructor)
public:
  call(client& owner, slotwise::command<reply> work, handler done)
      : owner_(owner), work_(std::move(work)), done_(std::move(done)) {
    prepare(detail::access::request_of(work_));
  }

private:
  void on_reply(resp::view value, const std::string& /*node*/) noexcept override {
    finish(reply(value));
  }
  void on_error(error failure) noexcept override { finish(std::move(failure)); }
  void on_abandon() noexcept override { owner_.bury(*this); }

  void finish(const result<reply>& outcome) {
    if (!done_) return owner_.world_.violate("a call was completed twice");
    if (listed() || core::timer_queue::is_set(*this) || progress.in_flight()) {
      owner_.world_.violate("a call was completed while the core still held it");
    }
    std::exchange(done_, {})(outcome);
    owner_.bury(*this);
  }

  client& owner_;
  slotwise::command<reply> work_;
  handler done_;
};

options seeded_options() {
  options settings;
  settings.seeds = {cluster::seed()};
  return settings;
}

client::client(cluster& servers, options settings)
    : cluster_(servers), world_(servers.surroundings()), settings_(std::move(settings)) {
  settings_.on_log = [this](const log_event& event) {
    world_.note("log " + event.node + ' ' + event.message);
  };
  engine_ = std::make_unique<core::engine>(settings_, static_cast<environment&>(*this),
                                           counters_->engine(0), world_.luck.next());
}

client::~client() = default;

void client::submit(command<reply> work, handler done, caller from) {
  auto* const next = new call(*this, std::move(work), std::move(done));
  next->parked_thread = from.parked_thread;
  next->ticket = from.ticket;
  detail::call_list calls;
  calls.push_back(*next);
  engine_->submit(calls);
}

void client::bury(call& finished) {
  buried_.emplace_back(&finished);
  if (buried_.size() > max_buried) buried_.pop_front();
}

void client::stall(duration time) {
  if (stalled()) return;
  busy_until_ = world_.now() + time;
  time_stalled_ += time;
}

std::size_t client::weigh_by_destroying() {
  const std::size_t before = heap_bytes();
  engine_.reset();
  counters_.reset();
  return before - std::min(before, heap_bytes());
}

std::unique_ptr<core::link> client::dial(const core::dial_request& request,
                                         core::link_listener& listener) {
  world_.note("dial " + request.endpoint.host);
  return wire::dial(cluster_, request, listener, busy_until_);
}

void client::request_turn() {
  world_.after({}, [this] { turn(); });
}

void client::request_turn_at(time_point when) {
  world_.at(when, [this, asked = ++wake_ups_asked_] {
    if (asked == wake_ups_asked_) turn();
  });
}

void client::turn() {
  constexpr std::size_t max_turns_in_10ms = 4000;
  if (!engine_) return;
  if (stalled()) return world_.at(busy_until_, [this] { turn(); });
  if (world_.now() - counting_since_ > 10ms) {
    counting_since_ = world_.now();
    turns_counted_ = 0;
  }
  if (++turns_counted_ > max_turns_in_10ms) world_.violate("the loop spins");
  engine_->turn();
}

}  // namespace slotwise::sim
