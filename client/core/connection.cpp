// A connection's life cycle: dialling, greeting, noticing that it is dead, and dialling again.
#include "core/connection.hpp"

#include <algorithm>

#include "core/cache_tracker.hpp"
#include "core/node.hpp"

namespace slotwise::core {

connection::connection(context& shared, node_host& host, node& owner, use purpose)
    : context_(shared),
      host_(host),
      owner_(owner),
      replies_(shared.settings.max_reply_bytes),
      use_(purpose) {}

connection::~connection() { hang_up(); }

void connection::connect() {
  if (stage_ == stage::closed && context_.now() >= redial_at_) dial();
  owner_.look_again();
}

void connection::dial() {
  stage_ = stage::dialling;
  stage_began_ = context_.now();
  set_silent_since(std::min(silent_since_, context_.now()));
  owner_.counters().dials.add();
  link_ = context_.outside.dial(owner_.dial_details(), *this);
}

void connection::on_link_progress() {
  context_.read_clock();
  heard();
  if (has_waiting() && ready()) host_.schedule_flush(owner_);
}

void connection::on_link_ready(const std::optional<credentials>& login) {
  context_.read_clock();
  stage_ = stage::greeting;
  heard();
  handshake_ = std::make_unique<handshake>(context_.settings, login, owner_.info().id,
                                           !owner_.info().zone.empty(), wants_tracking());
  send(handshake_->take_output());
}

// Returns false if that was the end of the link.
bool connection::greet(resp::view reply) {
  handshake_->on_reply(reply);
  if (const auto failure = handshake_->failed()) {
    fail(failure->code, failure->cause, failure->impostor);
    return false;
  }
  send(handshake_->take_output());
  if (!handshake_->done()) return true;

  const bool recovered = std::exchange(dial_failed_, false);
  stage_ = stage::ready;
  stage_began_ = context_.now();
  owner_.counters().connections.add();
  if (use_ == use::shared) owner_.on_connected(handshake_->learned(), recovered);
  start_listening(handshake_->learned());
  handshake_.reset();
  if (const auto login = std::move(renewed_login_)) authenticate(*login);
  host_.schedule_flush(owner_);
  owner_.look_again();
  return true;
}

void connection::on_link_failed(errc code, std::string_view cause) {
  context_.read_clock();
  if (ready()) {
    fail(errc::connection_lost, cause);
  } else if (stage_ != stage::greeting || code != errc::connection_lost) {
    fail(code == errc::connection_lost ? errc::unavailable : code, cause);
  } else {
    const char* hint = context_.settings.tls.enabled
                           ? "; it may need a client certificate (tls_cert)"
                           : "; if it expects TLS, use valkeys:// or rediss://";
    fail(errc::unavailable, std::string(cause) + " before answering HELLO" + hint);
  }
}

void connection::retire() {
  if (!ready()) return;
  retiring_ = true;
  host_.schedule_flush(owner_);
}

void connection::hang_up() {
  while (!owed_.empty()) settle();
  close_link();
  dial_failed_ = false;
  failures_ = 0;
  redial_at_ = {};
}

void connection::close_link() {
  if (ready()) owner_.counters().connections.subtract();
  stop_listening();
  address_count_ = address_count();
  link_.reset();
  handshake_.reset();
  renewed_login_.reset();
  replies_ = reply_stream(context_.settings.max_reply_bytes);
  replies_.shrink();  // Assignment leaves a string its capacity.
  owed_.shrink();
  forget_link_state();
  stage_ = stage::closed;
  set_silent_since(never);
  quickest_reply_ = duration::max();
  readonly_ = retiring_ = false;
}

time_point connection::tick() {
  const time_point now = context_.now();
  if (stage_ == stage::closed) {
    if (!has_waiting()) set_silent_since(never);
    if (!has_waiting() && (use_ != use::shared || !owner_.wants_up(*this))) return never;
    if (now < redial_at_) return redial_at_;
    dial();
  }
  if (ready()) return tick_ready();

  const duration limit = context_.settings.connect_timeout;
  if (now < stage_began_ + limit) return stage_began_ + limit;
  const std::string_view doing =
      stage_ == stage::greeting ? "waiting for the answer to HELLO" : link_->dial_stage();
  fail(errc::unavailable,
       "not connected after " + format_duration(limit) + ", while " + std::string(doing));
  return redial_at_;
}

time_point connection::tick_ready() {
  if (leased()) return tick_leased();
  const time_point now = context_.now();
  const options& settings = context_.settings;
  if (idle()) {
    set_silent_since(never);
    const duration rest = std::min<duration>(context_.stall_after, settings.ping_interval);
    if (now < last_heard_ + rest) return last_heard_ + rest;
    owed_.shrink();
    replies_.shrink();
    const bool unwanted = use_ == use::subscriber && !owner_.has_topics();
    const time_point check_at = last_heard_ + settings.ping_interval;
    if (now < check_at && !unwanted) return check_at;
    if (use_ == use::exclusive || unwanted) {
      hang_up();
      return never;
    }
    ping();
  }
  if (use_ == use::exclusive || owed_.empty()) return now + settings.ping_interval;

  // A call may outwait any pause that is shorter than its own deadline.
  const time_point dead_at = silent_since_ + std::max(settings.dead_after, settings.timeout);
  if (now < dead_at) return std::min(dead_at, hedge_late_reads());
  if (has_call_that_outwaits(now - silent_since_)) {
    return now + std::min<duration>(context_.stall_after, settings.dead_after);
  }
  fail(errc::connection_lost, "no byte came for " + format_duration(now - silent_since_));
  return redial_at_;
}

}  // namespace slotwise::core
