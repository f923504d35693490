// Applying entries to the index, and keeping the account of live bytes.
#include "server/storage/key_index.hpp"

#include <cassert>

namespace slotwise::storage {

key_index::key_index(segment_pool& pool, const segment_format& format, std::size_t worker,
                     std::size_t workers)
    : pool_(pool),
      format_(format),
      worker_(worker),
      workers_(workers),
      slots_((slot_count - worker + workers - 1) / workers),
      graves_(pool, format, worker) {}

indexed_key key_index::find(hash_slot slot, record_id id) const {
  const slot_index* const keys = at(slot);
  if (keys == nullptr) return {};
  indexed_key found{keys->lasting.find(id)};
  if (!found) {
    expiring_entry* const expiring = keys->expiring.find(id);
    if (expiring == nullptr) return {};
    found.stored = expiring;
    found.info.expires_at = expiring->expires_at;
  }
  found.info.type = static_cast<value_type>(found.stored->type);
  if (found.stored->paged != 0) found.info.object = keys->paged->object_of.at(id);
  return found;
}

void key_index::warm(hash_slot slot, record_id id, unsigned link) const noexcept {
  if (link == 0) return warm_line(&slots_[number_of(slot)]);
  const slot_index* const keys = at(slot);
  if (keys == nullptr) return;
  if (link == 1) return warm_start(keys, sizeof *keys);
  keys->lasting.warm(id, link - 2);
  keys->expiring.warm(id, link - 2);
}

paged_object* key_index::find_object(hash_slot slot, object_id object) const {
  slot_index* const keys = at(slot);
  if (keys == nullptr || !keys->paged) return nullptr;
  const auto found = keys->paged->objects.find(object);
  return found == keys->paged->objects.end() ? nullptr : &found->second;
}

page_entry* key_index::find_page(hash_slot slot, record_id id) const {
  paged_object* const object = find_object(slot, object_id{id.high});
  if (object == nullptr || id.low >= object->pages.size()) return nullptr;
  return object->pages[id.low].body_bytes > 0 ? &object->pages[id.low] : nullptr;
}

location* key_index::locate(const entry& what) const {
  if (what.kind == record_kind::page) {
    page_entry* const page = find_page(what.slot, what.id);
    return page != nullptr ? &page->where : nullptr;
  }
  const indexed_key key = find(what.slot, what.id);
  return key ? &key.stored->where : nullptr;
}

bool key_index::has_keys_in(const voiding& own_slots) const noexcept {
  for (std::size_t slot = own_slots.first; slot <= own_slots.last && keys_ > 0;
       slot += own_slots.stride) {
    const slot_index* const keys = at(static_cast<hash_slot>(slot));
    if (keys != nullptr && keys->stored_bytes > 0) return true;
  }
  return false;
}

std::uint32_t key_index::cost_of(const indexed_key& key) const noexcept {
  return format_.cost(entry_bytes(key.info.expires_at != never, key.stored->paged != 0),
                      key.stored->body_bytes);
}

slot_index& key_index::open(hash_slot slot) {
  std::unique_ptr<slot_index>& keys = slots_[number_of(slot)];
  if (!keys) keys = std::make_unique<slot_index>();
  return *keys;
}

paged_object& key_index::open_object(hash_slot slot, object_id object) {
  slot_index& keys = open(slot);
  if (!keys.paged) keys.paged = std::make_unique<paged_values>();
  const auto [found, added] = keys.paged->objects.try_emplace(object);
  if (added) unsettled_.emplace_back(slot, object);
  return found->second;
}

void key_index::charge(slot_index& slot, location where, std::int64_t cost) noexcept {
  pool_.live_in(where.segment).fetch_add(static_cast<std::uint32_t>(cost));
  slot.stored_bytes += cost;
  unpublished_ += cost;
}

void key_index::apply(const entry& what, segment_id segment) {
  switch (what.kind) {
    case record_kind::value: put_key(what, {segment, what.body_offset}); break;
    case record_kind::page: put_page(what, {segment, what.body_offset}); break;
    case record_kind::tombstone:
      if (const indexed_key key = find(what.slot, what.id)) erase_key(what.slot, key);
      break;
    case record_kind::voiding:
      if (const auto mine = voiding::from(what).share_of(worker_, workers_)) {
        for (std::size_t number = mine->first; number <= mine->last; number += mine->stride) {
          const auto slot = static_cast<hash_slot>(number);
          if (at(slot) != nullptr) what.carried ? void_older(slot, mine->before) : drop_slot(slot);
        }
      }
      break;
  }
}

void key_index::put_key(const entry& what, location where) {
  slot_index& keys = open(what.slot);
  const unix_ms expires_at = what.info.expires_at;
  const indexed_key old = find(what.slot, what.id);
  const key_entry added{.high = what.id.high,
                        .low = what.id.low,
                        .body_bytes = what.body_bytes & 0xffffffU,
                        .type = static_cast<unsigned>(what.info.type) & 0xfU,
                        .paged = what.info.object != object_id::none,
                        .used = old && old.stored->used != 0,
                        .where = where};
  if (old && (old.info.expires_at == never) == (expires_at == never)) {
    forget_key(what.slot, old);
    *old.stored = added;
    if (expires_at != never) static_cast<expiring_entry*>(old.stored)->expires_at = expires_at;
  } else {
    if (old) erase_key(what.slot, old);
    expires_at == never ? keys.lasting.insert(added) : keys.expiring.insert({added, expires_at});
  }

  ++keys_;
  charge(keys, where, format_.cost(what));
  if (expires_at != never) {
    ++expiring_keys_;
    keys.earliest_expiry = std::min(keys.earliest_expiry, expires_at);
    earliest_expiry_ = std::min(earliest_expiry_, expires_at);
  }
  if (added.paged != 0) {
    paged_object& object = open_object(what.slot, what.info.object);
    ++object.roots;
    object.root = what.id;
    keys.paged->object_of[what.id] = what.info.object;
  }
}

void key_index::put_page(const entry& what, location where) {
  slot_index& keys = open(what.slot);
  paged_object& object = open_object(what.slot, object_id{what.id.high});
  if (what.id.low >= object.pages.size()) {
    keys.paged->page_places += what.id.low + 1 - object.pages.size();
    object.pages.resize(std::size_t{what.id.low} + 1);
  }
  page_entry& page = object.pages[what.id.low];
  if (page.body_bytes > 0) {
    const std::int64_t old_cost = format_.cost(entry::min_bytes, page.body_bytes);
    charge(keys, page.where, -old_cost);
    object.stored_bytes -= old_cost;
  }
  page = {where, what.body_bytes};
  charge(keys, where, format_.cost(what));
  object.stored_bytes += format_.cost(what);
}

// Undoes all of `put_key` but the place in a table.
void key_index::forget_key(hash_slot slot, const indexed_key& key) {
  slot_index& keys = *at(slot);
  --keys_;
  if (key.info.expires_at != never) --expiring_keys_;
  charge(keys, key.stored->where, -std::int64_t{cost_of(key)});
  if (key.info.object == object_id::none) return;
  keys.paged->object_of.erase(key.stored->id());
  if (--keys.paged->objects.at(key.info.object).roots == 0)
    unsettled_.emplace_back(slot, key.info.object);
}

void key_index::erase_key(hash_slot slot, const indexed_key& key) {
  forget_key(slot, key);
  if (key.info.expires_at == never) {
    at(slot)->lasting.erase(key.stored);
  } else {
    at(slot)->expiring.erase(static_cast<expiring_entry*>(key.stored));
  }
}

void key_index::drop_slot(hash_slot slot) {
  std::unique_ptr<slot_index>& keys = slots_[number_of(slot)];
  keys_ -= keys->lasting.size() + keys->expiring.size();
  expiring_keys_ -= keys->expiring.size();
  unpublished_ -= static_cast<std::int64_t>(keys->stored_bytes);
  graves_.bury(std::move(keys));
}

// Only loading meets a carried voiding, so this may take its time. The pages go with their keys.
void key_index::void_older(hash_slot slot, log_position before) {
  std::vector<record_id> older;
  const auto note = [&](const key_entry& key) {
    const log_position written{pool_.generation_of(key.where.segment), key.where.offset};
    if (written < before) older.push_back(key.id());
    return true;
  };
  at(slot)->lasting.walk(0, note);
  at(slot)->expiring.walk(0, note);
  for (const record_id id : older) erase_key(slot, find(slot, id));
}

void key_index::move(const entry& what, segment_id segment) {
  location* const where = locate(what);
  assert(where != nullptr);
  pool_.live_in(segment).fetch_add(format_.cost(what));
  pool_.live_in(where->segment).fetch_sub(format_.cost(what));
  *where = {segment, what.body_offset};
}

void key_index::settle() {
  for (const auto& [slot, id] : unsettled_) {
    paged_object* const object = find_object(slot, id);
    if (object == nullptr || object->roots > 0) continue;
    at(slot)->stored_bytes -= object->stored_bytes;
    unpublished_ -= static_cast<std::int64_t>(object->stored_bytes);
    at(slot)->paged->page_places -= object->pages.size();
    graves_.bury(std::move(object->pages));
    at(slot)->paged->objects.erase(id);
  }
  unsettled_.clear();
  if (unsettled_.capacity() > 1024) unsettled_.shrink_to_fit();
}

std::uint64_t key_index::live_in_store() const noexcept {
  return static_cast<std::uint64_t>(pool_.live_total().load(std::memory_order_relaxed) +
                                    unpublished_);
}

void key_index::publish() noexcept {
  if (unpublished_ != 0) pool_.live_total() += std::exchange(unpublished_, 0);
}

std::uint64_t key_index::memory_bytes() const noexcept {
  constexpr std::size_t per_object = sizeof(paged_object) + 128;  // With its two map nodes.
  std::uint64_t bytes = slots_.capacity() * sizeof(void*);
  for (const auto& keys : slots_) {
    if (!keys) continue;
    bytes += sizeof(slot_index) + keys->lasting.memory_bytes() + keys->expiring.memory_bytes();
    if (!keys->paged) continue;
    bytes +=
        keys->paged->objects.size() * per_object + keys->paged->page_places * sizeof(page_entry);
  }
  return bytes;
}

}  // namespace slotwise::storage
