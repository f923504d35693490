// One seed of the crash simulation: a store's life of random work, faults, crashes and recoveries.
#include "server/storage/crash_run.hpp"

#include <algorithm>
#include <cerrno>
#include <ostream>
#include <string>
#include <utility>

#include "server/storage/segment_pool.hpp"

namespace slotwise::test {
namespace {

using storage::outcome;

class crash_run {
public:
  crash_run(std::uint64_t seed, crash_counts& counts, std::ostream& trace)
      : random_(seed), disk_(random_.any()), counts_(counts), trace_(trace) {
    options_.segment_bytes = pick({32, 32, 64}) << 10U;
    options_.warn = [this](std::string_view text) { trace_ << "  warning: " << text << '\n'; };
    evicts_ = random_.one_in(4);
    hasty_ = random_.one_in(4);
    segments_ = pick({10, 14, 17, 24, 40});
    if (random_.one_in(2)) {
      disk_.add_file();
      options_.capacity_bytes = segments_ * options_.segment_bytes;
    } else {
      const std::uint64_t devices = random_.between(1, 3);
      for (std::uint64_t i = 0; i < devices; ++i) add_block_device(segments_ / devices + 1);
    }
  }

  void run() {
    for (auto lives = random_.between(4, hasty_ ? 30 : 10); lives > 0; --lives) {
      recover();
      if (!random_.one_in(6)) work();
      end_life();
    }
    recover();
    empty_and_refill();
    counts_.torn_writes += disk_.counted().torn_writes;
    counts_.lost_writes += disk_.counted().lost_writes;
  }

private:
  std::uint32_t pick(std::initializer_list<std::uint32_t> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  void add_block_device(std::uint64_t segments) {
    const std::size_t size = (segments + 1) * options_.segment_bytes + pick({0, 512, 8192});
    const bool used = random_.one_in(3);
    options_.format = options_.format || used;
    disk_.add_block_device(used ? random_.bytes(size) : std::string(size, '\0'), pick({512, 4096}));
  }

  void choose_mix() {
    mix_.value_bytes = pick({60, 600, 3000, 6000, 8000});
    mix_.piece_bytes = options_.segment_bytes / 4;
    mix_.expiring_percent = pick({0, 10, 50});
    mix_.erasing_percent = pick({3, 15, 40});
    mix_.paged_percent = pick({0, 5, 25});
    const std::uint64_t wanted_bytes =
        store_->whole().space().limit_bytes * pick({3, 10, 20, 30}) / 10;
    const std::uint64_t keys = std::min<std::uint64_t>(2 * wanted_bytes / mix_.value_bytes, 600);
    mix_.keys.resize(pick({1, 3, 8}));
    for (std::vector<std::string>& group : mix_.keys) {
      const std::string tag = '{' + std::to_string(random_.any()) + '}';
      while (group.size() <= keys / mix_.keys.size()) {
        const std::size_t padding = random_.one_in(30) ? random_.below(2000) : 0;
        group.push_back(tag + std::to_string(group.size()) + std::string(padding, '-'));
      }
    }
  }

  void choose_options() {
    if (!mix_.keys.empty() && random_.one_in(8)) {
      const std::uint64_t more = random_.between(2, 17);
      segments_ += more;
      if (options_.capacity_bytes) {
        options_.capacity_bytes = segments_ * options_.segment_bytes;
      } else {
        add_block_device(more);
      }
    }
    // As many as the store takes, so that the segments kept in reserve are only just enough.
    options_.workers = random_.between(1, 4);
    while (storage::segment_pool::min_segments(options_.workers) > segments_ - 1)
      --options_.workers;
    options_.cache_bytes = pick({0, 20'000, 1'000'000});

    options_.seed = random_.any();
    disk_.max_delay = pick({0, 2, 2, 8});
    clock_ += pick({0, 0, 200, 3000});
    trace_ << "open: " << options_.workers << " workers, " << segments_ << " segments of "
           << options_.segment_bytes << " on " << disk_.device_count() << " devices, time "
           << clock_ << '\n';
  }

  /// Says whether the store has loaded, rather than crashed on the way.
  bool open() {
    if (random_.one_in(5)) disk_.waits_until_interrupt = random_.below(pick({8, 30, 100}));
    try {
      store_.emplace(disk_, options_, clock_);
      disk_.waits_until_interrupt.reset();
      joined_devices_ = disk_.device_count();
      if (random_.one_in(6)) {
        for (auto turns = random_.below(100); turns > 0 && !store_->whole().loaded(); --turns) {
          store_->turn();
        }
        return false;
      }
      store_->load();
      return true;
    } catch (const interrupted&) {
      return false;
    } catch (const storage::store_error& refused) {
      // The only refusal that is in order, and its cure must work.
      constexpr std::string_view cure = "keep --workers ";
      const std::string text = refused.what();
      if (text.find(cure) == std::string::npos) throw;
      const std::size_t workers = std::stoul(text.substr(text.find(cure) + cure.size()));
      if (std::exchange(options_.workers, workers) == workers) throw;
      trace_ << "  refused: " << text << '\n';
      store_.reset();
      return open();
    }
  }

  void recover() {
    for (choose_options(); !open(); choose_options()) {
      ++counts_.crashes_in_recovery;
      crash();
    }
    if (mix_.keys.empty()) choose_mix();
    // With writes held, so that a crash right afterwards tests that what was shown was durable.
    disk_.hold = [](const disk::operation& any) { return any.what != disk::operation::kind::read; };
    counts_.lost_commits += model_.recover(read_all(), store_->workers());
    disk_.hold = nullptr;
  }

  key_states read_all() {
    key_states found;
    for (const std::vector<std::string>& group : mix_.keys) {
      const outcome result = store_->run(slot_of(group.front()), [&](auto& reading) {
        for (const std::string& key : group) {
          if (auto state = read_whole(reading, key)) found[key] = std::move(*state);
        }
      });
      require_done(result, "reading everything");
    }
    return found;
  }

  void inject_fault(store_clients& clients) {
    if (options_.capacity_bytes && random_.one_in(2)) {
      trace_ << "  the file system fills\n";
      disk_.file_system_bytes = disk_.contents().size() + random_.below(20) * disk::block_bytes;
      clients.excused.file_system_is_full = true;
      return;
    }
    const auto failing = static_cast<disk::operation::kind>(random_.below(3));
    trace_ << "  operations of kind " << static_cast<int>(failing) << " fail\n";
    clients.excused.reads_fail =
        clients.excused.reads_fail || failing == disk::operation::kind::read;
    disk_.fail = [this, failing](const disk::operation& work) {
      return work.what == failing && random_.one_in(10) ? EIO : 0;
    };
  }

  void work() {
    store_clients clients(*store_, model_, random_, mix_, clock_, counts_.clients);
    clients.excused.file_system_is_full = disk_.file_system_bytes != UINT64_MAX;
    // Not before, or keys would be evicted while they are being compared with the model.
    if (evicts_) store_->whole().set_when_full(storage::when_full::evict);
    const std::uint64_t turns =
        random_.between(1, hasty_ && nearly_full() ? 30 : pick({20, 200, 800}));
    const bool ends_in_a_write = !random_.one_in(3);
    const std::uint64_t fault_turn = random_.below(5 * turns);
    std::optional<std::size_t> stalled;
    for (std::uint64_t turn = 0; turn < turns + (ends_in_a_write ? 100 : 0); ++turn) {
      if (turn >= turns && disk_.has_unsynced_writes() && random_.one_in(2)) break;
      if (turn == fault_turn) inject_fault(clients);
      if (random_.one_in(stalled ? 30 : 100)) {
        stalled = stalled ? std::nullopt : std::optional(random_.below(store_->workers()));
      }
      clients.step();
      store_->turn(stalled);
    }
    if (store_->whole().failure() && !disk_.fail) throw broken_promise(*store_->whole().failure());
    if (ends_in_a_write) return;
    if (random_.one_in(2)) clients.drain();
    if (!disk_.fail && random_.one_in(3)) check_counts();
    if (!disk_.fail && random_.one_in(3)) shut_down();
  }

  void shut_down() {
    trace_ << "  shutting down\n";
    if (random_.one_in(3)) disk_.waits_until_interrupt = random_.below(4);
    try {
      store_->shut_down();
    } catch (const interrupted&) {
      trace_ << "  interrupted\n";
    }
    model_.mark_all_durable();
  }

  bool nearly_full() {
    const storage::space_stats space = store_->whole().space();
    return space.live_bytes > space.limit_bytes / 10 * 9;
  }

  void end_life() {
    const storage::space_stats space = store_->whole().space();
    const storage::partition_stats stats = store_->stats();
    trace_ << "  " << stats.keys << " keys, " << space.live_bytes << " of " << space.limit_bytes
           << " bytes, " << stats.cleaned_segments << " segments cleaned\n";
    counts_.crashes_when_full += nearly_full() ? 1 : 0;
    counts_.device_failures += store_->whole().failure() ? 1 : 0;
    counts_.cleaned_segments += stats.cleaned_segments;
    counts_.evicted_keys += stats.evicted_keys;
    counts_.expired_keys += stats.expired_keys;
    crash();
  }

  void crash() {
    store_.reset();
    disk_.fail = nullptr;
    disk_.waits_until_interrupt.reset();
    if (random_.one_in(3)) disk_.file_system_bytes = UINT64_MAX;
    const bool power = !random_.one_in(3);
    trace_ << (power ? "power cut\n" : "kill\n");
    ++(power ? counts_.power_cuts : counts_.kills);
    if (power) disk_.cut_power();
    if (joined_devices_ < disk_.device_count() || !random_.one_in(2)) return;
    const storage::check_report report = storage::check_store(*disk_.make_queue());
    if (report.damaged > 0) throw broken_promise("the check finds: " + report.problems.at(0));
  }

  // Expired keys count until the engine has come round to them.
  void check_counts() {
    store_->turn_until("the counts to match the model", [&] {
      if (clock_ % 16 != 0) return false;
      std::map<hash_slot, storage::slot_usage> expected;
      storage::slot_usage all;
      for (const auto& [key, state] : model_.live()) {
        for (storage::slot_usage* sum : {&expected[slot_of(key)], &all}) {
          ++sum->keys;
          sum->expiring_keys += state.expires_at != storage::never ? 1 : 0;
          sum->stored_bytes += key.size() + state.value.size;
          for (const fingerprint page : state.pages) sum->stored_bytes += page.size;
        }
      }
      const auto matches = [&](const auto& each) {
        const storage::slot_usage usage = store_->owner(each.first).usage(each.first);
        return usage.keys == each.second.keys && usage.stored_bytes > each.second.stored_bytes &&
               usage.expiring_keys == each.second.expiring_keys;
      };
      const storage::partition_stats stats = store_->stats();
      return stats.keys == all.keys && stats.expiring_keys == all.expiring_keys &&
             std::ranges::all_of(expected, matches);
    });
  }

  /// Whatever the crashes left, deletes get through, and all the space comes back.
  void empty_and_refill() {
    trace_ << "emptying and refilling\n";
    for (const auto& each : model_.live()) {
      const std::string& key = each.first;
      require_done(store_->run(slot_of(key), [&](auto& changes) { changes.erase(key); }), "erase");
    }
    store_->turn_until("the space to come back",
                       [&] { return store_->whole().space().live_bytes == 0; });
    disk_.file_system_bytes = UINT64_MAX;
    store_->turns(1000);
    const std::string value(mix_.value_bytes + 500, 'v');
    const std::uint64_t count = store_->whole().space().limit_bytes / 3 / value.size();
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::string key = std::to_string(i);
      require_done(store_->run(slot_of(key), [&](auto& changes) { changes.put(key, {}, value); }),
                   "a write to an emptied store");
    }
  }

  static void require_done(outcome result, const std::string& what) {
    if (result == outcome::done) return;
    throw broken_promise(what + " gave " + std::string(name_of(result)));
  }

  dice random_;
  simulated_disk disk_;
  crash_counts& counts_;
  std::ostream& trace_;
  storage::store_options options_;
  std::uint64_t segments_ = 0;
  std::size_t joined_devices_ = 0;
  bool evicts_ = false;
  bool hasty_ = false;  // Once the store is full, most of its runs last a few turns.
  command_mix mix_;
  storage::unix_ms clock_ = 1'000'000;
  store_model model_{clock_};
  std::optional<running_store> store_;
};

}  // namespace

void run_crashes(std::uint64_t seed, crash_counts& counts, std::ostream& trace) {
  crash_run(seed, counts, trace).run();
}

}  // namespace slotwise::test
