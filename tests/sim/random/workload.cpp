// Making up calls, and entering each in the ledger.
#include "sim/random/workload.hpp"

#include <slotwise/wait.hpp>
#include <slotwise/watch.hpp>

namespace slotwise::sim {
namespace {

constexpr auto wait_limit = std::chrono::milliseconds(50);

}  // namespace

workload::workload(cluster& servers, client& subject, ledger& books)
    : cluster_(servers), world_(servers.surroundings()), client_(subject), ledger_(books) {
  slots_.resize(1 + world_.luck.below(8));
  for (hash_slot& slot : slots_) slot = static_cast<hash_slot>(world_.luck.below(slot_count));
}

std::string workload::key(hash_slot slot, std::size_t index) {
  return '{' + key_in(slot) + '}' + std::to_string(index);
}

void workload::start(time_point end) {
  end_ = end;
  pause_ = world_.luck.one_of<duration>({20ms, 60ms, 200ms});
  threads_.resize(world_.luck.one_of<std::size_t>({0, 0, 2, 9}));
  client_.threads = std::max<std::size_t>(1, threads_.size());
  for (const char& thread : threads_) run_thread(&thread);
  burst();
}

// NOLINTBEGIN(misc-no-recursion): each round is an event of its own

void workload::burst() {
  if (world_.now() >= end_) return;
  dice& luck = world_.luck;
  const client::caller from{.ticket = luck.one_in(8) ? ++tickets_ : 0};
  for (std::size_t left = 1 + luck.below(luck.one_in(20) ? 60 : 5); left > 0; --left) {
    submit(any_call(), from, [this](bool /*succeeded*/) {
      // Handlers start and cancel calls too.
      if (world_.now() < end_ && world_.luck.one_in(8)) submit(any_call(), {}, {});
      if (tickets_ > 0 && world_.luck.one_in(100)) client_.engine().cancel(tickets_);
    });
  }
  if (from.ticket != 0) {
    world_.after(luck.between({}, luck.one_of<duration>({0ms, 1ms, 200ms})),
                 [this, from] { client_.engine().cancel(from.ticket); });
  }
  // Bursts that follow each other within a round trip are the ones that could overtake.
  world_.after(luck.between({}, luck.one_in(2) ? 4 * cluster_.latency : 2 * pause_),
               [this] { burst(); });
}

void workload::run_thread(const void* thread) {
  if (world_.now() >= end_) return;
  const auto missing = std::make_shared<std::size_t>(1 + world_.luck.below(3));
  for (std::size_t left = *missing; left > 0; --left) {
    submit(any_call(), {.parked_thread = thread}, [this, thread, missing](bool /*succeeded*/) {
      if (--*missing > 0) return;
      world_.after(world_.luck.between(1ms, 8 * pause_), [this, thread] { run_thread(thread); });
    });
  }
}

// NOLINTEND(misc-no-recursion)

void workload::probe(std::function<void(bool)> done) {
  const std::string target = key(slots_[probes_ / 2 % slots_.size()], 0);
  const bool write = probes_++ % 2 == 0;
  submit(write ? increment(target) : read(target, client_.settings().read), {}, std::move(done));
}

workload::plan workload::any_call() {
  dice& luck = world_.luck;
  const hash_slot slot = slots_[luck.below(slots_.size())];
  const std::string target = key(slot, luck.below(keys_per_slot));
  const read_policy policy =
      luck.one_in(4) ? static_cast<read_policy>(luck.below(4)) : client_.settings().read;
  plan next = luck.one_in(6)   ? rare_call(slot, target)
              : luck.one_in(6) ? compound_call(slot, target)
              : luck.one_in(2) ? increment(target)
                               : read(target, policy);
  if (luck.one_in(10)) {
    const auto timeout = luck.one_of<duration>({0ms, 1ms, 20ms, 4s});
    next.work.timeout(timeout);
    next.terms.timeout += timeout - client_.settings().timeout;
  }
  return next;
}

workload::plan workload::read(const std::string& key, read_policy policy) const {
  const bool fresh = policy == read_policy::primary;
  return {cmd::call("HGET", key, mark()).read(policy),
          {.key = key,
           .needs_primary = fresh,
           .ordered = fresh,
           .timeout = client_.settings().timeout}};
}

workload::plan workload::increment(const std::string& key) const {
  return {cmd::call("HINCRBY", key, mark(), ledger_.next_number()),
          {.key = key,
           .at_most_once = true,
           .needs_primary = true,
           .ordered = true,
           .timeout = client_.settings().timeout}};
}

workload::plan workload::rare_call(hash_slot slot, const std::string& key) {
  dice& luck = world_.luck;
  promise write = increment(key).terms;
  const promise keyless{.timeout = write.timeout};
  switch (luck.below(7)) {
    case 0:
      write.at_most_once = false;
      return {cmd::call("HSET", key, mark(), std::string(luck.below(3000), 'v')).idempotent(),
              write};
    case 1: return {cmd::call("SMOVE", key, workload::key(slot, 0), mark()), write};
    case 2: return {cmd::call("LPUSH", key, mark()), write};
    case 3:
      write.ordered = false;
      write.timeout += 100ms;
      return {cmd::call("BLPOP", key, workload::key(slot, 0) + mark(), "0.1"), write};
    case 4: return {cmd::call("ECHO", mark()), keyless};
    case 5: return {cmd::call("KEYS", mark()), keyless};
    default:
      const address node = cluster_.at(luck.below(cluster_.size())).info().endpoint;
      return {cmd::call("HGET", key, mark()).on(node), keyless};
  }
}

workload::plan workload::compound_call(hash_slot slot, const std::string& key) {
  promise write = increment(key).terms;
  const std::string other = workload::key(slot, world_.luck.below(keys_per_slot));
  const auto both = [&](std::string_view name) {
    return cmd::transaction(cmd::call(name, key, mark(), "v"), cmd::call(name, other, mark(), "v"))
        .as<reply>();
  };
  switch (world_.luck.below(5)) {
    case 0: return {both("HSETNX"), write};
    case 1: {
      auto by_hash = cmd::call("EVALSHA", "hash", 1, key, mark());
      detail::access::request_of(by_hash).attach(
          std::make_shared<detail::script_text>(detail::script_text{"source", "hash"}));
      return {by_hash, write};
    }
    case 2:
      write.ordered = false;
      write.has_unnumbered_steps = true;
      return {both("HDEL"), write, wrapping::watch};
    default:
      write.ordered = false;
      write.timeout += wait_limit;
      return {world_.luck.one_in(2) ? both("HSETNX") : increment(key).work, write, wrapping::wait};
  }
}

void workload::submit(plan next, client::caller from, std::function<void(bool)> done) {
  const std::uint64_t number = ledger_.next_number();
  const std::string_view wire = detail::access::request_of(next.work).wire();
  const std::string_view name = wire.substr(8, wire.find('\r', 8) - 8);
  world_.note(mark() + " begins: " + std::string(name) + ' ' + next.terms.key +
              (next.terms.ordered ? ", ordered" : ""));
  const auto read = cmd::call("HEXISTS", next.terms.key, number);
  ledger_.begin(std::move(next.terms), client_.time_stalled());
  auto finish = [this, number, done = std::move(done)](const result<reply>& outcome) {
    ledger_.end(number, outcome, client_.time_stalled());
    if (done) done(outcome.has_value());
  };
  if (next.inside == wrapping::watch) {
    const auto timeout = detail::access::request_of(next.work).overrides.timeout;
    const auto decide = [work = next.work](const reply& /*found*/) { return work; };
    client_.exec(cmd::watch(read).then(decide).attempts(3).timeout(timeout), finish, from);
  } else if (next.inside == wrapping::wait) {
    client_.exec(
        cmd::wait(std::move(next.work), static_cast<std::uint32_t>(number), wait_limit),
        [finish](const auto& ended) { finish(ended.outcome); }, from);
  } else {
    client_.submit(std::move(next.work), std::move(finish), from);
  }
}

}  // namespace slotwise::sim
