// Choosing faults, and inflicting them.
#include "sim/random/havoc.hpp"

#include "sim/model/wire.hpp"
#include "sim/random/workload.hpp"

namespace slotwise::sim {

havoc::havoc(cluster& servers, client& subject, std::vector<hash_slot> hot_slots)
    : cluster_(servers),
      world_(servers.surroundings()),
      luck_(world_.luck),
      client_(subject),
      slots_(std::move(hot_slots)) {}

// A run has only some kinds of fault, so that these come often enough to meet each other.
void havoc::start(time_point end) {
  const std::size_t rarity = 1 + luck_.below(5);
  while (faults_.empty()) {
    for (const fault kind :
         {&havoc::crash, &havoc::freeze, &havoc::partition, &havoc::lose_zone, &havoc::lose_replies,
          &havoc::slow_down, &havoc::refuse_commands, &havoc::refuse_connections,
          &havoc::give_partial_maps, &havoc::reset_connection, &havoc::silence_connection,
          &havoc::fail_over, &havoc::migrate_by_key, &havoc::migrate_at_once,
          &havoc::stall_client}) {
      if (luck_.one_in(rarity)) faults_.push_back(kind);
    }
  }
  end_ = end;
  pause_ = luck_.one_of<duration>({60ms, 200ms, 800ms});
  strike();
}

bool havoc::over() const noexcept {
  return world_.now() >= end_ && afflicted_.empty() && cluster_.migrations.empty() &&
         !client_.stalled();
}

void havoc::strike() {  // NOLINT(misc-no-recursion): each round is an event of its own
  if (world_.now() >= end_) return;
  (this->*faults_[luck_.below(faults_.size())])();
  world_.after(luck_.between({}, pause_), [this] { strike(); });
}

server& havoc::any_server() {
  if (luck_.one_in(2)) return cluster_.primary_of(any_slot());
  return cluster_.at(luck_.below(cluster_.size()));
}

hash_slot havoc::any_slot() { return slots_[luck_.below(slots_.size())]; }
std::size_t havoc::any_shard() { return luck_.below(cluster_.truth().primaries.size()); }

duration havoc::any_length() {
  return luck_.between(1ms, luck_.one_of<duration>({20ms, 300ms, 1500ms, 5s}));
}

void havoc::afflict(server& victim, const std::string& name, const ailments& what) {
  if (!afflicted_.insert(victim.index()).second) return;
  const std::string who = "server " + std::to_string(victim.index());
  const duration length = any_length();
  world_.note("fault: " + who + ' ' + name + " for " + format_duration(length));
  victim.set(what);
  if (!victim.in_touch() && luck_.one_in(2)) {
    world_.after(luck_.between({}, length), [this, &victim] { replace_if_primary(victim); });
  }
  world_.after(length, [this, &victim, who, down = what.down] {
    if (down && luck_.one_in(5)) cluster_.rename(victim);
    if (down && luck_.one_in(5)) cluster_.readdress(victim);
    world_.note("fault: " + who + " is well, at " + victim.info().endpoint.host);
    cluster_.heal(victim, luck_.one_of<duration>({0ms, 50ms}));
    afflicted_.erase(victim.index());
  });
}

void havoc::replace_if_primary(server& victim) {
  const layout& truth = cluster_.truth();
  const std::size_t heir =
      truth.shard_of(victim.index()) * truth.copies + luck_.below(truth.copies);
  if (!truth.is_primary(victim.index()) || truth.is_primary(heir)) return;
  if (!cluster_.at(heir).in_touch()) return;
  world_.note("fault: server " + std::to_string(heir) + " is promoted");
  cluster_.promote({heir});
}

void havoc::crash() { afflict(any_server(), "is down", {.down = true}); }
void havoc::freeze() { afflict(any_server(), "is frozen", {.frozen = true}); }
void havoc::partition() { afflict(any_server(), "is cut off", {.cut_off = true}); }
void havoc::lose_replies() { afflict(any_server(), "is muted", {.muted = true}); }
void havoc::refuse_connections() { afflict(any_server(), "is full", {.full = true}); }
void havoc::fail_over() { replace_if_primary(any_server()); }

void havoc::lose_zone() {
  const std::string zone = any_server().info().zone;
  for (server& each : cluster_.servers()) {
    if (each.info().zone == zone) afflict(each, "has lost power", {.down = true, .cut_off = true});
  }
}

void havoc::slow_down() {
  server& victim = any_server();
  afflict(victim, "is slow", {.lag = luck_.between(5ms, 400ms)});
}

void havoc::refuse_commands() {
  const std::string refusal = luck_.one_of(
      {"LOADING Valkey is loading the dataset in memory", "CLUSTERDOWN The cluster is down",
       "CLUSTERDOWN Hash slot not served", "MASTERDOWN Link with MASTER is down",
       "READONLY You can't write against a read only replica."});
  afflict(any_server(), "says " + refusal, {.refusal = refusal});
}

void havoc::give_partial_maps() {
  server& victim = any_server();
  afflict(victim, "gives partial maps", {.shards_known = any_shard()});
}

void havoc::reset_connection() {
  const auto wires = any_server().connections();
  if (wires.empty()) return;
  world_.note("fault: a connection is reset");
  wires[luck_.below(wires.size())]->reset();
}

void havoc::silence_connection() {
  const auto wires = any_server().connections();
  if (wires.empty()) return;
  world_.note("fault: a connection goes silent");
  wires[luck_.below(wires.size())]->go_silent();
}

void havoc::migrate_by_key() {
  const hash_slot slot = any_slot();
  const migration move{.source = cluster_.truth().owners[to_index(slot)], .target = any_shard()};
  if (move.source == move.target || !cluster_.migrations.try_emplace(slot, move).second) return;
  world_.note("fault: " + key_in(slot) + " starts moving to shard " + std::to_string(move.target));
  step_migration(slot, 0);
}

// Each key moves; then the target takes the slot; then the source hears of it.
void havoc::step_migration(hash_slot slot, std::size_t step) {  // NOLINT(misc-no-recursion)
  migration& move = *cluster_.migration_of(slot);
  if (step < workload::keys_per_slot) {
    move.moved.insert(workload::key(slot, step));
  } else if (step == workload::keys_per_slot && !luck_.one_in(4)) {
    const auto target = static_cast<std::uint16_t>(move.target);
    cluster_.change([&](layout& next) { next.owners[to_index(slot)] = target; },
                    {cluster_.truth().primaries[target]});
  } else {
    const bool done = step > workload::keys_per_slot;
    world_.note("fault: " + key_in(slot) + (done ? " has moved" : " stays after all"));
    cluster_.at(cluster_.truth().primaries[move.source]).learn(cluster_.published());
    cluster_.migrations.erase(slot);
    return;
  }
  world_.after(luck_.between({}, luck_.one_of<duration>({2ms, 200ms})),
               [this, slot, step] { step_migration(slot, step + 1); });
}

void havoc::migrate_at_once() {
  const hash_slot first = any_slot();
  const auto last =
      static_cast<hash_slot>(std::min(slot_count - 1, to_index(first) + luck_.below(200)));
  if (cluster_.migrations.lower_bound(first) != cluster_.migrations.upper_bound(last)) return;
  const std::size_t shard = any_shard();
  world_.note("fault: " + key_in(first) + " moves at once to shard " + std::to_string(shard));
  cluster_.reassign({first, last}, shard);
}

void havoc::stall_client() {
  const duration length = luck_.between(1ms, 300ms);
  world_.note("fault: the client stalls for " + format_duration(length));
  client_.stall(length);
}

}  // namespace slotwise::sim
