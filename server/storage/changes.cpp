// A partition's part in replication: copying slots out, and applying another store's changes.
#include "server/storage/change_format.hpp"
#include "server/storage/fetch.hpp"
#include "server/storage/partition_parts.hpp"
#include "server/storage/slot_walk.hpp"

namespace slotwise::storage {
namespace {

constexpr std::size_t records_per_piece = 256;
constexpr std::size_t bytes_per_piece = 256U << 10U;

// One attempt at a piece.
class piece {
public:
  piece(holdings& set, std::string& change) noexcept : set_(set), change_(change) {}

  bool full() const noexcept { return records_ >= records_per_piece || bytes_ >= bytes_per_piece; }
  bool complete() const noexcept { return complete_; }
  std::uint32_t unreadable() const noexcept { return unreadable_; }

  void add(const entry& what, location where, std::uint32_t body_bytes) {
    ++records_;
    bytes_ += body_bytes;
    const auto [verdict, bytes] = fetch(set_, what.id, where, body_bytes, reading::in_passing);
    if (verdict == outcome::again) complete_ = false;
    if (!complete_) return;
    if (verdict == outcome::done) return effect::of(what, body::split(bytes)).append_to(change_);
    ++unreadable_;
  }

private:
  holdings& set_;
  std::string& change_;
  std::size_t records_ = 0;
  std::size_t bytes_ = 0;
  std::uint32_t unreadable_ = 0;
  bool complete_ = true;
};

void export_keys(const key_index& index, export_cursor& cursor, piece& out) {
  std::vector<walked_key> keys;
  first_keys(*index.at(cursor.slot), cursor.place, records_per_piece, keys);
  for (const walked_key& key : keys) {
    if (out.full() && key.place() >= cursor.place) return;
    const record_id id = key.stored->id();
    out.add({.id = id, .info = index.find(cursor.slot, id).info}, key.stored->where,
            key.stored->body_bytes);
    cursor.place = key.place() + 1;
  }
  if (keys.size() >= records_per_piece) return;
  // Only now does the copy have every key, and it frees the pages that no key owns.
  cursor.stage = export_cursor::phase::pages;
  cursor.place = 0;
}

void export_pages(const paged_values& values, export_cursor& cursor, piece& out) {
  for (auto object = values.objects.lower_bound(object_id{cursor.place});
       object != values.objects.end(); ++object) {
    if (object->first != object_id{cursor.place}) cursor.page = 0;
    cursor.place = static_cast<std::uint64_t>(object->first);
    for (; cursor.page < object->second.pages.size(); ++cursor.page) {
      if (out.full()) return;
      const page_entry& page = object->second.pages[cursor.page];
      if (page.body_bytes == 0) continue;
      out.add({.kind = record_kind::page, .id = id_of_page(object->first, cursor.page)}, page.where,
              page.body_bytes);
    }
  }
  cursor.stage = export_cursor::phase::done;
}

}  // namespace

outcome partition::export_some(working_set& loaded, export_cursor& cursor, std::string& change) {
  change.clear();
  const slot_index* const slot = parts_->index.at(cursor.slot);
  export_cursor next = cursor;
  piece out(loaded.held(), change);
  if (slot == nullptr) next.stage = export_cursor::phase::done;
  if (next.stage == export_cursor::phase::keys) export_keys(parts_->index, next, out);
  if (next.stage == export_cursor::phase::pages && !slot->paged)
    next.stage = export_cursor::phase::done;
  if (next.stage == export_cursor::phase::pages) export_pages(*slot->paged, next, out);
  if (!out.complete()) {
    parts_->reader.load(loaded.held());
    return outcome::again;
  }
  cursor = next;
  cursor.unreadable += out.unreadable();
  return outcome::done;
}

outcome partition::apply(working_set& loaded, std::optional<hash_slot> slot,
                         std::string_view change) {
  if (!slot) {
    const auto only = effect::take_from(change);
    const bool sound = only && only->what == effect::kind::void_slots && change.empty();
    return sound ? parts_->void_slots(loaded.held(), only->slots) : outcome::unreadable;
  }
  if (to_index(*slot) >= slot_count || !parts_->index.owns(*slot)) return outcome::unreadable;

  transaction data(*this, *slot, loaded, never);
  while (!change.empty()) {
    const auto next = effect::take_from(change);
    if (!next || next->what == effect::kind::void_slots ||
        !parts_->store.layout.can_have_page(next->page)) {
      return outcome::unreadable;
    }
    if (next->what == effect::kind::put) data.put(next->key, next->info, next->value);
    if (next->what == effect::kind::put_page)
      data.put_page(next->info.object, next->page, next->value);
    if (next->what == effect::kind::erase) data.erase(next->key);
    if (next->what != effect::kind::erase_owner) continue;
    if (const paged_object* const object = parts_->index.find_object(*slot, next->info.object)) {
      parts_->batch.stage(
          parts_->tombstone_for(*slot, *parts_->index.find(*slot, object->root).stored));
    }
  }
  return data.commit();
}

void partition::set_feed(change_feed* feed) noexcept { parts_->feed = feed; }

unix_ms partition::expiry_floor() const noexcept { return parts_->expiry.floor(); }

void partition::raise_expiry_floor(unix_ms floor) noexcept { parts_->expiry.raise_floor(floor); }

void partition::limit_expiry(std::optional<unix_ms> floor) noexcept { parts_->expiry.limit(floor); }

void partition::set_evictable(slot_range slots, bool evictable) {
  for (std::size_t slot = to_index(slots.first); slot <= to_index(slots.last); ++slot) {
    parts_->kept_from_eviction[slot] = !evictable;
  }
}

}  // namespace slotwise::storage
