// A connection that hears more than replies: messages, or news for the near cache.
#include <utility>

#include <slotwise/resp/writer.hpp>

#include "core/cache_tracker.hpp"
#include "core/connection.hpp"
#include "core/node.hpp"
#include "core/push.hpp"

namespace slotwise::core {

// Sees everything that a listening connection reads, before it is matched to a call.
connection::heard_as connection::overhear(resp::view reply) {
  if (use_ == use::subscriber) return overhear_subscriber(reply);
  if (reply.kind() == resp::type::push) {
    tracker_->on_push(reply);
    return heard_as::push;
  }
  answer_joined();
  if (next_owed_is(purpose_of_reply::fill_preface)) tracker_->on_preface(reply);
  if (next_owed_is(purpose_of_reply::fill)) tracker_->on_value(reply);
  return heard_as::reply;
}

bool connection::next_owed_is(purpose_of_reply purpose) {
  return !owed_.empty() && owed_.at(owed_.first_position()).purpose == purpose;
}

// Confirmations are the replies to our commands. But a server that loses a slot unsubscribes us in
// the very words in which it would confirm our own wish, so names must be compared.
connection::heard_as connection::overhear_subscriber(resp::view reply) {
  const auto heard = read_push(reply);
  if (!heard && reply.kind() == resp::type::push) return heard_as::push;
  const bool leaving = next_owed_is(purpose_of_reply::unsubscribe);
  if (leaving && (!heard || (heard->what == push::event::unsubscribed &&
                             leaving_.front() == topic(heard->kind, heard->name)))) {
    leaving_.pop_front();
    return heard_as::reply;
  }
  if (!heard) return heard_as::reply;
  if (heard->what != push::event::subscribed) {
    host_.on_push(owner_, *heard, false);
    return heard_as::push;
  }

  const bool expected = next_owed_is(purpose_of_reply::call);
  const detail::call* const asker = expected ? owed_.at(owed_.first_position()).call : nullptr;
  if (!expected || (asker != nullptr && !confirms(*heard, *asker->command))) {
    fail(errc::connection_lost, "the server's confirmations are out of step with our commands");
    return heard_as::end;
  }
  host_.on_push(owner_, *heard, asker != nullptr);
  return heard_as::reply;
}

void connection::unsubscribe(const topic& unwanted) {
  if (!ready()) return;
  std::string out;
  resp::append_command(out, {unsubscribe_word(unwanted.kind()), unwanted.name()});
  leaving_.push_back(unwanted);
  expect(nullptr, 0, purpose_of_reply::unsubscribe);
  send(out);
}

void connection::start_listening(const greeting& said) {
  resp3_ = said.resp3;
  if (said.tracking) {
    tracker_ = std::make_unique<cache_tracker>(context_, *context_.outside.cache(), owner_.name());
  } else if (wants_tracking() && owner_.kept()) {
    context_.log(log_level::info, owner_.name(),
                 "the server does not track keys for us, so its replies are not cached");
  }
  listening_ = tracker_ != nullptr || use_ == use::subscriber;
}

void connection::stop_listening() {
  if (!std::exchange(listening_, false)) return;
  tracker_.reset();
  leaving_.clear();
  if (use_ == use::subscriber && owner_.has_topics()) host_.on_deafened(owner_);
}

bool connection::wants_tracking() const {
  return use_ == use::shared && context_.outside.cache() != nullptr;
}

// Appends what must go before a cached read, and says what its reply will be.
connection::purpose_of_reply connection::consult_tracker(const detail::call& call,
                                                         std::string& out) {
  if (context_.outside.cache() == nullptr && !std::exchange(context_.warned_of_no_cache, true)) {
    context_.log(log_level::warning, {}, "cached() has no effect without the option cache_bytes");
  }
  const auto plan = tracker_ ? tracker_->prepare(call, out) : cache_tracker::plan::plain;
  if (plan == cache_tracker::plan::plain) return purpose_of_reply::call;
  if (plan == cache_tracker::plan::join) return purpose_of_reply::joined;
  for (int i = 0; i < cache_tracker::preface_replies; ++i) {
    expect(nullptr, 0, purpose_of_reply::fill_preface);
  }
  return purpose_of_reply::fill;
}

// A read that has joined a fill stands behind it among the owed replies, and takes its turn there.
bool connection::answer_joined() {
  const bool any = next_owed_is(purpose_of_reply::joined);
  while (next_owed_is(purpose_of_reply::joined)) {
    const auto answer = tracker_->next_joined();
    deliver(settle(), answer->reply());
  }
  return any;
}

}  // namespace slotwise::core
