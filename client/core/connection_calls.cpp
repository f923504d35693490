// A connection at work: writing calls, and matching replies to them in order. The hot path.
#include <algorithm>
#include <cassert>

#include <slotwise/resp/writer.hpp>

#include "core/connection.hpp"
#include "core/node.hpp"
#include "core/retry.hpp"

namespace slotwise::core {
namespace {

// A call that is handed to the link counts as sent, so it gets no more than it is likely to take.
constexpr std::size_t max_write_bytes = std::size_t{256} << 10U;

// Forgets that `call` has an attempt on `where`, and gives that attempt.
detail::call_progress::attempt take_attempt(detail::call& call, const connection* where) {
  auto& attempts = call.progress.attempts;
  return std::exchange(attempts[0].on == where ? attempts[0] : attempts[1], {});
}

}  // namespace

void connection::flush() {
  if (ready() && retiring_ && (owed_.empty() || use_ == use::exclusive)) hang_up();
  if (ready()) {
    if (!retiring_ && !gains_by_waiting()) write_waiting();
    if (tracker_ && answer_joined()) {
      if (idle()) set_silent_since(never);
      owner_.on_replies_read(retiring_);
    }
  } else if (has_waiting()) {
    set_silent_since(std::min(silent_since_, context_.now()));
    // The pause after a loss spreads the dials of idle clients. A call need not wait for that.
    if (failures_ == 0) redial_at_ = context_.now();
    connect();
  }
}

// Each write costs both sides a system call, however little it carries. While the server is behind,
// a few calls would only queue there: here they can gather. The next reply brings another flush, so
// they lose about what a reply takes, and that must be short. With TLS more is at stake: Valkey
// answers each record with a write of its own, so writes that were small once never merge again.
// Calls that may be hedged do not wait, since only what was sent can be.
bool connection::gains_by_waiting() {
  constexpr std::size_t deep = 8;
  constexpr std::size_t record_bytes = std::size_t{16} << 10U;
  constexpr int tls_factor = 10;
  const options& settings = context_.settings;
  if (owed_.size() < deep || settings.hedge || use_ != use::shared) return false;
  const duration longest_wait = context_.now() - owed_.at(owed_.first_position()).sent;
  const duration bound = duration(settings.gather_within) * (settings.tls.enabled ? tls_factor : 1);
  if (std::max(longest_wait, latest_reply_) >= bound) return false;
  return longest_wait / 2 > quickest_reply_ && owner_.limits().has_little_queued(record_bytes);
}

void connection::write_waiting() {
  const auto may_send = [this] {
    return has_waiting() && (use_ != use::shared || owner_.limits().can_send());
  };
  std::string& out = host_.write_buffer();
  while (may_send() && !link_->congested()) {
    out.clear();
    while (may_send() && out.size() < max_write_bytes) {
      detail::call& call = *waiting_.pop_front();
      if (call.progress.deadline <= context_.now()) continue;  // Its timer is about to end it.
      std::string_view wire = call.command->wire();
      if (!call.progress.involved) {
        encode_preface(call, out);
        note_attempt(call, purpose_of_reply::call);
      } else if (!encode_involved(call, out, wire)) {
        return send(out);
      }
      if (wire.size() < max_write_bytes) {
        out.append(wire);
      } else {
        send(out);
        send(wire);
        out.clear();
        break;
      }
    }
    send(out);
  }
}

// Appends what must go before the call.
void connection::encode_preface(detail::call& call, std::string& out) {
  detail::call_progress& progress = call.progress;
  const detail::request& command = *call.command;

  // READONLY is on only while it is needed. Left on at a primary that has since been demoted, it
  // would turn reads that must be fresh into stale ones without a word.
  const bool any_copy = progress.policy != read_policy::primary || progress.pinned;
  if (command.has_key() && any_copy != readonly_ &&
      (readonly_ || owner_.role() == node_role::replica)) {
    readonly_ = any_copy;
    encode_own(readonly_ ? "READONLY" : "READWRITE", out);
  }
  if (progress.asking) {
    progress.asking = false;
    encode_own("ASKING", out);
  }
}

void connection::note_attempt(detail::call& call, purpose_of_reply purpose) {
  detail::call_progress& progress = call.progress;
  const detail::request& command = *call.command;
  const bool hedge = progress.in_flight();
  auto& attempt = progress.attempts[progress.attempts[0].on == nullptr ? 0 : 1];
  assert(attempt.on == nullptr && progress.node == &owner_);
  attempt = {this, expect(&call, command.wire().size(), purpose), hedge};
  owner_.limits().dequeue(call);
  if (purpose == purpose_of_reply::joined) return;
  if (command.is(proto::flag::readonly)) owner_.traffic().reads.add();
}

void connection::encode_own(std::string_view word, std::string& out) {
  resp::append_command(out, {word});
  expect(nullptr, 0, purpose_of_reply::ignored);
}

std::uint32_t connection::expect(detail::call* call, std::size_t bytes, purpose_of_reply purpose) {
  const auto counted = static_cast<std::uint32_t>(std::min<std::size_t>(bytes, UINT32_MAX));
  const auto ahead = static_cast<std::uint16_t>(std::min<std::uint32_t>(owed_.size(), UINT16_MAX));
  if (use_ == use::shared) owner_.limits().on_sent(counted);
  return owed_.push({call, context_.now(), counted, ahead, purpose});
}

connection::owed_reply connection::settle() {
  const owed_reply owed = owed_.pop();
  if (use_ == use::shared) owner_.limits().on_settled(owed.bytes);
  return owed;
}

void connection::send(std::string_view bytes) {
  if (bytes.empty()) return;
  link_->send(bytes);
  owner_.traffic().sent_bytes.add(bytes.size());
  // Read afresh: time that we lost before the write is not the peer's silence.
  if (silent_since_ == never) set_silent_since(context_.outside.now());
  owner_.on_owing();
}

void connection::ping() {
  if (!ready() || retiring_) return;
  std::string out;
  encode_own("PING", out);
  send(out);
}

void connection::authenticate(const credentials& login) {
  // A dial that is under way may have fetched the credentials that these replace.
  if (dialling()) renewed_login_ = std::make_unique<credentials>(login);
  // In RESP2, a connection that has subscribed may not.
  if (!ready() || (use_ == use::subscriber && !resp3_)) return;
  std::string out;
  append_auth(out, login);
  expect(nullptr, 0, purpose_of_reply::auth);
  send(out);
}

void connection::forget(std::uint32_t position) {
  owed_.at(position).call = nullptr;
  // Left alone, the server would hand the next element to a caller who has gone.
  if (use_ == use::exclusive && !leased()) retire();
}

void connection::list_calls(std::vector<detail::call*>& calls) {
  for (std::uint32_t at = owed_.first_position(); at != owed_.end_position(); ++at) {
    if (detail::call* call = owed_.at(at).call) calls.push_back(call);
  }
  for (detail::call& call : waiting_) calls.push_back(&call);
}

// Not just any call: while its siblings keep the node healthy, a dead connection gets new ones.
bool connection::has_call_that_outwaits(duration silence) {
  for (std::uint32_t at = owed_.end_position(); at != owed_.first_position();) {
    const detail::call* call = owed_.at(--at).call;
    if (call == nullptr || call->progress.internal) continue;
    if (call->progress.deadline - call->progress.started > silence) return true;
  }
  return false;
}

void connection::set_silent_since(time_point when) {
  if ((when == never) != (silent_since_ == never)) host_.on_busy(when != never);
  silent_since_ = when;
}

void connection::heard() {
  last_heard_ = context_.now();
  set_silent_since(idle() && !dialling() ? never : last_heard_);
}

void connection::check_for_input() {
  if (silent_since_ != never && link_ && link_->has_input()) heard();
}

void connection::on_link_bytes(std::string_view bytes) {
  context_.read_clock();
  owner_.traffic().received_bytes.add(bytes.size());
  replies_.feed(bytes);
  read_replies();
}

void connection::read_replies() {
  owed_reply timed{.sent = never};
  if (use_ == use::shared) owner_.on_bytes();
  while (replies_.next()) {
    const resp::view reply = replies_.reply();
    if (listening_) {
      const heard_as verdict = overhear(reply);
      if (verdict == heard_as::end) return;
      if (verdict == heard_as::push) continue;
    } else if (reply.kind() == resp::type::push) {
      continue;
    }
    if (stage_ == stage::greeting) {
      if (!greet(reply)) return;
      continue;
    }
    if (owed_.empty()) {
      fail(errc::protocol_error, "the server sent a reply that nothing had asked for");
      return;
    }
    const owed_reply owed = settle();
    if (reply.is_error() &&
        classify(reply.text(), owed.call != nullptr && owed.call->command->runs_script()) ==
            setback::node_busy) {
      timed.sent = never;
      owner_.on_refusal();
    } else if (replies_.arrived_whole()) {  // The time that a huge reply takes says nothing.
      timed = owed;
    }
    deliver(owed, reply);
  }
  if (tracker_) answer_joined();
  if (!replies_.problem().empty()) {
    // Sent again, the command would get the same reply, and end the next connection too.
    detail::call* const culprit = owed_.empty() ? nullptr : owed_.at(owed_.first_position()).call;
    if (culprit != nullptr) culprit->progress.pinned = true;
    fail(errc::protocol_error, std::string(replies_.problem()));
    return;
  }
  heard();
  if (timed.sent != never && use_ == use::shared) {
    latest_reply_ = context_.now() - timed.sent;
    quickest_reply_ = std::min(quickest_reply_, latest_reply_);
    owner_.on_reply_timed(timed.sent, timed.ahead);
  }
  owner_.on_replies_read(retiring_);
}

void connection::deliver(const owed_reply& owed, resp::view reply) {
  if (owed.call != nullptr) {
    if (take_attempt(*owed.call, this).hedge && !reply.is_error()) {
      context_.counters.hedges_won.add();
      if (owed.call->watch != nullptr) owed.call->watch->on_hedge_won(owner_);
    }
    host_.on_answer(*owed.call, owner_, reply);
  } else if (owed.purpose == purpose_of_reply::queued) {
    if (reply.is_error()) on_not_queued(reply);
  } else if (owed.purpose == purpose_of_reply::trial_multi) {
    on_trial_multi(reply);
  } else if (owed.purpose == purpose_of_reply::auth && reply.is_error()) {
    // Only the first word: the rest might quote the password.
    const auto code = reply.text().substr(0, reply.text().find(' '));
    context_.log(log_level::warning, owner_.name(),
                 "the server refuses the renewed credentials: " + std::string(code));
  }
}

time_point connection::hedge_late_reads() {
  const auto delay = host_.hedge_after();
  if (!delay || use_ != use::shared) return never;
  if (owed_.end_position() - hedge_position_ > owed_.size())
    hedge_position_ = owed_.first_position();
  bool checked_input = false;
  for (; hedge_position_ != owed_.end_position(); ++hedge_position_) {
    const owed_reply& owed = owed_.at(hedge_position_);
    if (owed.call == nullptr || owed.call->progress.policy == read_policy::primary) continue;
    if (owed.sent + *delay > context_.now()) return owed.sent + *delay;
    // If the replies are already here, it is we who are late.
    if (!std::exchange(checked_input, true) && link_->has_input())
      return context_.now() + *delay / 4;
    host_.on_late(*owed.call, owner_);
  }
  return never;
}

void connection::fail(errc code, std::string_view cause, bool impostor) {
  const bool was_ready = ready();
  const error failure(code, cause, owner_.name());
  if (was_ready && context_.now() - stage_began_ >= context_.settings.reconnect_max_delay) {
    failures_ = 0;
    redial_at_ = context_.now() + context_.jitter(context_.settings.reconnect_min_delay, 0, 1);
  } else {
    redial_at_ = context_.now() + backoff(context_.settings.reconnect_min_delay,
                                          context_.settings.reconnect_max_delay, failures_++,
                                          context_.random());
  }
  dial_failed_ = !was_ready;

  detail::call_list unsent;
  unsent.splice(waiting_);
  std::vector<detail::call*> lost;
  while (!owed_.empty()) {
    if (detail::call* call = settle().call) {
      take_attempt(*call, this);
      lost.push_back(call);
    }
  }
  close_link();
  if (use_ == use::shared && was_ready) owner_.on_connection_lost(failure);
  if (use_ == use::shared && !was_ready) owner_.on_dial_failed(failure, impostor);
  for (detail::call* call : lost) host_.on_lost(*call, owner_, failure);
  while (detail::call* call = unsent.pop_front()) host_.on_returned(*call, failure);
  owner_.look_again();
}

}  // namespace slotwise::core
