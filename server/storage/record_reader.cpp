// Turning pins into device reads, within a limit on memory.
#include "server/storage/record_reader.hpp"

#include <algorithm>

namespace slotwise::storage {
namespace {

constexpr std::size_t max_reads_per_command = 32;
constexpr std::size_t max_reads_for_prefetch = 512;

// The pages of a value were written one after another, and are read so.
constexpr std::uint32_t max_merged_gap = 256;
constexpr std::uint32_t max_merged_bytes = 256U << 10U;

// Buffers up to this size are kept, for as many reads as a prefetch may have under way.
constexpr std::size_t kept_buffer_bytes = 2 * disk::block_bytes;

std::uint32_t end_of(const pin& record) noexcept { return record.where.offset + record.body_bytes; }

bool can_join(const pin& first, const pin& last, const pin& next) noexcept {
  return next.where.segment == last.where.segment && next.where.offset >= end_of(last) &&
         next.where.offset - end_of(last) <= max_merged_gap &&
         end_of(next) - first.where.offset <= max_merged_bytes;
}

}  // namespace

void device_read::finished(int error) {
  failure = error;
  reader_.finished_.push_back(this);
}

void record_reader::add(holdings& set, pin missed) {
  if (pin* const old = set.pins.find(missed.of)) {
    old->state = pin::phase::outdated;
    old->body.reset();
    set.body_bytes -= old->body_bytes;
  }
  set.body_bytes += missed.body_bytes;
  set.uncharged_bytes += std::max<std::uint64_t>(missed.body_bytes, disk::block_bytes);
  set.pins.add(std::move(missed));
}

bool record_reader::can_prefetch() const noexcept {
  return held_bytes_ < max_held_bytes / 2 && all_.size() - unused_.size() < max_reads_for_prefetch;
}

void record_reader::load(holdings& set) {
  set.awaits_reads = true;
  ++set.loads;
  if (set.uncharged_bytes == 0 || set.charged_bytes + set.uncharged_bytes <= small_bytes) {
    return admit(set);
  }
  need_memory_.push(set);
  poll();
}

void record_reader::poll() {
  // Once its reads are over, a command has run and let go, or else waits for something else.
  if (oversized_ != nullptr && oversized_->reads.empty() && oversized_->queue != &ready_) {
    oversized_ = nullptr;
  }
  while (!need_memory_.empty()) {
    holdings& set = need_memory_.front();
    if (held_bytes_ + set.uncharged_bytes > max_held_bytes) {
      if (oversized_ != nullptr) return;
      oversized_ = &set;
    }
    admit(need_memory_.pop());
  }
}

void record_reader::admit(holdings& set) {
  set.charged_bytes += set.uncharged_bytes;
  held_bytes_ += std::exchange(set.uncharged_bytes, 0);
  set.admitted = set.pins.items().size();
  start_reads(set);
}

void record_reader::start_reads(holdings& set) {
  std::vector<pin>& pins = set.pins.items();
  while (set.started < set.admitted && set.reads.size() < max_reads_per_command) {
    const pin& first = pins[set.started];
    std::size_t end = set.started + 1;
    while (end < set.admitted && can_join(first, pins[end - 1], pins[end])) ++end;

    if (unused_.empty())
      unused_.push_back(all_.emplace_back(std::make_unique<device_read>(*this)).get());
    device_read& read = *unused_.back();
    unused_.pop_back();
    const device_address at = layout_.address(first.where);
    const std::uint32_t unit = io_.devices()[at.device].read_alignment;
    read.owner = &set;
    read.first_pin = std::exchange(set.started, end);
    read.end_pin = end;
    read.segment_offset = static_cast<std::uint32_t>(disk::round_down(first.where.offset, unit));
    read.device = at.device;
    read.offset = disk::round_down(at.offset, unit);
    read.size = disk::round_up(end_of(pins[end - 1]), unit) - read.segment_offset;
    if (read.buffer.size() < read.size) read.buffer = disk::buffer(read.size);
    read.data = read.buffer.data();
    set.reads.push_back(&read);
    io_.start(read);
  }
  if (set.awaits_reads && set.reads.empty() && set.started == pins.size()) {
    set.awaits_reads = false;
    ready_.push(set);
  }
}

// Neither what a device wrote nor a command that has waited is in the processor's cache.
void record_reader::collect(std::vector<slot_record>& wanted) {
  for (const device_read* const read : finished_) {
    warm_start(read->data, read->size);
    warm_start(read->owner, sizeof(holdings));
  }
  for (const device_read* const read : finished_) {
    if (read->owner == nullptr) continue;
    wanted.push_back({read->owner->slot, read->owner->pins.items()[read->first_pin].of});
  }
  for (device_read* const read : finished_) finish(*read);
  finished_.clear();
}

void record_reader::finish(device_read& read) {
  holdings* const set = std::exchange(read.owner, nullptr);
  for (std::size_t at = read.first_pin; set != nullptr && at < read.end_pin; ++at) {
    pin& record = set->pins.items()[at];
    if (record.state != pin::phase::loading) continue;
    record.state = pin::phase::failed;
    if (read.failure != 0) continue;
    const std::string_view bytes =
        read.buffer.view().substr(record.where.offset - read.segment_offset, record.body_bytes);
    record.body = loaded_body::copy_of(record.of, bytes);
    record.state = body::is_intact(bytes, record.of) ? pin::phase::loaded : pin::phase::damaged;
  }
  if (read.buffer.size() > kept_buffer_bytes || unused_.size() >= max_reads_for_prefetch) {
    read.buffer = {};
  }
  unused_.push_back(&read);
  if (set == nullptr) return;
  std::erase(set->reads, &read);
  start_reads(*set);
}

void record_reader::forget(holdings& set) noexcept {
  for (device_read* const read : set.reads) read->owner = nullptr;
  set.reads.clear();
  set.pins.clear();
  held_bytes_ -= set.charged_bytes;
  set.admitted = set.started = set.body_bytes = set.charged_bytes = set.uncharged_bytes = 0;
  if (oversized_ == &set) oversized_ = nullptr;
  set.awaits_reads = false;
  set.loads = 0;
}

}  // namespace slotwise::storage
