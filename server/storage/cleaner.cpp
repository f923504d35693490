// Empties the segments that the pool condemns, by appending what they have live to the log.
#include <algorithm>
#include <deque>

#include "server/storage/change_format.hpp"
#include "server/storage/partition_parts.hpp"
#include "server/storage/segment_io.hpp"

namespace slotwise::storage {
namespace {

// Slices are short, so that neither the device nor the thread keeps a client waiting.
constexpr std::uint32_t bytes_per_slice = 128U << 10U;
constexpr std::size_t records_per_slice = 512;

// The object that a page is part of, or that a value owns.
object_id object_of(const entry& what) noexcept {
  return what.kind == record_kind::page ? object_id{what.id.high} : what.info.object;
}

class cleaner {
public:
  explicit cleaner(partition_parts& parts) noexcept : parts_(parts), pool_(parts.store.pool) {}

  task<bool> empty_victims();
  task<bool> free_victims();

private:
  enum class fate : std::uint8_t { drop, move, carry, evict };

  // An emptied segment, and what must come about before it may be freed.
  struct emptied {
    segment_id id = 0;
    frame_number frame{};
    std::uint64_t graves = 0;
  };

  task<bool> empty_victim();
  task<bool> read_slice(std::uint32_t start, std::size_t size);
  task<bool> empty_slice(std::span<const entry> slice);
  fate fate_of(const entry& what) const;
  bool used_lately(const entry& what) const;
  bool rewrite(std::span<const entry> slice, std::uint32_t buffer_offset);
  void evict(const entry& what, generation& origin);
  void feed_eviction(const entry& what, std::string_view stored);

  partition_parts& parts_;
  segment_pool& pool_;
  victim victim_;
  generation oldest_other_ = generation::none;
  disk::buffer buffer_;
  std::vector<new_record> records_;
  std::deque<emptied> emptied_;
};

cleaner::fate cleaner::fate_of(const entry& what) const {
  const key_index& index = parts_.index;
  if (what.kind == record_kind::voiding) {
    const bool mine =
        voiding::from(what).share_of(parts_.worker, parts_.store.options.workers).has_value();
    return mine && oldest_other_ <= what.horizon ? fate::carry : fate::drop;
  }
  if (!index.owns(what.slot)) return fate::drop;
  if (what.kind == record_kind::tombstone) {
    // A newer value hides the older ones as well, and a tombstone after it would delete it.
    const bool needed = oldest_other_ <= what.horizon && !index.find(what.slot, what.id);
    return needed ? fate::carry : fate::drop;
  }
  const location* const live = index.locate(what);
  if (live == nullptr || *live != location{victim_.id, what.body_offset}) return fate::drop;
  const bool evictable =
      victim_.evict && !parts_.expiry.held() && !parts_.kept_from_eviction[to_index(what.slot)];
  return evictable && !used_lately(what) ? fate::evict : fate::move;
}

bool cleaner::used_lately(const entry& what) const {
  const object_id object = object_of(what);
  if (object == object_id::none) return parts_.index.find(what.slot, what.id).stored->used != 0;
  return parts_.index.find_object(what.slot, object)->last_used >= pool_.generation_of(victim_.id);
}

void cleaner::evict(const entry& what, generation& origin) {
  record_id key = what.id;
  if (const object_id object = object_of(what); object != object_id::none) {
    if (what.kind == record_kind::page) key = parts_.index.find_object(what.slot, object)->root;
    origin = generation::none;  // Other segments will be freed on the strength of this frame.
    const auto same_key = [&](const new_record& record) {
      return record.what.deletes() && record.what.id == key;
    };
    if (std::ranges::any_of(records_, same_key)) return;
  }
  records_.push_back({parts_.tombstone_for(what.slot, *parts_.index.find(what.slot, key).stored)});
}

void cleaner::feed_eviction(const entry& what, std::string_view stored) {
  const object_id object = object_of(what);
  const bool paged = object != object_id::none;
  const std::string_view key = paged ? std::string_view() : body::split(stored).key;
  if (!paged && id_of_key(key, parts_.store.layout.secret) != what.id)
    return;  // Its key is damaged.
  effect{.what = paged ? effect::kind::erase_owner : effect::kind::erase,
         .info = {.object = object},
         .key = key}
      .append_to(parts_.change);
  parts_.send_change(what.slot);
}

// Decides afresh, since commands have run during the read. False if there is no room.
bool cleaner::rewrite(std::span<const entry> slice, std::uint32_t buffer_offset) {
  const auto stored_body = [&](const entry& what) {
    return buffer_.view().substr(what.body_offset - buffer_offset, what.body_bytes);
  };
  generation origin = pool_.generation_of(victim_.id);
  records_.clear();
  std::vector<const entry*> evicted;
  for (const entry& what : slice) {
    const fate verdict = fate_of(what);
    if (verdict == fate::evict) {
      evicted.push_back(&what);
    } else if (verdict == fate::move) {
      records_.push_back({what, stored_body(what)});
    } else if (verdict == fate::carry && what.kind == record_kind::tombstone) {
      records_.push_back({what});
    } else if (verdict == fate::carry) {
      const std::size_t workers = parts_.store.options.workers;
      records_.push_back({voiding::from(what).share_of(parts_.worker, workers)->to_entry()});
      records_.back().what.carried = true;
    }
  }
  const std::size_t kept = records_.size();
  for (const entry* const what : evicted) evict(*what, origin);
  if (records_.empty()) return true;

  const auto segments = parts_.log.segments_for(records_, origin);
  if (!segments || !parts_.log.reserve(claimant::cleaner, *segments)) return false;
  parts_.log.append(records_, origin);
  for (const entry* const what : evicted) {
    if (parts_.feed != nullptr) feed_eviction(*what, stored_body(*what));
  }
  for (const new_record& record : std::span(records_).first(kept)) {
    if (record.what.deletes()) continue;
    parts_.index.move(record.what, record.segment);
    parts_.stats.relocated_bytes += record.body.size();
    if (victim_.evict && record.what.kind == record_kind::value) {
      parts_.index.find(record.what.slot, record.what.id).stored->used = 0;
    }
  }
  parts_.announce_deletions(std::span(records_).subspan(kept), change_cause::eviction);
  for (const new_record& record : std::span(records_).subspan(kept)) parts_.apply(record);
  parts_.stats.evicted_keys += records_.size() - kept;
  parts_.index.settle();
  return true;
}

task<bool> cleaner::read_slice(std::uint32_t start, std::size_t size) {
  store_parts& store = parts_.store;
  const flaw_handler give_up_block = [this, &store, start](std::uint32_t offset, int error) {
    const std::string problem = "cannot read " +
                                store.layout.describe({victim_.id, start + offset}) +
                                " to clean it (" + error_text(error) + ")";
    if (!store.options.salvage) {
      store.fail(problem + ", so the store takes no more writes" + salvage_advice);
      return false;
    }
    store.options.warn(problem + ". Salvaging: the records there fail their reads from now on");
    std::fill_n(buffer_.data() + offset, disk::block_bytes, '\0');
    return true;
  };
  const device_address at = store.layout.address({victim_.id, start});
  co_return co_await read_with_retry(parts_.io, at, buffer_.data(), size, give_up_block);
}

task<bool> cleaner::empty_slice(std::span<const entry> slice) {
  // Whatever is live may have to be moved: a key can be used while the read is under way.
  const auto has_live_body = [this](const entry& what) {
    return !what.deletes() && fate_of(what) != fate::drop;
  };
  const auto first = std::ranges::find_if(slice, has_live_body);
  std::uint32_t start = 0;
  if (first != slice.end()) {
    const auto last = std::find_if(slice.rbegin(), slice.rend(), has_live_body);
    start = static_cast<std::uint32_t>(disk::round_down(first->body_offset));
    const std::size_t size = disk::round_up(last->body_offset + last->body_bytes) - start;
    if (buffer_.size() < size) buffer_ = disk::buffer(size);
    co_await read_slice(start, size);
  } else {
    co_await parts_.turns.yield();
  }
  // A burst of copies would make for long writes and syncs, which reads then wait behind.
  while (parts_.running() &&
         (parts_.log.congested() || (pool_.at_leisure() && !parts_.log.caught_up()))) {
    co_await parts_.turns.next();
  }
  co_return parts_.running() && rewrite(slice, start);
}

task<bool> cleaner::empty_victim() {
  if (pool_.is_empty(victim_.id, parts_.worker)) co_return true;
  oldest_other_ = pool_.oldest(parts_.worker, victim_.id);
  const summary found = co_await read_summary(parts_.io, parts_.store.layout, victim_.id,
                                              pool_.generation_of(victim_.id));
  if (!found.problem.empty()) {
    parts_.store.fail(found.problem + ", so the store takes no more writes" + salvage_advice);
    co_return false;
  }
  for (std::span rest(found.entries); !rest.empty();) {
    std::size_t count = 1;
    while (count < std::min(rest.size(), records_per_slice) &&
           rest[count].body_offset + rest[count].body_bytes - rest[0].body_offset <=
               bytes_per_slice) {
      ++count;
    }
    const bool moved = co_await empty_slice(rest.first(count));
    if (!moved) co_return false;
    rest = rest.subspan(count);
  }
  co_return true;
}

task<bool> cleaner::empty_victims() {
  while (parts_.running()) {
    if (!pool_.has_victim(parts_.worker)) {
      co_await parts_.turns.next();
      continue;
    }
    victim_ = pool_.next_victim(parts_.worker);
    const bool done = co_await empty_victim();
    pool_.moved_out(victim_.id);
    if (done) {
      emptied_.push_back({victim_.id, parts_.log.last_frame(), parts_.index.graves().buried()});
    } else {
      pool_.release(victim_.id, parts_.worker, false);
    }
    co_await parts_.turns.yield();
  }
  co_return true;
}

// A segment is given up only when the copies, and the writes that superseded the rest, are durable.
task<bool> cleaner::free_victims() {
  while (parts_.running()) {
    std::vector<segment_id> ids;
    for (; !emptied_.empty(); emptied_.pop_front()) {
      const emptied& next = emptied_.front();
      parts_.log.sync(next.frame);
      if (next.frame > parts_.log.durable_frame() || next.graves > parts_.index.graves().reaped())
        break;
      if (pool_.release(next.id, parts_.worker, true)) ids.push_back(next.id);
    }
    if (ids.empty()) {
      co_await parts_.turns.next();
      continue;
    }
    if (const int error = co_await write_free_headers(parts_.io, parts_.store.layout, ids)) {
      parts_.store.fail("cannot free the segment at " + parts_.store.layout.describe({ids[0], 0}) +
                        ": " + error_text(error) + device_advice);
    } else if (!parts_.store.failed()) {
      parts_.stats.cleaned_segments += ids.size();
      pool_.freed(ids);
    }
  }
  co_return true;
}

}  // namespace

task<bool> clean_segments(partition_parts& parts) {
  cleaner state(parts);
  task<bool> emptying = state.empty_victims();
  task<bool> freeing = state.free_victims();
  co_await emptying;
  co_return co_await freeing;
}

}  // namespace slotwise::storage
