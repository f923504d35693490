// One turn of the thread: the inbox, greetings, the role, the ledger, and then the report.
#include "server/replication/engine.hpp"

#include <algorithm>

#include "server/replication/follower.hpp"
#include "server/replication/leader.hpp"

namespace slotwise::replication {

using namespace std::chrono_literals;

engine::engine(context shared) : shared_(std::move(shared)) {}
engine::~engine() = default;

void engine::run() {
  while (ending_ != ending::over) {
    shared_.events.wait();
    turn();
  }
  greetings_.clear();
  askings_.clear();
  const ticket cleared = shared_.workers.visit([](station& there) { there.clear(); });
  while (!cleared.done()) shared_.events.wait();
}

void engine::turn() {
  const std::uint64_t end_before = shared_.stream.end();
  const bool was_backed_up = shared_.stream.backed_up();
  read_inbox();
  survey_workers();
  greetings_.remove_if([this](std::unique_ptr<peer_link>& link) { return greet(link); });
  askings_.remove_if([this](asking& each) { return ask(each); });
  if (loaded_) {
    follow_orders();
    if (ending_ != ending::holding) shared_.books.step();
  }
  if (was_backed_up && !shared_.stream.backed_up()) shared_.workers.nudge();

  report now = describe();
  if (ending_ != ending::not_yet) wind_down(now);
  shared_.notices.publish(std::move(now));
  plan_sleep(end_before);
}

void engine::read_inbox() {
  constexpr std::size_t max_greetings = 64;
  constexpr auto time_to_catch_up = 2s;
  inbox mail = shared_.notices.collect();
  for (std::unique_ptr<channel>& socket : mail.arrivals) {
    if (greetings_.size() == max_greetings) greetings_.pop_front();
    greetings_.push_back(
        std::make_unique<peer_link>(std::move(socket), shared_.events, shared_.counts));
  }
  for (enquiry& each : mail.enquiries) {
    askings_.push_back({caller(shared_, std::move(each.peer)), std::move(each.then), nullptr});
  }
  if (ending_ != ending::not_yet) return;
  if (mail.stop) {
    ending_ = ending::catching_up;
    catch_up_by_ = shared_.now() + time_to_catch_up;
    orders last = shared_.allowed.leading ? wanted_ : orders();
    last.writes_paused = true;
    give(std::move(last));
  } else if (mail.next && *mail.next != wanted_) {
    if (mail.next->shard != wanted_.shard) shared_.fresh.forget();
    give(std::move(*mail.next));
  }
}

void engine::give(orders next) {
  wanted_ = std::move(next);
  obeyed_ = in_effect_ = false;
  fence_ = {};
  shared_.events.wake_by(shared_.now());
}

void engine::survey_workers() {
  if (!surveying_.done()) return;
  if (std::exchange(surveying_, {})) {
    loaded_ = true;
    has_keys_ = survey_->has_keys;
    shared_.floor = survey_->floor;
  }
  if (!shared_.events.reached(next_survey_)) return;
  const bool store_loaded = shared_.store.loaded();
  next_survey_ = shared_.now() + (store_loaded ? heartbeat_interval : 5ms);
  shared_.events.wake_by(next_survey_);
  if (!store_loaded) return;

  survey_ = std::make_shared<survey>();
  surveying_ = shared_.workers.visit([found = survey_](station& there) {
    if (there.data().stats().keys > 0) found->has_keys = true;
    const storage::unix_ms floor = there.data().expiry_floor();
    storage::unix_ms least = found->floor;
    while (floor < least && !found->floor.compare_exchange_weak(least, floor)) {
    }
  });
}

void engine::follow_orders() {
  if (role_ && !retiring_ && !obeyed_) {
    obeyed_ = role_->obey(wanted_);
    retiring_ = !obeyed_;
    if (retiring_) duty_ = duty::hold;
  }
  if (retiring_ && role_->retire()) {
    retiring_ = false;
    leader_ = nullptr;
    role_.reset();
  }
  if (!role_ && !std::exchange(obeyed_, true)) {
    if (wanted_.what == duty::follow) {
      role_ = std::make_unique<follower>(shared_, wanted_);
    } else if (wanted_.what != duty::hold) {
      auto made = std::make_unique<leader>(shared_, wanted_);
      leader_ = made.get();
      role_ = std::move(made);
    }
  }
  if (role_ && !retiring_) role_->step();

  const bool in_sync = shared_.fresh.in_sync(shared_.now());
  if (!shared_.allowed.leading) shared_.allow({.replica_reads = in_sync});
  if (std::exchange(was_in_sync_, in_sync) != in_sync && wanted_.what == duty::follow) {
    in_sync ? shared_.options.inform("in sync: serving replica reads")
            : shared_.options.warn("no longer in sync: refusing replica reads");
  }

  if (in_effect_ || !obeyed_ || (role_ && !role_->settled())) return;
  if (!fence_) fence_ = shared_.workers.fence();
  in_effect_ = fence_.done();
  if (!in_effect_ || ending_ != ending::not_yet) return;
  serial_ = wanted_.serial;
  duty_ = wanted_.what;
}

void engine::wind_down(const report& now) {
  if (!loaded_ || (ending_ == ending::holding && in_effect_)) {
    ending_ = ending::over;
  } else if (ending_ == ending::catching_up) {
    const bool caught_up =
        in_effect_ && std::ranges::all_of(now.confirmed, [&](std::uint64_t offset) {
          return offset == now.brief.at.offset;
        });
    if (!caught_up && !shared_.events.reached(catch_up_by_)) return;
    ending_ = ending::holding;
    give({});
  }
}

// True when it has been passed on, or is over.
bool engine::greet(std::unique_ptr<peer_link>& link) {
  const auto pass_on = [&](const auto& request) {
    if (request && leader_ != nullptr) return leader_->admit(std::move(link), *request);
    link->refuse("it does not lead", true);
  };
  const auto got = link->next();
  if (!got) {
    if (link->problem().empty()) return false;
    shared_.options.warn("closed a link from another node: " + link->problem());
  } else if (got->kind == frame_kind::follow_request) {
    pass_on(link->read<follow_request>(*got));
  } else if (got->kind == frame_kind::move_request) {
    pass_on(link->read<move_request>(*got));
  } else if (link->read<question>(*got)) {
    link->send(standing{own_standing()});
    link->flush();
  }
  return true;
}

peer_standing engine::own_standing() {
  const report now = describe();
  return {.id = shared_.server.self().id,
          .loaded = now.brief.loaded,
          .failed = now.brief.failed,
          .has_keys = now.brief.has_keys,
          .what = duty_,
          .ordered_term = wanted_.in_term,
          .copy = now.brief.copy,
          .at = now.brief.at,
          .history = now.full.history,
          .previous_history = now.full.previous_history};
}

// True when it has been answered.
bool engine::ask(asking& each) {
  if (!each.link) {
    each.link = each.dial.step();
    if (each.link) each.link->send(question());
  }
  std::optional<standing> answer;
  if (each.link) {
    each.link->flush();
    if (const auto got = each.link->next()) answer = each.link->read<standing>(*got);
  }
  const std::string& problem = each.link ? each.link->problem() : each.dial.problem();
  if (answer) {
    each.then(answer->said);
  } else if (!problem.empty()) {
    each.then({.problem = problem});
  }
  return answer || !problem.empty();
}

report engine::describe() {
  const ledger& books = shared_.books;
  const bool in_sync = shared_.allowed.replica_reads;
  const position at = books.copy == copy_state::filling ? position() : books.at();
  report now{.brief = {.serial = serial_,
                       .loaded = loaded_,
                       .failed = shared_.store.failure().has_value(),
                       .has_keys = has_keys_,
                       .copy = books.copy,
                       .at = at,
                       .in_sync = in_sync}};
  details& full = now.full;
  full.what = wanted_.what;
  full.copy = books.copy;
  full.at = at;
  const lineage line = books.entered();
  full.history = line.last().id;
  full.previous_history = line.previous();
  if (line.previous() != history_id::none) full.previous_end = line.last().start;
  full.backlog_first_offset = shared_.stream.begin();
  full.backlog_bytes = shared_.stream.end() - full.backlog_first_offset;
  full.backed_up = shared_.stream.backed_up();
  full.in_sync = in_sync;
  full.link.lag = shared_.fresh.lag(shared_.now());
  full.counts = shared_.counts;
  if (role_) role_->describe(now);
  return now;
}

// A write that follows others closely waits a moment, and leaves with the next ones: waking this
// thread for each would cost the workers more than the writes do.
void engine::plan_sleep(std::uint64_t end_before) {
  const bool moving = std::exchange(last_end_, end_before) != end_before;
  if (!shared_.stream.has_readers()) return;
  if (moving && !shared_.notices.awaited()) {
    shared_.events.wake_by(shared_.now() + 1ms);
  } else if (!shared_.stream.watch(end_before)) {
    shared_.events.wake_by(shared_.now());
  }
}

}  // namespace slotwise::replication
