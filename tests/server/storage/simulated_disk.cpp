// Devices in memory that do the worst that `disk::queue` allows, in an order decided by a seed.
#include "server/storage/simulated_disk.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <list>
#include <stdexcept>

#include "server/disk/buffer.hpp"

namespace slotwise::test {
namespace {

using kind = disk::operation::kind;
using disk::sector_bytes;

void demand(bool kept, const char* rule) {
  if (!kept) throw std::logic_error(std::string("misuse of the disk: ") + rule);
}

}  // namespace

std::string dice::bytes(std::size_t size) {
  std::string made(size + sizeof(std::uint64_t), '\0');
  // A generator of its own: the engine takes most of a run's time in a build without optimisation.
  std::uint64_t word = any();
  for (char *at = made.data(), *end = at + size; at < end; at += sizeof word) {
    word = (word ^ (word >> 29U)) * 0x9E3779B97F4A7C15U + 1;
    std::memcpy(at, &word, sizeof word);
  }
  made.resize(size);
  return made;
}

class simulated_disk::simulated_queue final : public disk::queue {
public:
  explicit simulated_queue(simulated_disk& owner) : disk_(owner) {
    for (const medium& each : disk_.media_) {
      infos_.push_back(each.info);
      infos_.back().size_bytes = each.visible.size();
    }
    ++disk_.queues_;
  }

  // Touches no operation: after an interruption their owners are gone.
  ~simulated_queue() override {
    for (request& each : requests_) {
      if (each.what != kind::write) continue;
      medium& device = disk_.media_[each.device];
      if (each.performed) {
        note_finished(device, each);
      } else {
        disk_.write_in_part(device, each.offset, each.bytes);
      }
    }
    --disk_.queues_;
  }

  std::span<const disk::device_info> devices() const noexcept override { return infos_; }
  int descriptor() const noexcept override { return -1; }

  void start(disk::operation& work) override {
    check(work);
    const std::uint64_t longest = disk_.max_delay * (disk_.dice_.one_in(20) ? 10 : 1);
    const std::uint64_t delay = disk_.dice_.between(0, longest);
    requests_.push_back(
        {.work = &work,
         .what = work.what,
         .device = work.device,
         .offset = work.offset,
         .bytes = work.what == kind::write ? std::string(work.data, work.size) : std::string(),
         .id = ++disk_.events_,
         .size_at_start = disk_.media_[work.device].visible.size(),
         .perform_at = polls_ + 1 + disk_.dice_.between(0, delay),
         .finish_at = polls_ + 1 + delay});
  }

  std::size_t poll() override {
    ++polls_;
    std::vector<std::list<request>::iterator> due;
    for (auto each = requests_.begin(); each != requests_.end(); ++each) {
      const bool held = disk_.hold && disk_.hold(*each->work);
      if (held && !(each->what == kind::read && disk_.held_reads_are_early)) continue;
      if (!each->performed && each->perform_at <= polls_) {
        each->error = perform(*each);
        each->performed = true;
      }
      if (each->finish_at <= polls_ && !held) {
        due.push_back(each);
        std::swap(due.back(), due[disk_.dice_.below(due.size())]);
      }
    }
    for (const auto& each : due) {
      const request ended = std::move(*each);
      requests_.erase(each);
      finish(ended);
    }
    return due.size();
  }

  void wait() override {
    demand(!requests_.empty(), "waiting with nothing under way");
    if (auto& left = disk_.waits_until_interrupt; left && (*left)-- == 0) {
      left.reset();
      throw interrupted{};
    }
    const std::uint64_t patience = polls_ + 10 * disk_.max_delay + 2;
    while (poll() == 0) demand(polls_ < patience, "waiting for an operation that is held");
  }

private:
  struct request {
    disk::operation* work;
    kind what;
    std::uint32_t device;
    std::uint64_t offset;
    std::string bytes;  ///< Of a write.
    std::uint64_t id;
    std::uint64_t size_at_start;
    std::uint64_t perform_at;
    std::uint64_t finish_at;
    bool performed = false;
    int error = 0;
  };

  void check(const disk::operation& work) const {
    demand(work.device < infos_.size(), "no such device");
    for (const request& other : requests_) demand(other.work != &work, "started twice");
    if (work.what == kind::sync) return;
    const medium& device = disk_.media_[work.device];
    const std::size_t unit =
        work.what == kind::read ? device.info.read_alignment : disk::block_bytes;
    demand(work.size > 0 && work.size % unit == 0 && work.offset % unit == 0, "unaligned range");
    demand(reinterpret_cast<std::uintptr_t>(work.data) % disk::block_bytes == 0 ||
               work.what == kind::allocate,
           "unaligned memory");
    if (work.what != kind::write) return;
    const bool first_label = device.info.grows && work.offset + work.size <= 4 * disk::block_bytes;
    demand(first_label || work.offset + work.size <= device.visible.size(),
           "writing what was not allocated");
    for (const request& other : requests_) {
      demand(other.what != kind::write || other.device != work.device ||
                 other.offset >= work.offset + work.size ||
                 work.offset >= other.offset + other.bytes.size(),
             "two writes to one place at once");
    }
  }

  int perform(const request& next) {
    const disk::operation& work = *next.work;
    medium& device = disk_.media_[next.device];
    if (const int error = disk_.fail ? disk_.fail(work) : 0) {
      if (next.what == kind::write) disk_.write_in_part(device, next.offset, next.bytes);
      if (next.what == kind::read) std::memset(work.data, '?', work.size);
      return error;
    }
    const std::uint64_t end = work.offset + work.size;
    switch (next.what) {
      case kind::read:
        ++disk_.counted_.reads;
        disk_.counted_.read_bytes += work.size;
        if (work.offset < device.visible.size()) {
          device.visible.copy(work.data, work.size, work.offset);
        }
        return end <= device.visible.size() ? 0 : ENODATA;
      case kind::write:
        ++disk_.counted_.writes;
        disk_.counted_.written_bytes += work.size;
        disk_.write(device, next.id, next.offset, next.bytes);
        return 0;
      case kind::sync:
        ++disk_.counted_.syncs;
        sync(device, next.id, next.size_at_start);
        return 0;
      case kind::allocate: break;
    }
    if (end <= device.visible.size()) return 0;
    if (!device.info.grows) return ENOSPC;
    // As fallocate does, one that fails may leave the file longer.
    const std::uint64_t reached = std::min(end, disk_.file_system_bytes);
    if (reached > device.visible.size()) device.visible.resize(reached);
    return reached == end ? 0 : ENOSPC;
  }

  void note_finished(medium& device, const request& ended) {
    const auto cached = std::ranges::find(device.cache, ended.id, &cached_write::id);
    if (cached != device.cache.end()) cached->finished_at = ++disk_.events_;
  }

  void finish(const request& ended) {
    if (ended.what == kind::write) {
      demand(ended.bytes == std::string_view(ended.work->data, ended.work->size),
             "changing memory while it is being written");
      note_finished(disk_.media_[ended.device], ended);
    }
    ended.work->finished(ended.error);
  }

  simulated_disk& disk_;
  std::vector<disk::device_info> infos_;
  std::list<request> requests_;
  std::uint64_t polls_ = 0;
};

void simulated_disk::add_file(std::string contents) {
  add_block_device(std::move(contents));
  media_.back().info.grows = true;
}

void simulated_disk::add_block_device(std::string contents, std::uint32_t read_alignment) {
  medium added{
      .info = {.name = "sim" + std::to_string(media_.size()), .read_alignment = read_alignment},
      .visible = contents,
      .durable = std::move(contents)};
  media_.push_back(std::move(added));
}

std::unique_ptr<disk::queue> simulated_disk::make_queue() {
  return std::make_unique<simulated_queue>(*this);
}

bool simulated_disk::has_unsynced_writes() const noexcept {
  return std::ranges::any_of(media_, [](const medium& each) { return !each.cache.empty(); });
}

void simulated_disk::overwrite(std::size_t device, std::uint64_t offset, std::string_view bytes) {
  medium& target = media_.at(device);
  sync(target, unfinished, target.visible.size());
  demand(offset + bytes.size() <= target.visible.size(), "overwriting what is not there");
  target.visible.replace(offset, bytes.size(), bytes);
  target.durable.replace(offset, bytes.size(), bytes);
}

void simulated_disk::write(medium& to, std::uint64_t id, std::uint64_t offset, std::string bytes) {
  if (offset + bytes.size() > to.visible.size())
    to.visible.resize(disk::round_up(offset + bytes.size()));
  to.visible.replace(offset, bytes.size(), bytes);
  to.cache.push_back({.id = id, .offset = offset, .bytes = std::move(bytes)});
}

void simulated_disk::write_in_part(medium& to, std::uint64_t offset, std::string_view bytes) {
  land_in_part(50, bytes.size(), [&](std::size_t at) {
    write(to, 0, offset + at, std::string(bytes.substr(at, sector_bytes)));
    to.cache.back().finished_at = ++events_;
  });
}

void simulated_disk::sync(medium& device, std::uint64_t began_at, std::uint64_t size) {
  if (size > device.durable.size()) device.durable.resize(size);
  const auto covered = [&](const cached_write& each) { return each.finished_at < began_at; };
  for (const cached_write& each : device.cache) {
    if (covered(each)) device.durable.replace(each.offset, each.bytes.size(), each.bytes);
  }
  std::erase_if(device.cache, covered);
}

// Sectors chosen one by one would hardly ever leave a long write whole, or short of just one.
void simulated_disk::land_in_part(std::uint64_t percent, std::size_t size,
                                  const std::function<void(std::size_t)>& land_sector) {
  enum class shape : std::uint8_t { whole_or_nothing, scattered, head, tail, all_but_one };
  const std::size_t sectors = size / sector_bytes;
  const bool tears = percent > 0 && dice_.one_in(3);
  const shape chosen = tears ? static_cast<shape>(dice_.between(1, 4)) : shape::whole_or_nothing;
  const bool whole = dice_.below(100) < percent;
  const std::size_t edge = dice_.below(sectors);
  const auto lands = [&](std::size_t sector) {
    switch (chosen) {
      case shape::scattered: return dice_.one_in(2);
      case shape::head: return sector < edge;
      case shape::tail: return sector > edge;
      case shape::all_but_one: return sector != edge;
      case shape::whole_or_nothing: break;
    }
    return whole;
  };
  std::size_t landed = 0;
  for (std::size_t sector = 0; sector < sectors; ++sector) {
    if (!lands(sector)) continue;
    land_sector(sector * sector_bytes);
    ++landed;
  }
  if (landed == 0 && sectors > 1) ++counted_.lost_writes;
  if (landed > 0 && landed < sectors) ++counted_.torn_writes;
}

void simulated_disk::cut_power() {
  constexpr std::array<std::uint64_t, 4> percents = {0, 30, 60, 90};
  cut(percents.at(dice_.below(percents.size())));
}

void simulated_disk::cut_power_losing_all() { cut(0); }

void simulated_disk::cut(std::uint64_t percent) {
  demand(queues_ == 0, "a queue outlives the power");
  for (medium& device : media_) {
    const std::uint64_t unsynced = (device.visible.size() - device.durable.size()) / sector_bytes;
    if (dice_.below(100) < percent) {
      const std::uint64_t kept = dice_.one_in(3) ? dice_.between(0, unsynced) : unsynced;
      device.durable.resize(device.durable.size() + kept / 8 * disk::block_bytes);
    }
    for (const cached_write& each : device.cache) {
      land_in_part(percent, each.bytes.size(), [&](std::size_t at) {
        if (each.offset + at >= device.durable.size()) return;
        device.durable.replace(each.offset + at, sector_bytes, each.bytes, at, sector_bytes);
      });
    }
    device.cache.clear();
    device.visible = device.durable;
  }
}

}  // namespace slotwise::test
