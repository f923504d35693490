// What the recovery fuzzer tries: damage a small store as the input says, and then use it.
//
// The input is a byte of flags and then edits of six bytes. Edits aim at the metadata, and its
// checksums can be made right again afterwards, so that the decoders behind them are reached.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "fuzz/invariants.hpp"
#include "server/storage/bytes.hpp"
#include "server/storage/running_store.hpp"
#include "server/storage/store_map.hpp"
#include "server/storage/superblock.hpp"

namespace slotwise::test {
namespace {

using storage::outcome;

constexpr std::uint32_t sample_segment_bytes = 32U << 10U;
constexpr std::size_t sample_keys = 40;

storage::store_options sample_options(std::size_t workers) {
  return {.workers = workers,
          .capacity_bytes = 34 * sample_segment_bytes,
          .cache_bytes = 0,
          .segment_bytes = sample_segment_bytes,
          .seed = 1};
}

/// The value, and behind it the page if the key has one.
outcome read_value(running_store& store, const std::string& key,
                   std::optional<std::string>& found) {
  return store.run(slot_of(key), [&](storage::transaction& reading) {
    found.reset();
    const auto record = reading.read(key);
    if (record) found = record->value;
    if (record && record->info.object != storage::object_id::none) {
      *found += reading.read_page(record->info.object, 0).value_or("");
    }
  });
}

struct sample_store {
  explicit sample_store(bool closed);

  struct range {
    std::uint64_t offset;
    std::uint64_t size;
  };

  void write(running_store& store, dice& random);
  void find_metadata();

  storage::unix_ms clock = 1'000'000;
  std::string device;
  std::optional<store_map> map;
  std::map<std::string, std::optional<std::string>> latest;
  std::map<std::string, std::set<std::string>> ever;
  std::array<std::vector<range>, 6> targets;
};

sample_store::sample_store(bool closed) {
  simulated_disk disk(1);
  disk.add_file();
  dice random(1);
  for (const std::size_t workers : {1, 2}) {
    running_store store(disk, sample_options(workers), clock);
    store.load();
    for (int i = 0; i < 500; ++i) {
      write(store, random);
      if (i % 20 == 19) store.sync();
      if (i == 400) store.flush(0);
    }
    for (auto& [key, value] : latest) read_value(store, key, value);
    if (closed) store.shut_down();
  }
  device = disk.contents();
  find_metadata();
}

void sample_store::write(running_store& store, dice& random) {
  const std::string key = std::to_string(random.below(sample_keys));
  const std::string value = random.bytes(random.below(2500));
  const std::uint64_t choice = random.below(6);
  store.run(slot_of(key), [&](storage::transaction& changes) {
    storage::key_info info;
    if (choice == 1) info.expires_at = clock + 1'000'000;
    if (choice == 2) info.object = changes.create_object();
    if (choice == 2) changes.put_page(info.object, 0, value);
    if (choice == 0) {
      changes.erase(key);
    } else {
      changes.put(key, info, choice == 2 ? "" : value);
    }
  });
  ever[key].insert({value, ""});
  latest[key];
}

void sample_store::find_metadata() {
  auto& [superblocks, headers, footers, summaries, frames, anything] = targets;
  superblocks = {{0, 96}, {disk::block_bytes, 96}};
  anything = {{0, superblocks.back().offset + disk::block_bytes}};
  for (const mapped_segment& segment : map.emplace(device).used) {
    headers.push_back({segment.start, 12});
    footers.push_back({segment.start + sample_segment_bytes - disk::sector_bytes, 28});
    anything.push_back({segment.start, sample_segment_bytes});
    if (segment.footer && segment.footer->summary_bytes > 0) {
      summaries.push_back(
          {segment.start + segment.footer->summary_offset, segment.footer->summary_bytes});
    }
    for (const mapped_frame& frame : segment.frames) {
      if (!segment.footer) frames.push_back({segment.start + frame.offset, 64});
    }
  }
}

void apply_edit(const sample_store& sample, std::string_view edit, std::string& device) {
  std::uint8_t how = 0;
  std::uint8_t which = 0;
  std::uint16_t where = 0;
  std::array<char, 2> bytes{};
  storage::unpack(edit.data(), how, which, where, bytes);
  const auto& ranges = sample.targets.at(how % sample.targets.size());
  if (ranges.empty()) return;
  const sample_store::range target = ranges[which % ranges.size()];
  const std::uint64_t at = target.offset + where % target.size;
  const std::uint64_t sector = disk::round_down(at, disk::sector_bytes);
  switch (how / sample.targets.size() % 4) {
    case 0: device[at] = bytes[0]; break;
    case 1: device[at] = static_cast<char>(device[at] + bytes[0] % 3); break;
    case 2: std::fill_n(&device[at], std::min<std::size_t>(8, device.size() - at), bytes[0]); break;
    default: std::fill_n(&device[sector], disk::sector_bytes, bytes[1]);
  }
}

void sign_frame(const storage::segment_format& format, char* segment, storage::log_position at,
                storage::frame_header header) {
  std::uint32_t offset = at.offset + header.encoded_bytes();
  const std::uint32_t end = offset + header.record_bytes;
  storage::unpack(segment + at.offset + 12, header.durable_offset);
  storage::frame_signer signer = format.begin_frame(at);
  while (offset < end) {
    const auto what = storage::decode_entry({segment + offset, end - offset}, end);
    if (!what) return;
    signer.add(segment + offset, *what);
    offset += what->encoded_bytes() + what->body_bytes;
  }
  signer.finish(segment + at.offset, header);
}

void sign_metadata(const store_map& map, std::string& device) {
  storage::sign_label(device.data(), 0);
  storage::sign_label(device.data() + disk::block_bytes, 0);
  for (const mapped_segment& segment : map.used) {
    char* const start = device.data() + segment.start;
    storage::segment_header header;
    storage::unpack(start, header.opened, header.worker, header.workers);
    map.format.encode_header(start, header);
    if (!segment.footer) {
      for (const mapped_frame& frame : segment.frames) {
        sign_frame(map.format, start, {header.opened, frame.offset}, frame.parsed.header);
      }
      continue;
    }
    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    storage::unpack(start + sample_segment_bytes - disk::sector_bytes, header.opened, header.worker,
                    header.workers, offset, size);
    if (std::uint64_t{offset} + size > sample_segment_bytes) continue;
    map.format.encode_footer(start + map.format.last_block(), header, offset,
                             std::string(start + offset, size));
  }
}

void use_damaged(const sample_store& sample, running_store& store, bool exact, bool forged,
                 std::size_t writes) {
  for (const auto& [key, latest] : sample.latest) {
    std::optional<std::string> found;
    if (read_value(store, key, found) != outcome::done) continue;
    if (exact && found != latest) throw broken_promise("a key has changed in silence");
    // A forged entry can give a key the pages of another.
    if (found && !forged && !sample.ever.at(key).contains(*found)) {
      throw broken_promise("a key has a value that it was never given");
    }
  }
  const std::string filler(6000, 'f');
  for (std::size_t i = 0; i < writes; ++i) {
    const std::string key = std::to_string(i % sample_keys);
    store.run(slot_of(key), [&](auto& changes) { changes.put(key, {}, filler); });
  }
  store.shut_down();
}

}  // namespace

void check_recovery(std::string_view input) {
  static const std::array<sample_store, 2> samples = {sample_store(false), sample_store(true)};
  constexpr std::size_t edit_bytes = 6;
  if (input.empty()) return;
  const auto flag = [flags = input.front()](unsigned bit) { return (flags >> bit & 1) != 0; };
  const bool closed = flag(0);
  const bool forged = flag(1);
  const sample_store& sample = samples.at(closed ? 1 : 0);
  std::string device = sample.device;
  for (input.remove_prefix(1); input.size() >= edit_bytes; input.remove_prefix(edit_bytes)) {
    apply_edit(sample, input, device);
  }
  if (forged) sign_metadata(*sample.map, device);

  simulated_disk disk(1);
  disk.max_delay = 0;
  disk.add_file(std::move(device));
  storage::store_options options = sample_options(flag(2) ? 1 : 2);
  options.salvage = flag(3);
  storage::unix_ms clock = sample.clock;
  bool sound = false;
  try {
    sound = storage::check_store(*disk.make_queue()).damaged == 0;
    running_store store(disk, options, clock);
    store.load();
    const std::size_t writes = flag(4) && flag(5) ? 150 : 3;  // Enough for cleaning is slow.
    use_damaged(sample, store, closed && !forged && !options.salvage, forged, writes);
  } catch (const storage::store_error& refused) {
    if (sound && !forged) throw broken_promise("the check missed: " + std::string(refused.what()));
  }
}

}  // namespace slotwise::test
