// The end of a transaction's attempt: loading what it missed, or else writing what it staged.
#include <algorithm>

#include "server/storage/change_format.hpp"
#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {
namespace {

// One huge value is not let push everything else out of the cache.
constexpr std::uint64_t share_of_cache = 8;

std::uint64_t bytes_of(const key_index& index, hash_slot slot, object_id object) {
  const paged_object* const found =
      object == object_id::none ? nullptr : index.find_object(slot, object);
  return found == nullptr ? 0 : found->stored_bytes;
}

space_request weigh(const partition_parts& parts, std::span<const new_record> records) {
  const key_index& index = parts.index;
  const segment_format& format = parts.store.layout.format;
  space_request request{.who = claimant::deletion};
  std::uint64_t kept_objects = 0;
  for (const new_record& record : records) {
    const entry& what = record.what;
    if (!what.deletes()) {
      request.who = claimant::write;
      request.added_bytes += format.cost(what);
      kept_objects += bytes_of(index, what.slot, what.info.object);
    }
    if (what.kind == record_kind::page) {
      const page_entry* const old = index.find_page(what.slot, what.id);
      if (old != nullptr) request.replaced_bytes += format.cost(entry::min_bytes, old->body_bytes);
    } else if (const indexed_key old = index.find(what.slot, what.id)) {
      request.replaced_bytes += index.cost_of(old) + bytes_of(index, what.slot, old.info.object);
    } else {
      request.adds_keys = true;
    }
  }
  request.replaced_bytes -= std::min(request.replaced_bytes, kept_objects);
  return request;
}

// This attempt has found these pins current, and nothing has been written since.
void cache_what_was_read(partition_parts& parts, holdings& set) {
  if (set.body_bytes > parts.cache.limit_bytes() / share_of_cache && set.pins.items().size() > 1)
    return;
  for (pin& held : set.pins.items()) {
    if (!held.worth_caching || held.state != pin::phase::loaded) continue;
    held.state = pin::phase::outdated;
    held.written = generation::none;
    parts.cache.insert(std::move(held.body));
  }
}

// Before the index changes, since a key that was erased by its object is known only there.
void feed_staged(partition_parts& parts, hash_slot slot) {
  std::string& change = parts.change;
  for (const staged_record& staged : parts.batch.records()) {
    if (!staged.what.deletes()) {
      effect::of(staged.what, body::split(staged.body)).append_to(change);
    } else if (const indexed_key stored = parts.index.find(slot, staged.id())) {
      const bool by_object = stored.info.object != object_id::none && staged.erased_key.empty();
      const effect::kind what = by_object ? effect::kind::erase_owner : effect::kind::erase;
      effect{.what = what, .info = stored.info, .key = staged.erased_key}.append_to(change);
    }
  }
  parts.send_change(slot);
}

outcome write_staged(partition_parts& parts, holdings& set) {
  std::vector<new_record>& records = parts.to_write;
  records.clear();
  for (const staged_record& staged : parts.batch.records()) {
    // A key that came and went within the transaction leaves no trace.
    if (!staged.what.deletes() || staged.what.horizon != generation::none)
      records.push_back(staged);
  }
  if (records.empty()) return outcome::done;

  space_request request = weigh(parts, records);
  const auto segments = parts.log.segments_for(records);
  if (!segments) return outcome::too_large;
  request.segments = *segments;
  const outcome verdict = parts.gate.admit(set, request);
  if (verdict != outcome::done) return verdict;
  cache_what_was_read(parts, set);
  if (parts.feed != nullptr) feed_staged(parts, records.front().what.slot);
  if (!parts.listeners.empty()) parts.announce_staged();
  parts.write(records);
  return outcome::done;
}

}  // namespace

outcome transaction::commit() {
  holdings& set = loaded_.held();
  outcome verdict = guessing_ ? outcome::again : verdict_;
  if (verdict == outcome::again) {
    parts_.reader.load(set);
  } else if (verdict == outcome::done && parts_.batch.empty()) {
    cache_what_was_read(parts_, set);
  } else if (verdict == outcome::done) {
    verdict = write_staged(parts_, set);
  }
  for (pin& held : set.pins.items()) held.worth_caching = false;
  parts_.batch.clear();
  return verdict;
}

}  // namespace slotwise::storage
