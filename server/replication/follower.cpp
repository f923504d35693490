// Asks its source for the stream, applies it, and acknowledges what it has.
#include "server/replication/follower.hpp"

#include <algorithm>

namespace slotwise::replication {

follower::follower(context& shared, const orders& first)
    : shared_(shared),
      source_(first.source),
      term_(first.in_term),
      promise_(first.promise),
      caller_(shared, first.source) {
  shared.workers.set_feed(false);
}

follower::~follower() { give_up_intake(); }

bool follower::obey(const orders& next) {
  promise_ = next.promise;
  return next.what == duty::follow && next.in_term == term_ && next.source.id == source_.id &&
         next.source.endpoint == source_.endpoint && next.source.hostname == source_.hostname;
}

void follower::step() {
  if (!shared_.store.failure()) {
    if (!link_) connect();
  } else if (link_) {
    link_->refuse("the follower's store takes no more writes");
  }
  while (const auto got = link_ ? link_->next() : std::nullopt) take(*got);
  if (welcome_ && !intake_ && shared_.books.saved(filling_note_)) {
    intake_.emplace(shared_, milestone{.offset = welcome_->start, .whole = !welcome_->afresh});
  }
  keep_books();
  if (welcome_) acknowledge();
  if (link_) link_->flush();
  if (link_ && !link_->problem().empty()) lose_link();

  // The first few failures are usual while orders spread.
  constexpr unsigned quiet_failures = 10;
  if (caller_.failures() > quiet_failures && caller_.problem() != logged_problem_) {
    logged_problem_ = caller_.problem();
    shared_.options.warn("cannot follow " + caller_.peer_name() + ": " + logged_problem_);
  }
}

void follower::connect() {
  link_ = caller_.step();
  if (!link_) return;
  const node_info self = shared_.server.self();
  link_->send(follow_request{.id = self.id,
                             .endpoint = self.endpoint,
                             .in_term = term_,
                             .copy = shared_.books.copy,
                             .line = shared_.books.line,
                             .offset = shared_.stream.end()});
}

void follower::take(const frame& got) {
  if (!welcome_) {
    if (const auto given = link_->read<welcome>(got)) take_welcome(*given);
  } else if (got.kind == frame_kind::heartbeat) {
    if (const auto beat = link_->read<heartbeat>(got)) take_heartbeat(*beat);
  } else if (!intake_ || !intake_->take(got)) {
    link_->reject(got);
  }
  if (welcome_) heard_at_ = shared_.now();
}

void follower::take_welcome(const welcome& given) {
  ledger& books = shared_.books;
  if (given.id != source_.id) return link_->refuse("another node has the source's address");
  if (given.what != duty::lend && (given.what != duty::lead || given.in_term != term_)) {
    return link_->refuse("the source does not lead in the term that the follower was given");
  }
  const bool goes_on = books.copy == copy_state::exact && given.start == shared_.stream.end() &&
                       given.line.includes(given.start, books.line, given.start);
  if (given.line.histories.size() > lineage::max_histories || (!given.afresh && !goes_on)) {
    return link_->refuse("the source offered a stream that does not fit the follower's");
  }
  welcome_ = given;
  beat_ = {.end = given.start};
  next_ack_ = last_ack_ = {};
  caller_.succeed();
  logged_problem_.clear();
  if (given.afresh) {
    give_up_intake();
    shared_.fresh.forget();
    shared_.allow({});
    shared_.workers.limit_expiry(floor_ = storage::never);
    shared_.stream.restart_at(given.start);
    books.copy = copy_state::filling;
    filling_note_ = books.save();
  }
  books.line = given.line;
  ++(given.afresh ? shared_.counts.full_taken : shared_.counts.partial_taken);
  shared_.options.inform("following " + caller_.peer_name() + ": " +
                         (given.afresh ? "full" : "partial") + " sync from offset " +
                         std::to_string(given.start));
}

void follower::take_heartbeat(const heartbeat& beat) {
  beat_ = beat;
  shared_.fresh.heard(beat.end, shared_.now());
  next_ack_.answers = beat.sent_at;
  next_ack_.promise_ms = welcome_->what == duty::lead ? promise_.count() : 0;
  next_ack_.lag_ms = shared_.fresh.lag(shared_.now()).count();
  if (next_ack_.promise_ms > 0) shared_.notices.note_promise();
}

void follower::keep_books() {
  if (!intake_) return;
  intake_->step();
  ledger& books = shared_.books;
  const milestone& applied = intake_->applied();
  if (std::exchange(books.applied, applied.offset) != applied.offset) applied_at_ = shared_.now();
  if (applied.floor != floor_) shared_.workers.adopt_floor(floor_ = applied.floor);
  if (applied.whole && books.copy == copy_state::filling) {
    books.copy = welcome_->copy == copy_state::exact ? copy_state::exact : copy_state::ragged;
    books.save();
    penalty_ = {};
    shared_.options.inform("the full sync from " + caller_.peer_name() + " is over");
  }
  if (applied.whole) shared_.fresh.applied(applied.offset);
  if (intake_->failure() == storage::outcome::done) return;

  const std::string problem =
      "the follower cannot apply a change: " + std::string(trouble_of(intake_->failure()));
  give_up_intake();
  shared_.fresh.forget();
  cannot_apply_ = true;
  if (link_) return link_->refuse(problem);
  shared_.options.warn(problem);
}

// Some workers may have gone beyond the prefix.
void follower::give_up_intake() {
  ledger& books = shared_.books;
  if (intake_ && !intake_->idle()) {
    if (books.copy == copy_state::exact) books.copy = copy_state::ragged;
    shared_.stream.restart_at(intake_->applied().offset);
  }
  intake_.reset();
  books.applied.reset();
}

void follower::acknowledge() {
  if (intake_) {
    const milestone& done = shared_.server.syncs_always() ? intake_->durable() : intake_->applied();
    next_ack_.granted_bytes = intake_->granted_bytes();
    next_ack_.whole = done.whole;
    next_ack_.applied = done.offset;
    next_ack_.durable = intake_->durable().offset;
  }
  next_ack_.in_sync = next_ack_.whole && shared_.fresh.in_sync(shared_.now());
  if (std::exchange(last_ack_, next_ack_) != next_ack_) link_->send(next_ack_);
}

void follower::lose_link() {
  using namespace std::chrono_literals;
  if (welcome_) {
    logged_problem_ = link_->problem();
    shared_.options.warn("lost the link to " + caller_.peer_name() + ": " + logged_problem_);
  }
  if (std::exchange(cannot_apply_, false)) {
    penalty_ = std::clamp<std::chrono::seconds>(2 * penalty_, 2s, 60s);
    caller_.back_off(link_->problem(), penalty_);
  } else {
    caller_.back_off(link_->problem());
  }
  link_.reset();
  welcome_.reset();
  beat_.writes_paused = false;
  shared_.fresh.lose_leader();
  if (shared_.books.copy == copy_state::filling) give_up_intake();
  if (intake_) intake_->change_link();
}

bool follower::retire() {
  // A ragged copy is of more use than a failover that waits for ever on a stuck disk.
  constexpr std::chrono::seconds patience{3};
  if (link_) applied_at_ = shared_.now();
  link_.reset();
  welcome_.reset();
  shared_.fresh.lose_leader();
  if (shared_.books.copy == copy_state::filling) give_up_intake();
  keep_books();
  return !intake_ || intake_->idle() || shared_.events.reached(applied_at_ + patience);
}

void follower::describe(report& into) const {
  const bool filling = shared_.books.copy == copy_state::filling;
  into.brief.connected = welcome_.has_value();
  into.offsets_matter = beat_.writes_paused;
  into.full.source = source_;
  into.full.problem = caller_.problem();

  link_details& link = into.full.link;
  if (welcome_) {
    link.state = filling ? link_state::full_sync : link_state::streaming;
  } else if (link_ || caller_.dialling()) {
    link.state = link_state::connecting;
  }
  const std::uint64_t end = std::max(beat_.end, shared_.stream.end());
  link.lag_bytes = end - shared_.books.offset();
  link.heard_at = heard_at_;
  if (link.state != link_state::full_sync) return;
  link.copied_bytes = beat_.copied_bytes;
  link.total_bytes = beat_.total_bytes;
}

}  // namespace slotwise::replication
