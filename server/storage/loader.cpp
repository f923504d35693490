// Builds a partition's index from the summaries of its segments, oldest first.
#include <deque>

#include "server/storage/partition_parts.hpp"
#include "server/storage/segment_io.hpp"

namespace slotwise::storage {
namespace {

constexpr std::size_t summaries_ahead = 8;
constexpr std::size_t entries_per_slice = 8192;

task<bool> replay(partition_parts& parts, segment_id segment, const std::vector<entry>& entries) {
  const store_layout& layout = parts.store.layout;
  deletions found;
  std::size_t done = 0;
  for (const entry& what : entries) {
    if (++done % entries_per_slice == 0) co_await parts.turns.yield();
    const bool is_voiding = what.kind == record_kind::voiding;
    if (!is_voiding && !parts.index.owns(what.slot)) continue;
    if (what.kind == record_kind::page && !layout.can_have_page(what.id.low)) continue;
    parts.index.apply(what, segment);
    if (what.deletes()) found.add({layout.format.cost(what), what.horizon});
  }
  parts.store.pool.add_deletions(segment, found);
  co_return true;
}

}  // namespace

task<bool> load_index(partition_parts& parts) {
  store_parts& store = parts.store;
  const std::vector<held_segment> segments = store.pool.inherited_by(parts.worker);
  std::deque<task<summary>> reading;
  for (std::size_t next = 0, asked = 0; next < asked || (next < segments.size() && parts.running());
       ++next) {
    for (; asked < segments.size() && reading.size() < summaries_ahead && parts.running();
         ++asked) {
      reading.push_back(
          read_summary(parts.io, store.layout, segments[asked].id, segments[asked].opened));
    }
    task<summary>& oldest = reading.front();
    const summary found = co_await oldest;
    reading.pop_front();
    if (!found.problem.empty()) store.fail(found.problem + salvage_advice);
    if (!parts.running()) continue;  // The reads under way must still be awaited.
    co_await replay(parts, segments[next].id, found.entries);
    ++store.loaded_segments;
    co_await parts.turns.yield();
  }
  if (!parts.running()) co_return false;

  parts.index.settle();
  parts.index.publish();
  // What is live must leave the larger reserve alone. The last worker to get here sees all of it.
  if (store.options.workers > store.earlier_workers &&
      parts.index.live_in_store() > store.pool.potential_room_bytes()) {
    store.fail(too_full_to_share(store.options.workers, store.earlier_workers));
    co_return false;
  }
  if (++store.loaded_workers == store.options.workers) store.pool.start_cleaning();
  co_return true;
}

}  // namespace slotwise::storage
