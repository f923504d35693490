// Feeding a node's breaker with what its connections observe, and acting on its verdict.
#include <algorithm>

#include "core/node.hpp"

namespace slotwise::core {
namespace {

using namespace std::chrono_literals;

// Time spent behind our own earlier commands is not the node's slowness.
constexpr duration allowance_per_command = 10us;
constexpr duration peers_latency_lasts = 100ms;
constexpr duration long_silence = 1s;
constexpr std::size_t max_zone_bytes = 255;

}  // namespace

std::optional<error> node::refusal(duration timeout) const {
  if (health_.condition() == health::ailment::unreachable) return dial_failure_;
  if (health_.condition() != health::ailment::silent) return std::nullopt;
  const time_point since = silent_since();
  const duration silence =
      since == never ? duration(context_.settings.timeout) : context_.now() - since;
  // A call that is more patient than the client's default may ride out a longer pause.
  if (timeout > std::max<duration>(silence, context_.settings.timeout)) return std::nullopt;
  return error(errc::unavailable,
               "the breaker is open: the node has been silent for " + format_duration(silence),
               name_);
}

void node::on_connected(const greeting& said, bool recovered) {
  greeting_ = {said.mode, said.zone.substr(0, max_zone_bytes)};
  if (info_.zone.empty() && !greeting_.zone.empty()) {
    set_zone(greeting_.zone);
    if (kept_) host_.on_zone_learned();
  }
  if (recovered && shared_.size() > 1) host_.on_reassigned();
  context_.log(log_level::debug, name_, "connected");
  replaced_ = false;
  dial_failure_.reset();
  health_.reset();
  announce_health();
}

void node::on_dial_failed(const error& cause, bool impostor) {
  ++rotation_;
  if (shared_.size() > 1) host_.on_reassigned();
  if (connected()) {
    context_.log(log_level::debug, name_, cause.cause());
    return;
  }
  replaced_ = impostor;
  dial_failure_ = cause;
  health_.on_unreachable();
  announce_health();
  if (kept_) host_.on_trouble();
}

void node::on_connection_lost(const error& cause) {
  context_.log(log_level::info, name_, "connection lost: " + std::string(cause.cause()));
  if (kept_) host_.on_trouble();
}

void node::on_owing() {
  const duration soonest = std::min<duration>({context_.stall_after, context_.settings.dead_after,
                                               host_.hedge_after().value_or(duration::max())});
  context_.advance_alarm(*this, context_.now() + soonest);
}

void node::on_refusal() {
  health_.on_refusal();
  announce_health();
}

void node::on_reply_timed(time_point sent, unsigned ahead) {
  const time_point now = context_.now();
  const duration sample = now - sent;
  const bool continues = latency_ && now - measured_ < 500ms;
  latency_ = continues ? (3 * *latency_ + sample) / 4 : sample;
  measured_ = now;
  if (is_slow(sample, ahead)) {
    health_.on_slow_reply(sent);
  } else {
    health_.on_prompt_reply();
  }
}

bool node::is_slow(duration latency, unsigned ahead) {
  const options& settings = context_.settings;
  const duration own = latency - ahead * allowance_per_command;
  if (own <= settings.slow_after || settings.slow_factor == 0) return false;
  if (!peers_latency_ || context_.now() - peers_asked_ >= peers_latency_lasts) {
    peers_latency_ = host_.peer_latency(*this);
    peers_asked_ = context_.now();
  }
  return peers_latency_ && own > *peers_latency_ * settings.slow_factor;
}

// A byte on any of its connections shows that the node itself is alive.
time_point node::silent_since() const noexcept {
  time_point owing = never;
  time_point heard;
  for (const auto& each : shared_) {
    owing = std::min(owing, each->silent_since());
    heard = std::max(heard, each->last_heard());
  }
  return std::max(owing, heard);
}

bool node::overdue() const noexcept {
  return state() == node_state::open || silent_since() <= context_.now() - long_silence;
}

time_point node::judge_silence() {
  const time_point since = silent_since();
  if (since == never) return never;
  const time_point now = context_.now();
  health_.on_silence(now - since);
  announce_health();

  // Its successor may be named long before a patient client opens the breaker. If that has
  // happened, it is a refresh that frees the calls which are still here.
  if (overdue() && (kept_ || holders_ > 0)) host_.on_trouble();
  const time_point ask_again =
      overdue() ? now + context_.settings.refresh_min_interval / 2 : since + long_silence;
  const auto limit = health_.next_silence_limit();
  return limit ? std::min(since + *limit, ask_again) : ask_again;
}

// Calls avoid a sick node, so something else must find out when it is well again.
time_point node::probe() {
  if (healthy() || !kept_) return never;
  // A node may answer PING promptly and still be slow at real work. Asking seldom bounds the time
  // for which that fools us.
  const duration interval =
      health_.condition() == health::ailment::slow ? 1s : context_.stall_after;
  const bool just_woke = health_.condition() == health::ailment::stalled;
  const time_point when = just_woke ? context_.now() : std::max(probed_, measured_) + interval;
  if (context_.now() < when) return when;
  const auto free =
      std::ranges::find_if(shared_, [](const auto& each) { return each->ready() && each->idle(); });
  if (free != shared_.end()) {
    probed_ = context_.now();
    (*free)->ping();
  }
  return context_.now() + interval;
}

void node::announce_health() {
  if (health_.condition() == announced_) return;
  const bool was_healthy = std::exchange(announced_, health_.condition()) == health::ailment::none;
  counters_->state.store(state(), std::memory_order_relaxed);
  if (kept_ && healthy()) {
    context_.log(log_level::info, name_, "healthy again");
  } else if (kept_) {
    std::string message = std::string(to_string(state())) + ": " + std::string(health_.describe());
    if (announced_ == health::ailment::unreachable && dial_failure_) {
      message += ": " + std::string(dial_failure_->cause());
    }
    context_.log(log_level::warning, name_, message);
  }
  if (was_healthy) host_.on_fallen_sick(*this);
}

}  // namespace slotwise::core
