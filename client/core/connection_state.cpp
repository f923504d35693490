// Calls that depend on what a link has carried before: scripts, transactions and leased calls.
#include <algorithm>

#include "core/connection.hpp"
#include "core/lease.hpp"
#include "core/node.hpp"

namespace slotwise::core {
namespace {

constexpr std::size_t max_known_scripts = 256;

}  // namespace

// Appends what must go before the call, notes its reply, and leaves in `wire` what is still to be
// appended. Returns false, with the call back at the front of the queue, if it must wait for a
// reply.
bool connection::encode_involved(detail::call& call, std::string& out, std::string_view& wire) {
  const auto* rare = call.command->rare();
  const std::uint32_t queued = rare != nullptr ? rare->queued : 0;

  // Were MULTI refused, by an ACL or a server that lacks it, the commands behind it would run one
  // by one. So each link tries it first, and before any WATCH, which EXEC would undo.
  if (multi_ != permission::granted && (queued > 0 || (lease_ != nullptr && lease_->watches()))) {
    if (std::exchange(multi_, permission::asked) == permission::unknown) {
      resp::append_command(out, {"MULTI"});
      expect(nullptr, 0, purpose_of_reply::trial_multi);
      encode_own("EXEC", out);
    }
    waiting_.push_front(call);
    return false;
  }
  // Not UNWATCH or DISCARD, which an ACL that allows transactions may deny.
  if (std::exchange(left_watching_, false)) {
    encode_own("MULTI", out);
    encode_own("EXEC", out);
  }
  if (lease_ != nullptr) lease_->on_sent(owner_, call.progress.asking);
  // ASKING and CLIENT CACHING each hold for the next command only, so no read can have both.
  const bool cached = call.overrides.cache_ms > 0 && !call.progress.asking;
  encode_preface(call, out);
  const auto purpose = cached ? consult_tracker(call, out) : purpose_of_reply::call;
  const bool joined = purpose == purpose_of_reply::joined;
  if (joined) wire = {};
  if (call.watch != nullptr) call.watch->on_attempt(call, owner_, joined);
  note_attempt(call, purpose);
  if (queued > 0) expect_queued(call, queued);
  if (rare != nullptr && rare->script &&
      (!knows(rare->script->hash) || call.progress.with_source)) {
    wire = call.command->spell_out_script(out);
  }
  return true;
}

// The reply that has been noted is MULTI's. The call's is the last.
void connection::expect_queued(detail::call& call, std::uint32_t queued) {
  detail::call_progress::attempt& attempt = call.progress.attempts[0];
  owed_reply& first = owed_.at(attempt.position);
  const purpose_of_reply last = std::exchange(first.purpose, purpose_of_reply::queued);
  first.call = nullptr;
  for (std::uint32_t left = queued - 1; left > 0; --left)
    expect(nullptr, 0, purpose_of_reply::queued);
  attempt.position = expect(&call, 0, last);
}

// Sending the source the first time, and not after NOSCRIPT, keeps the script in its place among
// the commands behind it. From now on it is taken for known.
bool connection::knows(const std::string& script_hash) {
  if (script_hash.empty()) return false;
  const std::size_t mark = std::hash<std::string>()(script_hash);
  if (std::ranges::find(known_scripts_, mark) != known_scripts_.end()) return true;
  if (known_scripts_.size() == max_known_scripts) known_scripts_.clear();
  known_scripts_.push_back(mark);
  return false;
}

void connection::on_trial_multi(resp::view reply) {
  multi_ = reply.is_error() ? permission::unknown : permission::granted;
  host_.schedule_flush(owner_);
  if (!reply.is_error() || !has_waiting()) return;
  detail::call& call = waiting_.front();
  const auto* rare = call.command->rare();
  if (lease_ == nullptr && (rare == nullptr || rare->queued == 0)) return;  // It has given up.
  call.unlist();
  call.progress.pinned = true;  // So that it ends.
  host_.on_returned(call, {errc::server_error, reply.text(), owner_.name(), delivery::rejected});
}

// A command that cannot be queued dooms its transaction, and only its error says why.
void connection::on_not_queued(resp::view reply) {
  std::uint32_t at = owed_.first_position();
  while (owed_.at(at).purpose == purpose_of_reply::queued) ++at;
  const owed_reply exec = owed_.at(at);
  owed_.at(at).call = nullptr;
  if (exec.call != nullptr) deliver(exec, reply);
}

void connection::end_lease() {
  const bool watched = std::exchange(lease_, nullptr)->watches();
  left_watching_ = left_watching_ || (watched && ready());
  if (!owed_.empty()) retire();
  if (owner_.has_calls_awaiting_connection()) host_.schedule_flush(owner_);
}

// A dedicated connection's silence proves nothing, so a shared one finds out how the node is.
time_point connection::tick_leased() {
  const time_point now = context_.now();
  if (owed_.empty()) return now + context_.settings.ping_interval;
  if (now - silent_since_ >= context_.stall_after) owner_.measure(context_.stall_after);
  return now + context_.stall_after;
}

void connection::forget_link_state() {
  if (lease_ != nullptr && !lease_->survives_link_to(owner_)) lease_ = nullptr;
  known_scripts_ = {};
  multi_ = permission::unknown;
  left_watching_ = false;
}

}  // namespace slotwise::core
