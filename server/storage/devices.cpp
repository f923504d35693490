// Matching devices by their superblocks, and formatting blank ones.
#include "server/storage/devices.hpp"

#include <sodium/core.h>
#include <sodium/randombytes.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "server/storage/bytes.hpp"
#include "server/storage/note.hpp"
#include "server/storage/segment_io.hpp"
#include "server/storage/segment_pool.hpp"

namespace slotwise::storage {
namespace {

using label_list = std::vector<std::optional<superblock>>;

constexpr std::uint64_t mib = std::uint64_t{1} << 20U;
constexpr std::uint64_t max_store_segments = std::uint64_t{1} << 24U;
constexpr std::uint32_t max_run = (1U << (64 - run_shift)) - 1;

std::string in_mib(std::uint64_t bytes) { return std::to_string((bytes + mib - 1) / mib) + "MiB"; }

disk::buffer read_range(device_io& io, std::uint32_t device, std::uint64_t from, std::uint64_t to) {
  disk::buffer bytes(to - from);
  if (to == from) return bytes;
  require_success(io.finish(io.read({device, from}, bytes.data(), bytes.size())),
                  "read " + io.devices()[device].name);
  return bytes;
}

// File systems, partition tables and RAID sets all sign one end of a device or the other.
bool is_blank(device_io& io, std::uint32_t device) {
  const disk::device_info& info = io.devices()[device];
  const std::uint64_t size = disk::round_down(info.size_bytes);
  if (info.grows && (size != info.size_bytes || size > superblock::area_bytes)) return false;
  return all_zero(read_range(io, device, 0, std::min(size, 4 * mib)).view()) &&
         all_zero(read_range(io, device, size - std::min(size, mib), size).view());
}

std::optional<superblock> read_label(device_io& io, std::uint32_t device, bool format,
                                     const problem_sink& mendable) {
  const disk::device_info& info = io.devices()[device];
  const disk::buffer area(std::min(disk::round_down(info.size_bytes), superblock::area_bytes));
  const std::size_t unreadable = read_around_flaws(io, {device, 0}, area);
  if (unreadable == superblock::copies) throw store_error("cannot read " + info.name);
  std::uint32_t claimed = 0;  // The highest version that any copy names,
  std::uint32_t vouched = 0;  // and that one with a right checksum does.
  std::optional<superblock> newest;
  std::size_t signed_copies = 0;
  std::size_t intact_copies = 0;
  for (std::size_t at = 0; at < area.size(); at += disk::block_bytes) {
    const auto version = superblock::version_of(area.data() + at);
    claimed = std::max(claimed, version.value_or(0));
    if (label_is_intact(area.data() + at, 0)) vouched = std::max(vouched, version.value_or(0));
    const auto copy = superblock::decode(area.data() + at);
    signed_copies += version ? 1 : 0;
    intact_copies += copy ? 1 : 0;
    if (copy && (!newest || copy->revision > newest->revision)) newest = copy;
  }
  // A later format may have another checksum.
  if (const std::uint32_t version = newest ? vouched : claimed; version > format_version) {
    throw store_error(info.name + " has format version " + std::to_string(version) +
                      ", which is newer than this program's " + std::to_string(format_version) +
                      ": run a newer slotwise-server");
  }
  if (newest && newest->devices > 0 && intact_copies < superblock::copies) {
    mendable("one of the two superblocks of " + info.name + " is damaged");
  }
  if (newest || format || is_blank(io, device)) return newest;
  throw store_error(info.name +
                    (signed_copies > 0 ? " has both its superblocks damaged, which nothing can mend"
                                       : " holds something other than a slotwise store") +
                    ": give --format to erase it");
}

// Leaves only the labels of full members, and gives one of those.
std::optional<superblock> find_members(device_io& io, label_list& labels) {
  std::optional<superblock> leader;
  for (const auto& label : labels) {
    if (label && label->devices > (leader ? leader->devices : 0)) leader = label;
  }
  std::vector<std::uint32_t> numbers;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    std::optional<superblock>& label = labels[i];
    const bool same_store = label && leader && label->store_id == leader->store_id &&
                            label->segment_bytes == leader->segment_bytes;
    if (label && label->devices > 0 && !same_store) {
      throw store_error(io.devices()[i].name + " belongs to another store than the other devices");
    }
    if (same_store && label->device < leader->devices) {
      numbers.push_back(label->device);
    } else if (label && label->devices > 0) {
      throw store_error(io.devices()[i].name + " is no member of the store that it names");
    } else {
      label.reset();  // It was joining when a crash came, and holds nothing.
    }
  }
  std::ranges::sort(numbers);
  if (std::ranges::adjacent_find(numbers) != numbers.end()) {
    throw store_error("two of the devices are copies of each other: give only one of them");
  }
  if (leader && numbers.size() < leader->devices) {
    throw store_error("the store is on " + std::to_string(leader->devices) + " devices, and only " +
                      std::to_string(numbers.size()) + " of them are given: give them all");
  }
  return leader;
}

std::uint64_t capacity_of(std::span<const disk::device_info> devices, std::uint64_t chosen) {
  std::uint64_t whole = 0;
  for (const disk::device_info& device : devices) {
    if (device.grows) return chosen > 0 ? chosen : default_capacity_bytes;
    whole += device.size_bytes;
  }
  return chosen > 0 ? std::min(chosen, whole) : whole;
}

superblock new_store(const store_options& options, std::uint64_t capacity_bytes) {
  std::array<char, 64> random{};
  if (options.seed) {
    std::array<unsigned char, randombytes_SEEDBYTES> seed{};
    pack(reinterpret_cast<char*>(seed.data()), *options.seed);
    randombytes_buf_deterministic(random.data(), random.size(), seed.data());
  } else {
    randombytes_buf(random.data(), random.size());
  }
  superblock label;
  unpack(random.data(), label.store_id, label.secret, label.salt);
  // The smaller size still takes the largest key, and halves what a small store keeps in reserve.
  const std::uint64_t suitable = capacity_bytes < 1024 * mib ? 2 * mib : 4 * mib;
  label.segment_bytes =
      options.segment_bytes > 0 ? options.segment_bytes : static_cast<std::uint32_t>(suitable);
  return label;
}

// Shares the capacity among the devices by their sizes, but takes no segment away from any.
void size_devices(std::span<const disk::device_info> devices, store_layout& layout,
                  const problem_sink& cut_short) {
  const std::uint64_t segment_bytes = layout.format.segment_bytes();
  const std::uint64_t overhead = store_layout::first_offset(layout.format.segment_bytes());
  const auto segments_in = [&](std::uint64_t bytes) {
    return (bytes - std::min(bytes, overhead)) / segment_bytes;
  };
  std::uint64_t total = 0;
  std::uint64_t in_use = 0;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    device_layout& device = layout.devices[i];
    if (device.label.segments > segments_in(devices[i].size_bytes)) {
      cut_short(device.name + " is shorter than the store that it holds");
      device.label.segments = static_cast<std::uint32_t>(segments_in(devices[i].size_bytes));
    }
    const double share = device.grows ? 1.0 / static_cast<double>(devices.size())
                                      : static_cast<double>(devices[i].size_bytes) /
                                            static_cast<double>(capacity_of(devices, 0));
    auto bytes = static_cast<std::uint64_t>(
        std::llround(static_cast<double>(layout.capacity_bytes) * share));
    if (!device.grows) bytes = std::min(bytes, devices[i].size_bytes);
    const std::uint64_t most = std::max<std::uint64_t>(segments_in(bytes), device.label.segments);
    if (total + most > max_store_segments) {
      throw store_error("a capacity of " + in_mib(layout.capacity_bytes) +
                        " is too large: with this store's segments, --capacity may be at most " +
                        in_mib(max_store_segments * segment_bytes));
    }
    device.first = static_cast<segment_id>(total);
    device.max_segments = static_cast<std::uint32_t>(most);
    total += most;
    in_use += device.label.segments * segment_bytes;
  }
  if (in_use > layout.capacity_bytes) {
    throw store_error("the store has grown to " + in_mib(in_use) +
                      ", and cannot shrink: give at least that as --capacity");
  }
}

}  // namespace

std::size_t read_around_flaws(device_io& io, device_address at, const disk::buffer& into) {
  if (into.size() == 0) return 0;
  std::size_t unreadable = 0;
  const flaw_handler spoil = [&](std::uint32_t offset, int /*error*/) {
    std::fill_n(into.data() + offset, disk::block_bytes, '\xff');
    ++unreadable;
    return true;
  };
  io.finish(read_with_retry(io, at, into.data(), into.size(), spoil));
  return unreadable;
}

void require_success(int error, const std::string& doing) {
  if (error != 0) throw store_error("cannot " + doing + ": " + error_text(error));
}

store_layout examine_devices(device_io& io, const store_options& options,
                             const problem_sink& mendable, const problem_sink& damaged) {
  if (sodium_init() < 0) throw store_error("libsodium cannot be initialised");
  const std::span<const disk::device_info> devices = io.devices();
  label_list labels;
  for (std::uint32_t i = 0; i < devices.size(); ++i) {
    labels.push_back(read_label(io, i, options.format, mendable));
  }
  const std::optional<superblock> member = find_members(io, labels);

  // A crash may have come between the devices' superblocks.
  std::uint32_t run = 0;
  std::uint64_t chosen_capacity = 0;
  for (const auto& label : labels) {
    if (!label || label->run < run) continue;
    run = label->run;
    chosen_capacity = label->capacity_bytes;
  }
  if (run >= max_run - 1)
    throw store_error("the store has been opened too often: copy its keys to a new one");
  chosen_capacity = options.capacity_bytes.value_or(chosen_capacity);
  const std::uint64_t capacity = capacity_of(devices, chosen_capacity);

  const superblock pattern = member ? *member : new_store(options, capacity);
  store_layout layout{.format = {pattern.segment_bytes, pattern.salt},
                      .secret = pattern.secret,
                      .capacity_bytes = capacity};
  std::uint32_t next_number = pattern.devices;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    superblock label = labels[i].value_or(pattern);
    if (!labels[i]) {
      label.device = next_number++;
      label.devices = label.segments = 0;
    }
    if (label.device == 0) layout.first_device = static_cast<std::uint32_t>(i);
    label.run = run;
    label.capacity_bytes = chosen_capacity;
    layout.devices.push_back({devices[i].name, devices[i].grows, label});
  }
  size_devices(devices, layout, damaged);
  return layout;
}

void require_room_for(const store_layout& layout, std::size_t workers) {
  const std::uint64_t needed = segment_pool::min_segments(workers);
  if (layout.max_segments() >= needed) return;
  const std::uint64_t bytes = (needed + layout.devices.size()) * layout.format.segment_bytes();
  throw store_error("a capacity of " + in_mib(layout.capacity_bytes) + " is too small for " +
                    std::to_string(workers) + (workers == 1 ? " worker" : " workers") +
                    ": give --capacity " + in_mib(bytes) + " or more" +
                    (workers == 1 ? "" : ", or fewer --workers"));
}

void begin_run(device_io& io, store_layout& layout) {
  const auto write = [&](std::uint32_t i) {
    device_layout& device = layout.devices[i];
    require_success(io.finish(write_superblock(io, i, device.label)), "write to " + device.name);
  };
  const auto count = static_cast<std::uint32_t>(layout.devices.size());
  // No member may count a device before that has its label.
  for (std::uint32_t i = 0; i < count; ++i) {
    if (layout.devices[i].label.devices == 0) write(i);
  }
  if (layout.devices.front().label.run == 0) write_note(io, layout, {});
  for (std::uint32_t i = 0; i < count; ++i) {
    layout.devices[i].label.devices = count;
    ++layout.devices[i].label.run;
    write(i);
  }
}

}  // namespace slotwise::storage
