// Clients that keep a store busy with random work, and the model abreast of it.
#include "server/storage/store_clients.hpp"

#include <array>
#include <utility>

#include <slotwise/proto/text.hpp>

#include "server/storage/partition_parts.hpp"

namespace slotwise::test {

using storage::outcome;

store_clients::store_clients(running_store& store, store_model& model, dice& random,
                             const command_mix& mix, const storage::unix_ms& clock,
                             client_counts& counts)
    : store_(store),
      model_(model),
      random_(random),
      mix_(mix),
      clock_(clock),
      counts_(counts),
      concurrency_(random.between(1, 12)),
      durable_percent_(std::array{0, 2, 20, 100}.at(random.below(4))),
      evicted_(store.workers()) {
  store_.after_poll = [this](std::size_t worker) { note_evictions(worker); };
}

void store_clients::step() {
  for (auto more = random_.between(0, concurrency_); more > clients_.size(); --more) begin();
  advance_all();
}

void store_clients::drain() {
  store_.turn_until("the last clients", [&] {
    advance_all();
    return clients_.empty();
  });
}

void store_clients::begin() {
  const bool flushes = random_.one_in(1500);
  if (flushes || random_.one_in(200)) {
    const std::size_t worker = random_.below(store_.workers());
    clients_.emplace_back(store_.worker(worker), worker, flushes ? job::flush : job::scan, clock_)
        .scan_version = model_.version();
    return;
  }
  random_command command(random_, mix_, clock_);
  storage::partition& owner = store_.owner(command.slot());
  client& one =
      clients_.emplace_back(owner, store_.worker_of(command.slot()), job::command, clock_);
  if (random_.one_in(10)) owner.prefetch(one.from.loaded, command.slot(), command.first_key());
  one.command = std::move(command);
}

void store_clients::advance_all() {
  clients_.remove_if([&](client& one) {
    if (clock_ - one.since > storage::unix_ms{running_store::patience_turns}) {
      throw broken_promise("a client is stuck");
    }
    if (!one.from.may_run) return random_.one_in(2000);  // It disconnects.
    return !random_.one_in(5) && advance(one);
  });
}

bool store_clients::advance(client& one) {
  switch (one.doing) {
    case job::command: return run_command(one);
    case job::durability: return await_durability(one);
    case job::flush: return flush(one);
    case job::scan: break;
  }
  return scan(one);
}

bool store_clients::run_command(client& one) {
  random_command& command = *one.command;
  const outcome result =
      store_.attempt(one.from, command.slot(),
                     [&](storage::transaction& changes) { command.run(changes, model_); });
  if (result != outcome::done) return refused(one, result, command.written_bytes());
  return committed(one, store_.worker(one.worker).last_change(command.slot()), command.changed());
}

bool store_clients::flush(client& one) {
  storage::partition& owner = store_.worker(one.worker);
  const outcome result = owner.flush(one.from.loaded);
  if (result != outcome::done) return refused(one, result, 0);
  key_changes all;
  for (const auto& each : model_.live(one.worker)) all[each.first] = std::nullopt;
  ++counts_.flushes;
  return committed(one, owner.last_frame(), all);
}

bool store_clients::committed(client& one, storage::frame_number frame,
                              const key_changes& changes) {
  if (!changes.empty()) {
    model_.commit(one.worker, frame, changes);
    ++counts_.commits;
  }
  one.from.loaded.clear();
  one.doing = job::durability;
  one.frame = frame;
  return random_.below(100) >= durable_percent_;
}

bool store_clients::await_durability(client& one) {
  const outcome result = store_.worker(one.worker).make_durable(one.frame, one.from.loaded);
  if (result != outcome::done) return refused(one, result, 0);
  model_.mark_durable(one.worker, one.frame);
  ++counts_.durable_replies;
  return true;
}

bool store_clients::scan(client& one) {
  constexpr auto last = static_cast<hash_slot>(slot_count - 1);
  std::map<std::string, int> visits;
  std::optional<storage::scan_position> next;
  const auto visit = [&](std::string_view key, storage::value_type type) {
    const auto state = model_.find(std::string(key));
    if (!state || state->type != type) {
      throw broken_promise("a scan shows " + proto::printable(key, 40) + " as it is not");
    }
    ++visits[std::string(key)];
  };
  const outcome result =
      store_.attempt(one.from, static_cast<hash_slot>(one.worker), [&](auto& reading) {
        next = reading.scan(one.cursor, last, 1 + one.scan_version % 40, visit);
      });
  if (result != outcome::done) return refused(one, result, 0);
  one.from.loaded.clear();
  for (const auto& [key, times] : visits) one.visits[key] += times;
  if (next) {
    one.cursor = *next;
    return false;
  }
  for (const auto& [key, state] : model_.live(one.worker)) {
    if (!model_.present_since(key, one.scan_version) || one.visits[key] == 1) continue;
    throw broken_promise("a scan showed " + proto::printable(key, 40) + ' ' +
                         std::to_string(one.visits[key]) + " times");
  }
  ++counts_.scans;
  return true;
}

bool store_clients::refused(client& one, outcome result, std::size_t written_bytes) {
  if (result == outcome::again) {
    one.from.may_run = false;
    return false;
  }
  if (result == outcome::read_only && store_.whole().failure()) return true;
  if (result == outcome::unreadable && excused.reads_fail) return true;

  const storage::partition_parts& parts = store_.worker(one.worker).parts();
  const std::uint64_t live = parts.index.live_in_store();
  const std::uint64_t limit = store_.whole().space().limit_bytes;
  if (result == outcome::full && written_bytes > 0) {
    ++counts_.refused_as_full;
    // A record may count twice, and a command has a few dozen at most.
    const std::uint64_t needed = 2 * written_bytes + 4096;
    const std::uint64_t kept = parts.store.pool.evicting() ? limit / 10 : live;
    if (excused.file_system_is_full || kept + needed > limit) return true;
  }
  throw broken_promise("a write of " + std::to_string(written_bytes) + " bytes was refused as " +
                       std::string(name_of(result)) + " with " + std::to_string(live) + " of " +
                       std::to_string(limit) + " in use");
}

void store_clients::note_evictions(std::size_t worker) {
  storage::partition& owner = store_.worker(worker);
  const std::uint64_t total =
      owner.parts().stats.evicted_keys;  // `stats()` goes through all slots.
  const std::uint64_t evicted = total - std::exchange(evicted_[worker], total);
  if (evicted == 0) return;
  key_changes gone;
  caller from(owner);
  for (const auto& each : model_.live(worker)) {
    const std::string& key = each.first;
    if (!storage::transaction(owner, slot_of(key), from.loaded, clock_).find(key)) gone[key] = {};
  }
  if (gone.size() > evicted) throw broken_promise("more keys are gone than were evicted");
  model_.evict(worker, owner.last_frame(), gone);
}

}  // namespace slotwise::test
