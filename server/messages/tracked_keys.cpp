// The table is in the order of slots, so the keys of a slot that has left lie side by side.
#include "server/messages/tracked_keys.hpp"

#include <algorithm>

#include "server/cluster/membership.hpp"
#include "server/messages/limits.hpp"

namespace slotwise::messages {
namespace {

constexpr std::size_t entries_per_tick = 4096;
constexpr std::size_t entry_bytes = 2 * limits::item_bytes;
constexpr std::size_t reader_bytes = limits::item_bytes;

}  // namespace

void tracked_keys::attach(storage::partition& data, std::size_t workers) {
  data_ = &data;
  workers_ = workers;
  if (engaged_) storage::start_listening(data, *this);
}

void tracked_keys::engage() {
  if (!std::exchange(engaged_, true) && data_ != nullptr) storage::start_listening(*data_, *this);
}

void tracked_keys::begin_command(std::shared_ptr<tracker> client, bool tracks_reads) {
  send_broadcasts();
  client_ = std::move(client);
  writer_ = client_ && client_->skips_own_writes ? client_.get() : nullptr;
  tracks_reads_ = tracks_reads;
}

void tracked_keys::end_command() {
  send_broadcasts();
  client_.reset();
  writer_ = nullptr;
  command_has_read_ = false;
}

void tracked_keys::read(hash_slot slot, std::string_view key) {
  if (!tracks_reads_ && !is_broadcast(key)) return;
  if (client_) client_->own().reply_begun();  // The table may have no room for it.
  heed_flush();
  entry& its = entry_for({slot, storage::id_of(*data_, key)}, key);
  if (tracks_reads_) add_reader(its, client_);
  command_has_read_ = true;
  trim(2);
}

void tracked_keys::key_changed(const storage::key_change& change) {
  heed_flush();
  const table::key_type place{change.slot, change.id};
  const auto found = table_.find(place);
  const bool known = found != table_.end();
  if (!known && (!change.name || !cluster_.holds(change.slot))) return;
  const std::string_view name = known ? found->second.name : *change.name;
  const bool broadcast = is_broadcast(name);
  if (broadcast) unannounced_.emplace_back(name);

  const bool name_is_needed = broadcast && !change.erased;
  if (known) {
    tell_readers(found->second, writer_);
    if (!name_is_needed && found->second.readers.empty()) erase(found);
  } else if (name_is_needed) {
    entry_for(place, name);
    trim(2);
  }
}

void tracked_keys::slots_emptied(const storage::emptied_slots& slots) {
  // A flush comes in parts, each of which strides over the whole range.
  if (slots.first < slots.stride && slots.last + 1 == slot_count) return board_.flush();
  for (std::size_t slot = slots.first; slot <= slots.last; slot += slots.stride) {
    stale_slots_.set(slot);
  }
}

void tracked_keys::send_broadcasts() {
  if (unannounced_.empty()) return;
  struct broadcast {
    tracker_board::tracker_set audience;
    std::vector<std::string_view> keys;
  };
  std::map<std::string_view, broadcast> by_prefix;
  for (const std::string_view key : unannounced_) {
    board_.for_each_prefix(key, [&](std::string_view prefix, const auto& audience) {
      broadcast& its = by_prefix[key.substr(0, prefix.size())];
      if (its.keys.empty()) its.audience = audience;
      its.keys.push_back(key);
    });
  }
  for (const auto& [prefix, each] : by_prefix) {
    const push_body keys = make_key_list(each.keys);
    for (const auto& client : each.audience) {
      if (client.get() != writer_) client->invalidate(keys);
    }
  }
  unannounced_.clear();
  if (unannounced_.capacity() > entries_per_tick) unannounced_.shrink_to_fit();
}

void tracked_keys::tick() {
  for (std::size_t steps = entries_per_tick; steps > 0 && !retired_.empty(); --steps) {
    table& old = retired_.back();
    if (!old.empty()) old.erase(old.begin());
    if (old.empty()) retired_.pop_back();
  }
  if (!engaged_) return;
  if (board_.trackers() == 0) {
    engaged_ = false;
    if (data_ != nullptr) storage::stop_listening(*data_, *this);
    return retire_all();
  }
  heed_flush();
  const std::uint64_t views = cluster_.views();
  if (std::exchange(views_, views) != views && !table_.empty()) {
    for (std::size_t slot = 0; slot < slot_count; ++slot) {
      if (!cluster_.holds(static_cast<hash_slot>(slot))) stale_slots_.set(slot);
    }
  }
  give_up_stale_slots(entries_per_tick);
  trim(entries_per_tick);
}

bool tracked_keys::is_broadcast(std::string_view key) const {
  bool found = false;
  if (board_.prefixes() > 0) board_.for_each_prefix(key, [&](auto, const auto&) { found = true; });
  return found;
}

tracked_keys::entry& tracked_keys::entry_for(const table::key_type& place, std::string_view name) {
  const auto [found, fresh] = table_.try_emplace(place);
  if (fresh) {
    found->second.name = name;
    ++held_.keys;
    held_.bytes += entry_bytes + name.size();
  }
  return found->second;
}

void tracked_keys::add_reader(entry& key, const std::shared_ptr<tracker>& reader) {
  auto& readers = key.readers;
  const std::owner_less<> before;
  if (std::binary_search(readers.begin(), readers.end(), reader, before)) return;
  if (readers.size() == readers.capacity()) {
    const std::size_t gone = std::erase_if(readers, [](const auto& old) { return old.expired(); });
    held_.readers -= gone;
    held_.bytes -= gone * reader_bytes;
  }
  readers.insert(std::lower_bound(readers.begin(), readers.end(), reader, before), reader);
  ++held_.readers;
  held_.bytes += reader_bytes;
}

void tracked_keys::tell_readers(entry& key, const tracker* writer) {
  if (key.readers.empty()) return;
  const std::string_view name = key.name;
  const push_body keys = make_key_list({&name, 1});
  const auto readers = std::exchange(key.readers, {});
  held_.readers -= readers.size();
  held_.bytes -= readers.size() * reader_bytes;
  for (const auto& each : readers) {
    const std::shared_ptr<tracker> reader = each.lock();
    if (!reader) continue;
    if (reader.get() != writer) {
      reader->invalidate(keys);
    } else if (command_has_read_) {  // A transaction may have read what it had just written.
      add_reader(key, reader);
    }
  }
}

tracked_keys::table::iterator tracked_keys::erase(table::iterator key) {
  --held_.keys;
  held_.bytes -= entry_bytes + key->second.name.size();
  return table_.erase(key);
}

// Nobody's own write is the cause, so all are told.
tracked_keys::table::iterator tracked_keys::give_up(table::iterator key) {
  tell_readers(key->second, nullptr);
  const std::string_view name = key->second.name;
  if (board_.prefixes() > 0) {
    board_.for_each_prefix(name, [&](std::string_view, const auto& audience) {
      const push_body keys = make_key_list({&name, 1});
      for (const auto& client : audience) client->invalidate(keys);
    });
  }
  return erase(key);
}

// Digests are random, so going round the table drops keys at random.
void tracked_keys::trim(std::size_t steps) {
  const std::size_t all = board_.max_keys;
  const std::size_t share = all / workers_ + (worker_ < all % workers_ ? 1 : 0);
  const auto has_too_many = [&] { return steps > 0 && all > 0 && held_.keys > share; };
  while (has_too_many() || held_.bytes > limits::tracked_bytes / workers_) {
    auto next = table_.upper_bound(trimmed_to_);
    if (next == table_.end()) next = table_.begin();
    trimmed_to_ = next->first;
    give_up(next);
    if (steps > 0) --steps;
  }
}

void tracked_keys::give_up_stale_slots(std::size_t steps) {
  if (stale_slots_.none()) return;
  for (std::size_t index = 0; index < slot_count; ++index) {
    if (!stale_slots_.test(index)) continue;
    const auto slot = static_cast<hash_slot>(index);
    auto next = table_.lower_bound({slot, {}});
    for (; next != table_.end() && next->first.first == slot; --steps) {
      if (steps == 0) return;
      next = give_up(next);
    }
    stale_slots_.reset(index);
  }
}

void tracked_keys::heed_flush() {
  const std::uint64_t flushes = board_.flushes();
  if (std::exchange(flushes_, flushes) != flushes) retire_all();
}

void tracked_keys::retire_all() {
  if (!table_.empty()) retired_.push_back(std::exchange(table_, {}));
  held_ = {};
  stale_slots_.reset();
}

}  // namespace slotwise::messages
