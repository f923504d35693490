// A partition's turn, and the operations on all of it.
#include "server/storage/partition.hpp"

#include <algorithm>
#include <cassert>

#include "server/storage/change_format.hpp"
#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {

partition_parts::partition_parts(store_parts& whole, std::size_t number, disk::queue& devices)
    : store(whole),
      worker(number),
      queue(devices),
      io(devices, stats),
      index(whole.pool, whole.layout.format, number, whole.options.workers),
      cache(whole.options.cache_bytes / whole.options.workers),
      log(whole, number, io, turns),
      reader(io, whole.layout, ready),
      gate(whole, number, index, log, feed),
      expiry(*this),
      last_change(index.slot_total()) {}

void partition_parts::write(std::span<new_record> records) {
  log.append(records);
  for (const new_record& record : records) apply(record);
  index.settle();
}

void partition_parts::apply(const new_record& record) {
  const entry& what = record.what;
  index.apply(what, record.segment);
  if (what.kind == record_kind::voiding) {
    last_flush = log.last_frame();
    return;
  }
  last_change[index.number_of(what.slot)] = log.last_frame();
  const bool was_hot = cache.erase(what.id);
  if (what.deletes()) return;
  if (was_hot) cache.insert(loaded_body::copy_of(what.id, record.body));
  stats.payload_bytes += record.body.size() - body::header_bytes;
}

outcome partition_parts::void_slots(holdings& set, voiding slots) {
  if (!running()) return outcome::read_only;
  slots.before = log.position();
  const auto mine = slots.share_of(worker, store.options.workers);
  if (!mine || !index.has_keys_in(*mine)) return outcome::done;

  new_record record{mine->to_entry()};
  const std::span records(&record, 1);
  const outcome verdict =
      gate.admit(set, {.who = claimant::deletion, .segments = log.segments_for(records).value()});
  if (verdict != outcome::done) return verdict;
  if (feed != nullptr) {
    effect{.what = effect::kind::void_slots, .slots = *mine}.append_to(change);
    send_change(std::nullopt);
  }
  announce(emptied_slots{mine->first, mine->last, mine->stride});
  write(records);
  index.publish();
  if (index.keys() == 0) cache.discard_all();
  return verdict;
}

void partition_parts::send_change(std::optional<hash_slot> slot) {
  constexpr std::size_t kept_bytes = std::size_t{1} << 20U;
  feed->append(slot, change);
  change.clear();
  if (change.capacity() > kept_bytes) change.shrink_to_fit();
}

// A look-up is a chain of loads, each of which waits for memory. Taken one link at a time across
// all the keys, those waits overlap.
void partition_parts::warm() noexcept {
  for (unsigned link = 0; link < key_index::links; ++link) {
    for (const auto& [slot, id] : to_warm) {
      index.warm(slot, id, link);
      cache.warm(id, link);
    }
  }
  to_warm.clear();
}

partition::partition(store& whole, std::size_t worker, disk::queue& io, std::function<void()> wake)
    : parts_(std::make_unique<partition_parts>(whole.parts(), worker, io)) {
  partition_parts& parts = *parts_;
  parts.store.pool.attach(worker, std::move(wake));
  parts.tasks.push_back(load_index(parts));
  parts.tasks.push_back(clean_segments(parts));
  parts.tasks.push_back(parts.log.run());
  if (worker == 0) parts.tasks.push_back(grow_store(parts));
}

partition::~partition() { parts_->store.pool.attach(parts_->worker, {}); }

bool partition::poll() {
  partition_parts& parts = *parts_;
  parts.queue.poll();
  parts.reader.collect(parts.to_warm);
  parts.warm();

  const bool hopeless = parts.store.failed();
  const frame_number durable = parts.log.durable_frame();
  if (std::exchange(parts.synced, durable) != durable || hopeless) {
    for (std::size_t left = parts.need_sync.size(); left > 0; --left) {
      holdings& set = parts.need_sync.front();
      (hopeless || set.awaited <= durable ? parts.ready : parts.need_sync).push(set);
    }
  }
  for (std::size_t left = parts.ready.size(); left > 0 && !parts.ready.empty(); --left) {
    parts.ready.pop().owner.resume();
  }
  parts.reader.poll();
  parts.gate.poll();

  const bool loaded = parts.store.loaded_workers == parts.store.options.workers;
  bool busy = loaded && parts.expiry.poll();
  busy |= parts.cache.trim();
  busy |= !parts.index.graves().empty();
  parts.index.graves().reap_some();
  parts.turns.run();
  parts.index.publish();

  busy |= parts.queue.poll() > 0;
  if (parts.stopping && !parts.stopped && parts.reader.idle() &&
      std::ranges::all_of(parts.tasks, &task<bool>::done)) {
    parts.stopped = true;
    ++parts.store.stopped_workers;
  }
  return busy || parts.turns.hurried() || !parts.ready.empty();
}

void partition::tick(std::chrono::steady_clock::time_point now, unix_ms wall_clock) {
  parts_->log.tick(now, parts_->stats.cache_misses);
  parts_->expiry.tick(wall_clock);
  if (parts_->worker == 0) parts_->store.pool.tick();
}

void partition::prefetch(working_set& loaded, hash_slot slot, std::string_view key) {
  partition_parts& parts = *parts_;
  holdings& set = loaded.held();
  if (!parts.reader.can_prefetch()) return;
  const record_id id = id_of_key(key, parts.store.layout.secret);
  const indexed_key found = parts.index.find(slot, id);
  if (!found || set.pins.find(id) != nullptr) return;
  const location where = found.stored->where;
  if (parts.log.find(where) != nullptr || parts.cache.find(id) != nullptr) return;
  ++parts.stats.cache_misses;
  set.slot = slot;
  parts.reader.add(
      set, {id, where, parts.store.pool.generation_of(where.segment), found.stored->body_bytes});
  parts.reader.prefetch(set);
}

void partition::warm(std::span<const slot_key> keys) {
  partition_parts& parts = *parts_;
  for (const auto& [slot, key] : keys) {
    if (!parts.index.owns(slot)) continue;
    parts.to_warm.push_back({slot, id_of_key(key, parts.store.layout.secret)});
    warm_line(&parts.last_change[parts.index.number_of(slot)]);
  }
  parts.warm();
}

outcome partition::flush(working_set& loaded) {
  return parts_->void_slots(loaded.held(), {0, slot_count - 1});
}

outcome partition::flush(working_set& loaded, slot_range slots) {
  return parts_->void_slots(loaded.held(), {to_index(slots.first), to_index(slots.last)});
}

frame_number partition::last_change(hash_slot slot) const noexcept {
  return std::max(parts_->last_change[parts_->index.number_of(slot)], parts_->last_flush);
}

frame_number partition::last_frame() const noexcept { return parts_->log.last_frame(); }

outcome partition::make_durable(frame_number frame, working_set& loaded) {
  assert(frame <= last_frame());
  if (frame <= parts_->log.durable_frame()) return outcome::done;
  if (parts_->store.failed()) return outcome::read_only;
  parts_->log.sync(frame);
  loaded.held().awaited = frame;
  parts_->need_sync.push(loaded.held());
  return outcome::again;
}

void partition::hold_expiry(bool held) noexcept { parts_->expiry.hold(held); }

void partition::set_cache_bytes(std::uint64_t bytes) { parts_->cache.set_limit(bytes); }

void partition::stop() {
  parts_->stopping = true;
  parts_->gate.close();
  parts_->log.close();
}

bool partition::stopped() const noexcept { return parts_->stopped; }

slot_usage partition::usage(hash_slot slot) const noexcept {
  const slot_index* const keys = parts_->index.owns(slot) ? parts_->index.at(slot) : nullptr;
  if (keys == nullptr) return {};
  return {keys->lasting.size() + keys->expiring.size(), keys->expiring.size(), keys->stored_bytes};
}

partition_stats partition::stats() const noexcept {
  partition_stats now = parts_->stats;
  now.keys = parts_->index.keys();
  now.expiring_keys = parts_->index.expiring_keys();
  now.index_bytes = parts_->index.memory_bytes();
  now.cache_bytes = parts_->cache.bytes();
  now.waiting_writes = parts_->gate.waiting();
  return now;
}

}  // namespace slotwise::storage
