// Drives one member as the server's thread does, over a network that loses and delays.
#include <ctime>

#include "server/control/world.hpp"

namespace slotwise::test {
namespace {

using std::chrono::nanoseconds;

nanoseconds cpu_time() {
  timespec spent{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
  return std::chrono::seconds(spent.tv_sec) + nanoseconds(spent.tv_nsec);
}

/// Does `work`, and tells whoever measures.
template <class Work>
void measured(const world& in, const host& on, const Work& work) {
  const nanoseconds before = in.on_work ? cpu_time() : nanoseconds();
  work();
  if (in.on_work) in.on_work(on, cpu_time() - before);
}

time_point clock_of(const world& in, const host& on) {
  const auto ticks = static_cast<double>(in.now.time_since_epoch().count()) * on.clock_rate;
  return time_point(nanoseconds(static_cast<std::int64_t>(ticks)));
}

}  // namespace

process::process(world& in, host& on)
    : member(on.info, control::run_id{in.random() | 1U}),
      service(on.info.id, on.disk,
              {.send = [this](const node_id& to, const auto& what) { send(to, what); },
               .confirmed = [&in](std::uint32_t write) { in.confirmed.insert(write); },
               .random = [&in] { return in.random(); }},
              clock_of(in, on)),
      world_(in),
      host_(on) {
  later({}, [this] { step(); });
  later(on.load_time, [this] {
    service.load();
    tick();
    step();
  });
}

time_point process::now() const { return clock_of(world_, host_); }

bool process::can_acknowledge(std::size_t sample) const {
  return owned_[sample] && now() < acknowledge_until_ && service.takes_writes(sample);
}

void process::later(nanoseconds delay, std::function<void()> what) {
  world_.after(delay, [this, alive = std::weak_ptr(alive_), what = std::move(what)] {
    if (alive.expired()) return;
    if (frozen) return postponed_.push_back(what);
    what();
  });
}

void process::thaw() {
  frozen = false;
  for (auto& what : std::exchange(postponed_, {})) later({}, std::move(what));
}

void process::tick() {
  service.tick(now());
  later(milliseconds(100), [this] { tick(); });
}

void process::send(const node_id& to, const model_service::message& what) {
  for (host& peer : world_.hosts) {
    if (peer.info.id != to || !peer.running || host_.cut_from.contains(&peer)) continue;
    time_point& arrival = arrivals_[&peer];
    arrival = std::max(arrival, world_.now + world_.link_delay + world_.latency());
    process* receiver = peer.running.get();
    receiver->later(arrival - world_.now,
                    [receiver, what] { what(receiver->service, receiver->now()); });
  }
}

void process::step() {
  control::actions todo;
  measured(world_, host_, [&] { todo = member.step(service.status(now()), now()); });
  carry_out(todo);
  call_etcd(todo);
  world_.check_owners();
  if (todo.finished) {
    later({}, [this] {
      service.close();
      world_.note(host_.info.endpoint.to_string() + " has stopped");
      host& self = host_;
      for (host& peer : world_.hosts) {
        if (peer.running) peer.running->service.hang_up(self.info.id);
      }
      self.running.reset();
    });
  } else if (todo.wake_at < wake_at_) {
    wake_at_ = todo.wake_at;
    const auto ticks = static_cast<double>((todo.wake_at - now()).count()) / host_.clock_rate;
    later(nanoseconds(static_cast<std::int64_t>(ticks) + 1000), [this, wake = ++wakes_] {
      if (wake != wakes_) return;
      wake_at_ = time_point::max();
      step();
    });
  }
}

void process::carry_out(const control::actions& todo) {
  for (const control::log_line& line : todo.log) {
    world_.note(host_.info.endpoint.to_string() + ' ' + host_.id().substr(0, 8) + ": " + line.text);
  }
  if (todo.description) {
    description = *todo.description;
    owned_.reset();
    for (const server::shard_description& shard : description.shards) {
      if (shard.primary().id != host_.info.id) continue;
      for (std::size_t n = 0; n < sample_count; ++n) owned_[n] = has_sample(shard.slots, n);
    }
  }
  acknowledge_until_ = todo.acknowledge_until;
  if (todo.orders) orders_ = todo.orders;
  if (!orders_ || !service.loaded()) return;
  later(std::chrono::microseconds(world_.below(3000)), [this] {
    if (!orders_) return;
    service.obey(*std::exchange(orders_, std::nullopt), now());
    world_.check_owners();
    if (world_.on_milestone) world_.after({}, world_.on_milestone);
    step();
  });
}

/// The question may reach etcd after the asker has given up, or has died.
template <class Answer, class Ask, class Tell>
void process::ask(milliseconds timeout, const Answer& otherwise, const Ask& question,
                  const Tell& answer) {
  const auto tell = [this, answer, told = std::make_shared<bool>()](const Answer& what) {
    if (std::exchange(*told, true)) return;
    measured(world_, host_, [&] { answer(what); });
    step();
  };
  later(timeout, [tell, otherwise] { tell(otherwise); });
  if (host_.cut_from_etcd) return;
  world_.after(world_.latency(),
               [this, &w = world_, alive = std::weak_ptr(alive_), question, tell] {
                 if (!w.etcd_up) return;
                 Answer what = question();
                 w.etcd_changed();
                 if (alive.expired() || host_.cut_from_etcd) return;
                 later(w.latency(), [tell, what = std::move(what)] { tell(what); });
               });
}

void process::call_etcd(const control::actions& todo) {
  using control::keep_alive_result;
  world& w = world_;
  if (todo.load) {
    watched_.reset();
    ++watches_;
    delivering_ = watch_is_dead = false;
    ask(
        milliseconds(2000), std::optional<etcd::snapshot>(),
        [&w, fails = host_.loads_fail, prefix = *todo.load] {
          return fails ? std::nullopt : std::optional(w.etcd.read(prefix));
        },
        [this, prefix = *todo.load](const std::optional<etcd::snapshot>& all) {
          member.on_snapshot(all);
          if (!all) return;
          watched_ = prefix;
          watch_at_ = all->at;
          pump_watch();
        });
  }
  if (todo.grant) {
    ask(
        milliseconds(700), etcd::lease_id::none,
        [&w, length = *todo.grant] { return w.etcd.grant(length, w.now); },
        [this](etcd::lease_id lease) { member.on_granted(lease); });
  }
  if (todo.keep_alive) {
    ask(
        milliseconds(700), keep_alive_result::unknown,
        [&w, lease = *todo.keep_alive] {
          return w.etcd.keep_alive(lease, w.now) ? keep_alive_result::kept
                                                 : keep_alive_result::ended;
        },
        [this](keep_alive_result result) { member.on_kept_alive(result); });
  }
  if (todo.revoke) {
    ask(
        milliseconds(700), false, [&w, lease = *todo.revoke] { return w.etcd.revoke(lease), true; },
        [](bool /*done*/) {});
  }
  for (const control::numbered_transaction& each : todo.transactions) {
    ask(
        milliseconds(1500), etcd::outcome{}, [&w, body = each.body] { return w.etcd.commit(body); },
        [this, id = each.id](const etcd::outcome& outcome) { member.on_outcome(id, outcome); });
  }
}

void process::pump_watch() {
  if (!watched_ || delivering_ || watch_at_ == world_.etcd.revision()) return;
  delivering_ = true;
  // A batch at a time, of no more than etcd had when it was sent.
  later(world_.latency(), [this, watch = watches_, until = world_.etcd.revision()] {
    if (watch != watches_) return;
    delivering_ = false;
    if (watch_is_dead || host_.cut_from_etcd || !world_.etcd_up) return;
    while (watched_ && watch_at_ < until) {
      const std::optional<etcd::changes> news = world_.etcd.next_after(watch_at_, *watched_);
      if (!news) {
        watched_.reset();
        member.on_watch_lost();
        break;
      }
      watch_at_ = news->through;
      if (news->events.empty()) continue;
      measured(world_, host_, [&] { member.on_changes(*news); });
      // So that the watch may break between any two revisions.
      if (world_.late_one_in != 0 && world_.one_in(2)) break;
    }
    step();
    pump_watch();
  });
}

}  // namespace slotwise::test
