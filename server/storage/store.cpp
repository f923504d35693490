// Opening a store, and what it tells of itself.
#include "server/storage/store.hpp"

#include <sodium/randombytes.h>
#include <sodium/utils.h>

#include <cassert>

#include "server/storage/bytes.hpp"
#include "server/storage/recovery.hpp"
#include "server/storage/segment_io.hpp"
#include "server/storage/store_parts.hpp"

namespace slotwise::storage {
namespace {

std::uint64_t draw_seed(const store_options& options) {
  std::uint64_t seed = 0;
  randombytes_buf(&seed, sizeof(seed));
  return options.seed.value_or(seed);
}

std::string in_hex(const std::array<unsigned char, 20>& bytes) {
  std::array<char, 41> text{};
  return sodium_bin2hex(text.data(), text.size(), bytes.data(), bytes.size());
}

// Every one of the new workers may need a segment before any that they share can be freed.
void require_free_segments(const store_layout& layout, const inventory& found, std::size_t workers,
                           std::size_t had) {
  if (had == workers || layout.max_segments() - found.used.size() > workers) return;
  if (workers > 1) throw store_error(too_full_to_share(workers, had));
}

// More workers keep more segments in reserve, and without those not even a delete finds room.
void allocate_larger_reserve(device_io& io, const store_layout& layout, std::size_t workers,
                             std::size_t had) {
  const device_layout& file = layout.devices.front();
  if (workers <= had || !file.grows) return;
  const std::uint64_t more =
      std::min(segment_pool::min_segments(workers) - segment_pool::min_segments(had),
               file.max_segments - file.label.segments);
  if (more == 0) return;
  const device_address end = layout.address({file.label.segments, 0});
  if (const int error = io.finish(io.allocate(end, more * layout.format.segment_bytes()))) {
    throw store_error("cannot grow " + file.name + " for " + std::to_string(workers) +
                      " workers (" + error_text(error) + "): make room, or keep --workers " +
                      std::to_string(had));
  }
}

}  // namespace

std::uint64_t capacity_to_expect(disk::queue& queue, const store_options& options) {
  partition_stats unused;
  device_io io(queue, unused);
  const problem_sink left_for_opening = [](const std::string&) {};
  try {
    return examine_devices(io, options, left_for_opening, left_for_opening).capacity_bytes;
  } catch (const store_error&) {
    return 0;
  }
}

store::store(disk::queue& queue, store_options options) {
  if (options.workers == 0 || options.workers > max_workers) {
    throw store_error("--workers must be from 1 to " + std::to_string(max_workers));
  }
  partition_stats unused;
  device_io io(queue, unused);
  const problem_sink mendable = [&](const std::string& problem) {
    options.warn(problem + ", and is being restored from the other");
  };
  const problem_sink damaged = [&](const std::string& problem) {
    if (!options.salvage) throw store_error(problem + salvage_advice);
    options.warn(problem + ". Salvaging: the keys written there may be gone, or have older values");
  };

  store_layout layout = examine_devices(io, options, mendable, damaged);
  require_room_for(layout, options.workers);
  const inventory found = recover(io, layout, options, damaged);
  const std::size_t had = found.used.empty() ? options.workers : found.used.back().header.workers;
  require_free_segments(layout, found, options.workers, had);
  allocate_larger_reserve(io, layout, options.workers, had);
  std::optional<stored_note> note =
      layout.devices.front().label.run == 0 ? stored_note() : read_note(io, layout);
  if (!note) {
    damaged("the note on " + layout.devices[layout.first_device].name + " is damaged");
    write_note(io, layout, note.emplace());
  }
  begin_run(io, layout);

  const std::uint64_t seed = draw_seed(options);
  parts_ = std::make_unique<store_parts>(std::move(options), std::move(layout), seed);
  parts_->id = in_hex(parts_->layout.devices.front().label.store_id);
  parts_->earlier_workers = had;
  parts_->note = std::move(*note);
  set_when_full(parts_->options.full);
  for (const segment_id id : found.free) parts_->pool.add(id, {});
  for (const listed_segment& segment : found.used) parts_->pool.add(segment.id, segment.header);
  for (std::size_t worker = 0; worker < workers(); ++worker) {
    parts_->segments_to_load += parts_->pool.inherited_by(worker).size();
  }
}

store::~store() = default;

void store::close(disk::queue& queue) {
  if (const auto why = failure()) throw store_error(*why);
  if (parts_->stopped_workers != workers()) return;  // Then it has to count as a crash.
  partition_stats unused;
  device_io io(queue, unused);
  begin_run(io, parts_->layout);
}

std::size_t store::workers() const noexcept { return parts_->options.workers; }

std::string store::id() const { return parts_->id; }

bool store::loaded() const noexcept { return parts_->loaded_workers == workers(); }

loading_progress store::progress() const noexcept {
  return {parts_->loaded_segments, parts_->segments_to_load};
}

std::optional<std::string> store::failure() const {
  if (!parts_->failed()) return std::nullopt;
  const std::scoped_lock guard(parts_->failure_lock);
  return parts_->failure;
}

std::string store::note() const {
  const std::scoped_lock guard(parts_->note_lock);
  return parts_->note.text;
}

void store::save_note(disk::queue& queue, std::string_view note) {
  assert(note.size() <= max_note_bytes);
  if (const auto why = failure()) throw store_error(*why);
  const stored_note next{parts_->note.revision + 1, std::string(note)};
  partition_stats unused;
  device_io io(queue, unused);
  try {
    write_note(io, parts_->layout, next);
  } catch (const store_error& problem) {
    parts_->fail(problem.what() + std::string(device_advice));
    throw;
  }
  const std::scoped_lock guard(parts_->note_lock);
  parts_->note = next;
}

space_stats store::space() const { return parts_->pool.space(); }

void store::set_when_full(when_full policy) noexcept {
  parts_->pool.set_evicting(policy == when_full::evict);
}

}  // namespace slotwise::storage
