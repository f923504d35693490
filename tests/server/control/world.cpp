// The simulation's clock, its faults, and its checks.
#include "server/control/world.hpp"

#include <stdexcept>

#include <fmt/core.h>

namespace slotwise::test {
namespace {

namespace keys = control::keys;

constexpr time_point epoch{std::chrono::hours(1)};

}  // namespace

world::world(std::uint64_t seed) : random(seed), now(epoch) {
  expire_leases();
  write_something();
}

void world::expire_leases() {
  if (etcd_up) etcd.expire(now);
  etcd_changed();
  after(milliseconds(500), [this] { expire_leases(); });  // As often as etcd looks.
}

void world::write_something() {
  const std::size_t sample = below(sample_count);
  if (host* h = owner(sample); writing && h != nullptr && !h->running->frozen) {
    h->running->service.write(sample, ++last_write_, h->running->now());
    acknowledged.insert(last_write_);
  }
  // Most closely while something is being handed over, where a write is easiest to lose.
  const bool busy = writing && std::ranges::any_of(state().shards(), [](const auto& entry) {
                      return entry.second.handover || entry.second.move;
                    });
  after(milliseconds(1 + below(busy ? 20 : 150)), [this] { write_something(); });
}

void world::note(const std::string& text) {
  trace << fmt::format("{:8.3f} {}\n", std::chrono::duration<double>(now - epoch).count(), text);
}

std::chrono::nanoseconds world::latency() {
  if (late_one_in != 0 && one_in(late_one_in)) return milliseconds(below(one_in(4) ? 4000 : 400));
  return std::chrono::microseconds(200 + below(5000));
}

void world::after(std::chrono::nanoseconds delay, std::function<void()> what) {
  agenda_.emplace(now + delay, std::move(what));
}

void world::run_for(milliseconds span) {
  const time_point end = now + span;
  while (agenda_.begin()->first <= end) {
    const auto next = agenda_.extract(agenda_.begin());
    now = std::max(now, next.key());
    next.mapped()();
  }
  now = end;
}

bool world::run_until(const std::function<bool()>& done, milliseconds limit) {
  const time_point start = now;
  while (!done()) {
    if (now - start >= limit) return false;
    run_for(milliseconds(now - start < milliseconds(200) ? 2 : 50));
  }
  return true;
}

void world::etcd_changed() {
  const bool changed = std::exchange(announced_, etcd.revision()) != etcd.revision();
  if (changed && on_milestone) after({}, on_milestone);
  for (host& h : hosts) {
    if (h.running) h.running->pump_watch();
  }
}

const control::cluster_state& world::state() {
  while (state_.revision() != etcd.revision()) {
    if (const auto news = etcd.next_after(state_.revision(), "")) {
      state_.apply(*news);
    } else {
      state_.load(etcd.read());
    }
  }
  return state_;
}

host& world::add_host(std::string zone, std::string id) {
  host& h = hosts.emplace_back();
  if (id.empty()) id = server::derived_id(std::to_string(++last_name_));
  h.info = {{std::move(id)}, {fmt::format("h{}", hosts.size()), 7000}, "", std::move(zone)};
  return h;
}

host& world::host_of(std::string_view id) {
  const auto found = std::ranges::find(hosts, id, &host::id);
  if (found == hosts.end()) throw std::logic_error(fmt::format("no host has the id {}", id));
  return *found;
}

host* world::controller() {
  for (host& h : hosts) {
    if (h.running && h.running->member.is_controller()) return &h;
  }
  return nullptr;
}

void world::start(host& h) {
  if (h.running) return;
  note("start " + h.info.endpoint.host);
  h.running = std::make_unique<process>(*this, h);
}

void world::kill(host& h) {
  if (!h.running) return;
  note("kill " + h.info.endpoint.host);
  h.running->service.crash();
  h.running.reset();
  for (host& peer : hosts) {
    if (peer.running && !h.cut_from.contains(&peer)) peer.running->service.hang_up(h.info.id);
  }
}

void world::stop(host& h) {
  if (!h.running) return;
  note("stop " + h.info.endpoint.host);
  h.running->later({}, [&p = *h.running] {
    p.member.stop();
    p.step();
  });
}

void world::wipe(host& h, bool keep_id) {
  kill(h);
  note(fmt::format("wipe {}{}", h.info.endpoint.host, keep_id ? ", keeping its id" : ""));
  h.disk = {};
  if (!keep_id) h.info.id.text = server::derived_id(std::to_string(++last_name_));
}

void world::cut(host& a, host& b) {
  note(fmt::format("cut {} from {}", a.info.endpoint.host, b.info.endpoint.host));
  a.cut_from.insert(&b);
  b.cut_from.insert(&a);
}

void world::isolate(host& h) {
  note("isolate " + h.info.endpoint.host);
  h.cut_from_etcd = true;
  for (host& other : hosts) {
    h.cut_from.insert(&other);
    other.cut_from.insert(&h);
  }
}

void world::end_lease(const host& h) {
  note("end the lease of " + h.info.endpoint.host);
  if (const auto* entry = etcd.find(keys::of(keys::live, h.id()))) etcd.revoke(entry->lease);
  etcd_changed();
}

void world::set_etcd_up(bool up) {
  if (std::exchange(etcd_up, up) == up) return;
  note(up ? "etcd is back" : "etcd is down");
  if (up) etcd.extend_leases(now);
}

void world::heal() {
  note("heal");
  late_one_in = 0;
  set_etcd_up(true);
  for (host& h : hosts) {
    h.cut_from_etcd = false;
    h.cut_from.clear();
    start(h);
    h.running->watch_is_dead = false;
    h.running->thaw();
  }
  etcd_changed();
}

std::string world::request(const control::request_record& wish) {
  std::string name = fmt::format("r{}", ++last_name_);
  if (wish.shards.size() < 10) note("request " + name + ' ' + control::encode(wish));
  etcd.commit({{}, {etcd::put(keys::of(keys::requests, name), control::encode(wish))}});
  etcd_changed();
  return name;
}

const control::request_record& world::outcome_of(const std::string& name) {
  return state().requests().at(name);
}

void world::cancel(const std::string& name) {
  note("cancel " + name);
  control::request_record wish = outcome_of(name);
  wish.cancel = true;
  etcd.commit({{}, {etcd::put(keys::of(keys::requests, name), control::encode(wish))}});
  etcd_changed();
}

host* world::owner(std::size_t sample) {
  host* found = nullptr;
  for (host& h : hosts) {
    if (!h.running || !h.running->can_acknowledge(sample)) continue;
    if (found != nullptr) {
      throw std::logic_error(fmt::format("two owners: {} and {} can both acknowledge in slot {}",
                                         found->info.endpoint.host, h.info.endpoint.host,
                                         to_index(sample_slot(sample))));
    }
    found = &h;
  }
  return found;
}

void world::check_owners() {
  for (std::size_t sample = 0; sample < sample_count; ++sample) owner(sample);
}

std::string world::unsettled() {
  for (const auto& [name, wish] : state().requests()) {
    if (wish.readable && !wish.ended()) return "request " + name + " is open: " + wish.note;
  }
  for (std::size_t sample = 0; sample < sample_count; ++sample) {
    if (owner(sample) == nullptr) return fmt::format("nobody serves sample {}", sample);
  }
  for (const auto& [id, shard] : state().shards()) {
    const std::string where = "shard " + id.substr(0, 8);
    if (shard.failover != 0 || shard.move || shard.handover) return where + " is changing";
    if (!state().primary_is_live(shard)) return where + " has no live primary";
    const process* primary = host_of(shard.primary).running.get();
    for (const control::replica_record& replica : shard.replicas) {
      const auto h = std::ranges::find(hosts, replica.id, &host::id);
      if (h == hosts.end()) return where + " lists a node that is gone";
      if (!h->running) continue;
      if (primary == nullptr || replica.health != server::node_health::online ||
          replica.came_with ||
          h->running->service.data().samples != primary->service.data().samples ||
          h->running->service.data().at != primary->service.data().at) {
        return where + " has a replica that is not in sync";
      }
    }
  }
  const server::cluster_description truth = state().describe();
  for (const host& h : hosts) {
    if (h.running && h.running->description.shards != truth.shards) {
      return h.info.endpoint.host + " shows another cluster";
    }
  }
  return {};
}

std::size_t world::missing(const std::set<std::uint32_t>& writes) {
  std::set<std::uint32_t> present;
  for (std::size_t sample = 0; sample < sample_count; ++sample) {
    const host* h = owner(sample);
    if (h == nullptr) continue;
    for (const write_list* list = h->running->service.data().samples[sample].get(); list != nullptr;
         list = list->earlier.get()) {
      if (!present.insert(list->last).second) throw std::logic_error("a write is there twice");
    }
  }
  return static_cast<std::size_t>(
      std::ranges::count_if(writes, [&](std::uint32_t write) { return !present.contains(write); }));
}

}  // namespace slotwise::test
