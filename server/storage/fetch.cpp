// Looking among a command's pins, in the log's buffers and in the cache.
#include "server/storage/fetch.hpp"

#include <bit>

#include "server/storage/partition_parts.hpp"

namespace slotwise::storage {

void note_unreadable(partition_parts& parts, location where, const char* how) {
  // Only the first few are logged, since a client may ask for a damaged record again and again.
  constexpr std::uint64_t logged_unreadable_records = 20;
  const std::uint64_t count = ++parts.stats.unreadable_records;
  if (count > logged_unreadable_records && !std::has_single_bit(count)) return;
  parts.store.options.warn("the record at " + parts.store.layout.describe(where) + how +
                           ": overwrite or delete its key, and check the device");
}

fetched fetch(holdings& set, record_id id, location where, std::uint32_t body_bytes, reading why) {
  partition_parts& parts = set.parts;
  const generation written = parts.store.pool.generation_of(where.segment);
  if (pin* const held = set.pins.find(id);
      held && held->where == where && held->written == written) {
    if (held->state == pin::phase::loading) return {outcome::again};
    held->worth_caching |= why == reading::for_a_client;
    if (held->state == pin::phase::loaded) return {outcome::done, held->body->bytes()};
    note_unreadable(parts, where, held->body ? " is damaged" : " cannot be read");
    return {outcome::unreadable, held->body ? held->body->bytes() : std::string_view()};
  }
  if (const char* const unwritten = parts.log.find(where)) {
    ++parts.stats.cache_hits;
    return {outcome::done, {unwritten, body_bytes}};
  }
  if (const loaded_body* const cached = parts.cache.find(id)) {
    ++parts.stats.cache_hits;
    return {outcome::done, cached->bytes()};
  }
  if (set.body_bytes + body_bytes > max_transaction_bytes) return {outcome::too_large};
  ++parts.stats.cache_misses;
  parts.reader.add(set, {id, where, written, body_bytes});
  return {outcome::again};
}

}  // namespace slotwise::storage
